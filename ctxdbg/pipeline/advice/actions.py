"""Reads each tool run of a thread once: what it ran, and whether that worked."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.error_lines import ErrorLine, error_line
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.analysis.tools.runs import ToolRun, arguments_of, tool_runs
from ctxdbg.model import Thread
from ctxdbg.support.text.call_names import command_of, file_of
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import Words, pipelines

_STILL_RUNNING = lazy_regex(r"Process running with session ID (\d+)")
_HEADER_LENGTH = 200


class ObservedRun(NamedTuple):
    run: ToolRun
    kind: ToolKind
    pipelines: list[Words]
    file: str
    error: ErrorLine | None
    worked: bool
    """False also for a command that is still running."""
    tokens: int


def actions_in(analysis: Analysis, thread: Thread) -> Iterator[ObservedRun]:
    # Codex returns from a slow command early, and the model fetches the rest by the command's number.
    running: dict[str, list[Words]] = {}
    for run in tool_runs(analysis, thread):
        kind, commands, file, pending = kind_of(run.tool), [], "", None
        if run.call and kind is ToolKind.SHELL:
            commands = pipelines(command_of(run.call))
            commands = commands or running.get(str(arguments_of(run.call).get("session_id")), [])
            if pending := _STILL_RUNNING.search(run.result.text, 0, _HEADER_LENGTH):
                running[pending[1]] = commands
        elif run.call and kind in (ToolKind.READ, ToolKind.EDIT):
            file = file_of(run.call)
        error, tokens = error_line(run), analysis.tokens(run.result, run.turn)
        yield ObservedRun(run, kind, commands, file, error, not (error or pending), tokens)
