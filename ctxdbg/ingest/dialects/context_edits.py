"""Applies Anthropic's context editing. The client sends everything, and the reply says what was cleared."""

from ctxdbg.ingest.dialects.blocks import change_blocks, replace_results
from ctxdbg.model import Block, Call, Kind, Message, Role, Store, replace
from ctxdbg.support.text.json import Json, as_count, as_list, as_text, dicts, dig

CLEARED = "[Tool result cleared by the server]"


def with_edits(call: Call, store: Store) -> Call:
    applied = dicts(dig(call.reply.diagnostics, "context_management", "applied_edits"))
    if not applied:
        return call
    requested = dicts(dig(call.request.settings, "context_management", "edits"))
    messages = list(call.request.snapshot.history)
    for edit in applied:
        options = next((item for item in requested if item.get("type") == edit.get("type")), {})
        if uses := as_count(edit.get("cleared_tool_uses")):
            messages = _without_results(messages, uses, options)
        if edit.get("cleared_thinking_turns"):
            messages = _without_thinking(messages, as_count(dig(options, "keep", "value")) or 1)
    snapshot = call.request.snapshot._replace(history=store.history(messages))
    return replace(call, request=replace(call.request, snapshot=snapshot))


def _without_results(messages: list[Message], uses: int, options: Json) -> list[Message]:
    """Clear the results of the oldest `uses` tool calls."""
    excluded = set(map(as_text, as_list(options.get("exclude_tools"))))
    calls = (block for message in messages for block in message.blocks if block.kind is Kind.TOOL_CALL)
    cleared = set([call.call_id for call in calls if call.name not in excluded][:uses])
    inputs = options.get("clear_tool_inputs")

    def loses_input(block: Block) -> bool:
        is_cleared = block.kind is Kind.TOOL_CALL and block.call_id in cleared
        return is_cleared and (inputs is True or block.name in as_list(inputs))

    messages = [replace_results(message, cleared, lambda _: CLEARED) for message in messages]
    return [change_blocks(message, loses_input, text="{}") for message in messages]


def _without_thinking(messages: list[Message], kept_turns: int) -> list[Message]:
    """Remove reasoning from all but the last turns. Here a turn runs from one user message to the next."""
    edited, has_reasoning = [], False
    for message in reversed(messages):
        kinds = {block.kind for block in message.blocks}
        if kept_turns <= 0:
            blocks = (block for block in message.blocks if block.kind is not Kind.REASONING)
            message = message._replace(blocks=tuple(blocks))
        has_reasoning |= Kind.REASONING in kinds
        if has_reasoning and message.role is Role.USER and Kind.TOOL_RESULT not in kinds:
            kept_turns, has_reasoning = kept_turns - 1, False
        edited.append(message)
    return edited[::-1]
