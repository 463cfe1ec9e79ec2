"""Sends only the tools that the task has been using."""

from collections.abc import Set

from ctxdbg.jsonish import dumps
from ctxdbg.model import Block, Request

TRIAL_TURNS = 5
"""The model sees every tool until it has had this many turns to show which it needs."""


def used_tools(request: Request, called: Set[str], turns: int, question: str) -> tuple[Block, ...]:
    """A tool that `tool_choice` or the user's newest message names is in use too."""
    tools = request.snapshot.tools
    if turns < TRIAL_TURNS or not any(tool.name in called for tool in tools):
        return tools
    named = question + dumps([request.settings.get(key) for key in ("tool_choice", "function_call")])
    return tuple(tool for tool in tools if tool.name in called or tool.name in named or tool.server_side)
