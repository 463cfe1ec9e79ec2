"""LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage

from ctxdbg.integrations.langchain_messages import LangChainWriter
from ctxdbg.rewrite.policies.policy import Policy

_NAME_FIELDS = ("model_name", "model_id", "model")
_SERVER_STATE = {"previous_response_id", "conversation"}


class PolicyMiddleware(AgentMiddleware):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self._policy = policy

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(_overridden(request, *self._policy.rewrite(_writer(request))))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(_overridden(request, *await self._policy.rewrite_async(_writer(request))))


def _writer(request: ModelRequest) -> LangChainWriter:
    names = (getattr(request.model, field, None) for field in _NAME_FIELDS)
    model = next((name for name in names if isinstance(name, str)), "")
    messages = [*filter(None, [request.system_message]), *request.messages]
    stored = getattr(request.model, "use_previous_response_id", False) or not _SERVER_STATE.isdisjoint(
        request.model_settings
    )
    return LangChainWriter(messages, request.tools, model, may_be_stored=bool(stored))


def _overridden(request: ModelRequest, messages: list[Any], tools: list[Any]) -> ModelRequest:
    has_prompt = request.system_message and messages and isinstance(messages[0], SystemMessage)
    prompt = messages.pop(0) if has_prompt else None
    return request.override(system_message=prompt, messages=messages, tools=tools)
