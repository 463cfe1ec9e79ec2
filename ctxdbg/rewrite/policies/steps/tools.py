"""Sends only the tools that are in use."""

from collections.abc import Sequence, Set

from ctxdbg.model import Block, Request
from ctxdbg.rewrite.policies.entries import DraftMessage
from ctxdbg.support.text.json import dumps

_CHOICE_KEYS = ("tool_choice", "function_call", "toolConfig", "tool_config")
_TRIAL_TURNS = 5
"""The model sees every tool until it has had this many turns to show which it needs."""


def used_tools(
    request: Request, called: Set[str], turns: int, entries: Sequence[DraftMessage]
) -> tuple[Block, ...]:
    """A tool is in use if `tool_choice`, the newest question or a message that is left alone names it."""
    tools = request.snapshot.tools
    if turns < _TRIAL_TURNS or not any(tool.name in called for tool in tools):
        return tools
    question = next(([entry] for entry in reversed(entries) if entry.is_question), [])
    naming = [*question, *(entry for entry in entries if entry.protection)]
    named = " ".join(part.text for entry in naming for part in entry.parts)
    named += dumps([request.settings.get(key) for key in _CHOICE_KEYS])
    return tuple(tool for tool in tools if tool.name in called or tool.name in named or tool.server_side)
