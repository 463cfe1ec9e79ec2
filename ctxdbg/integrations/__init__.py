"""Connects a `Policy` to each agent framework's hook for rewriting a request.

Each function imports its framework when it is called. The framework's own history stays whole.
"""

from typing import Any

from ctxdbg.rewrite.policies.policy import Policy
from ctxdbg.support.extras import install_hint_on_error

__all__ = ["agents_input_filter", "langchain_middleware", "langgraph_hook", "pydantic_ai_capability"]


def langchain_middleware(policy: Policy) -> Any:
    """For `create_agent(middleware=[...])`."""
    with install_hint_on_error("langchain"):
        from ctxdbg.integrations.langchain_agent import PolicyMiddleware

    return PolicyMiddleware(policy)


def langgraph_hook(policy: Policy, model: str = "") -> Any:
    """For `create_react_agent(pre_model_hook=...)`. A hook is not told the model, so name it here."""
    with install_hint_on_error("langgraph"):
        from ctxdbg.integrations.langchain_messages import pre_model_hook

    return pre_model_hook(policy, model)


def pydantic_ai_capability(policy: Policy) -> Any:
    """For `Agent(capabilities=[...])`. It processes each request, and leaves the history whole."""
    with install_hint_on_error("pydantic-ai-slim"):
        from ctxdbg.integrations.pydantic_ai import PolicyCapability

    return PolicyCapability(policy)


def agents_input_filter(policy: Policy, model: str = "") -> Any:
    """For `RunConfig(call_model_input_filter=...)`. `model` is for an agent that names none itself."""
    with install_hint_on_error("openai-agents"):
        from ctxdbg.integrations.openai_agents import input_filter

    return input_filter(policy, model)
