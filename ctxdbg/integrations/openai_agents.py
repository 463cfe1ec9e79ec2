"""The OpenAI Agents SDK, whose items are those of the Responses API."""

from collections.abc import Awaitable, Callable
from typing import Any

from agents import OpenAIChatCompletionsModel
from agents.run import CallModelData, ModelInputData

from ctxdbg.ingest.dialects.writers.choice import writer_for
from ctxdbg.model import Api, replace
from ctxdbg.rewrite.policies.policy import Policy


def input_filter(policy: Policy, model: str) -> Callable[[CallModelData[Any]], Awaitable[ModelInputData]]:
    async def apply_policy(data: CallModelData[Any]) -> ModelInputData:
        given, configured = data.model_data, getattr(data.agent.model, "model", data.agent.model)
        name = configured if isinstance(configured, str) else model
        writer = writer_for({"model": name, "instructions": given.instructions, "input": given.input})
        # The SDK may later convert the items to chat messages, which have stricter rules.
        writer.request = replace(writer.request, api=Api.CHAT)
        # A filter cannot see `previous_response_id`, so only chat completions are known not to use it.
        writer.may_be_stored = not isinstance(data.agent.model, OpenAIChatCompletionsModel)
        body = await policy.rewrite_async(writer)
        return ModelInputData(input=body["input"], instructions=body.get("instructions"))

    return apply_policy
