"""LangChain's messages, which LangGraph uses too."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.utils.function_calling import convert_to_openai_tool

from ctxdbg.ingest.dialects import read_message, read_tools
from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.ingest.dialects.langchain import plain_message
from ctxdbg.ingest.dialects.writers.base import Outgoing, Rewrite
from ctxdbg.ingest.dialects.writers.parts import edited_content, with_text
from ctxdbg.ingest.dialects.writers.protection import find_protections
from ctxdbg.model import Kind, Message, Request, Role, Snapshot
from ctxdbg.rewrite.policies.policy import Policy
from ctxdbg.support.text.json import Json, as_text, dicts


class LangChainWriter:
    """Writes the messages, and the tools, that are sent."""

    def __init__(
        self, messages: Sequence[BaseMessage], tools: Sequence[Any], model: str, *, may_be_stored: bool
    ) -> None:
        self._given = messages
        self._tools = {block: tool for tool in tools for block in read_tools(_definition(tool))}
        self.request = Request(Snapshot(tuple(self._tools)), model=model)
        self.messages = [_read(message) for message in messages]
        self.protections = find_protections([_as_entry(message) for message in messages])
        self.may_be_stored = may_be_stored

    def write(self, rewrite: Rewrite) -> tuple[list[BaseMessage], list[Any]]:
        tools = {id(self._tools[block]): self._tools[block] for block in rewrite.tools}
        return [self._message(outgoing) for outgoing in rewrite.messages], list(tools.values())

    def _message(self, outgoing: Outgoing) -> BaseMessage:
        sent = outgoing.message
        if outgoing.origin is None:
            return (AIMessage if sent.role is Role.ASSISTANT else HumanMessage)(sent.blocks[0].text)
        given = self._given[outgoing.origin]
        if sent == self.messages[outgoing.origin]:
            return given
        if isinstance(given, ToolMessage):
            text = sent.blocks[0].text
            return given.model_copy(update={"content": with_text(given.content, text) or text})
        extra = given.additional_kwargs
        if not any(block.name == "reasoning_content" for block in sent.blocks):
            extra = without(extra, "reasoning_content")
        read = self.messages[outgoing.origin]
        parts = plain_message(dict(given))["content"]
        content = edited_content(parts, read, outgoing.edits(read), lambda part, _: part)
        # Calls in the content were not read from there. They hold fields that `tool_calls` lacks.
        if calls := [part for part in dicts(given.content) if part not in parts]:
            content = [*(content or ()), *calls]
        return given.model_copy(update={"content": content or "", "additional_kwargs": extra})


def pre_model_hook(policy: Policy, model: str) -> Runnable[Any, Json]:
    def writer(state: Any) -> LangChainWriter:
        messages = state["messages"] if isinstance(state, dict) else state.messages
        # A hook cannot see whether the model is set to `use_previous_response_id`.
        return LangChainWriter(convert_to_messages(messages), (), model, may_be_stored=True)

    def apply_policy(state: Any) -> Json:
        return {"llm_input_messages": policy.rewrite(writer(state))[0]}

    async def apply_policy_async(state: Any) -> Json:
        return {"llm_input_messages": (await policy.rewrite_async(writer(state)))[0]}

    return RunnableLambda(apply_policy, apply_policy_async)


def _definition(tool: Any) -> Any:
    """A provider's built-in tool is a dict that only the provider's own package can convert."""
    try:
        return convert_to_openai_tool(tool)
    except (ValueError, TypeError, KeyError):
        return tool if isinstance(tool, dict) else {"type": type(tool).__name__, "object": id(tool)}


def _as_entry(message: BaseMessage) -> Json:
    fields = {key: getattr(message, key, None) for key in ("content", "tool_calls", "tool_call_id")}
    calls = [call | {"type": "tool_call"} for call in fields["tool_calls"] or ()]
    clear_at = message.additional_kwargs.get("clear_at")
    return fields | {"role": message.type, "tool_calls": calls, "clear_at": clear_at}


def _read(message: BaseMessage) -> Message:
    """A Responses reasoning item is bound to the item after it, and its id says that it is one."""
    read = read_message(plain_message(dict(message)))
    item = next(
        (part["id"] for part in dicts(message.content) if as_text(part.get("id")).startswith("rs_")), ""
    )
    blocks = (
        block._replace(call_id=item) if block.kind is Kind.REASONING else block for block in read.blocks
    )
    return read._replace(blocks=tuple(blocks)) if item else read
