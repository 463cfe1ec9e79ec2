import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.references import system_blocks
from ctxdbg.analysis.tools.errors import error_field, error_in
from ctxdbg.analysis.tools.runs import ToolRun, calls_in_reply, distinct_results, tool_runs
from ctxdbg.model import Api, Block, Finding, Kind, Missing, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Coverage, Rule, show_command
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.call_names import command_of, file_of
from ctxdbg.support.text.display import listed, quote
from ctxdbg.support.text.json import as_dict, as_text, dig, first, structure, unescape
from ctxdbg.support.text.lines import by_line
from ctxdbg.support.text.regex import lazy_regex

_TOOLS_ON_THE_SERVER = ("prompt", "cachedContent", "cached_content", "mcp_servers", "assistant_id")
"""With one of these settings, the provider adds tools that the request does not show."""
_FORCED_TOOL = (
    ("tool_choice", "name"),
    ("tool_choice", "function", "name"),
    ("function_call", "name"),
    ("toolConfig", "toolChoice", "tool", "name"),
    ("toolConfig", "functionCallingConfig", "allowedFunctionNames", 0),
)
_ORDER_TO_USE = lazy_regex(
    r"(?<!not )(?<!n't )(?<!never )\b(?:use|call|invoke) (?:the )?[`'\"]?([a-z]\w*_\w+)[`'\"]?"
    r" (?:tool|function)\b|(?<![要得止])(?:调用|使用) ?[`“]?([a-z][a-z0-9]*_[a-z0-9_]+)[`”]? ?(?:工具|函数)",
    re.IGNORECASE,
)
_orders_in = by_line(lambda line: _ORDER_TO_USE.finditer(line) if "_" in line else ())
_PAYLOADS = ("result", "output", "content", "data", "response", "text", "message")
_READS_ERRORS = lazy_regex(r"error|exception|(?<![a-z])logs?(?![a-z])", re.IGNORECASE)
_LONGEST_ENVELOPE = 8_000


@dataclass(frozen=True)
class ToolMismatch(Rule[Finding]):
    """The model calls a tool that is not offered, or a failed call is marked as a success.

    The rule also reports a missing tool that `tool_choice` or the system prompt demands. It ignores tools
    that are deferred, kept on the server or not logged.

    When a result reads as an error but has `is_error: false` or `success: true`, the model may report that
    the work is done. If the mark is only left out, this is a note.

    Example: after a hand-off, the triage agent sees another agent's calls of `query_tasks` in its history,
    and calls that tool although it does not have it.
    """

    id = "tool-mismatch"
    group = "tools"
    severity = Severity.WARNING
    fix = "Offer the tool, or keep its name and its earlier calls out of this agent's context."
    compares_turns = False
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        yield from self._unoffered(analysis, session)
        for thread in session.threads:
            yield from self._demanded_by_prompt(thread)
        for run in distinct_results(analysis, session):
            if not run.turn.call.request.client and not run.turn.call.request.rebuilt:
                yield from self._marked_as_success(run)

    def _unoffered(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        turns = session.turns_by_thread()
        # A log in which no request has tools has left them out.
        known = {tool.name for tools in {turn.snapshot.tools for turn in turns} for tool in tools}
        judged = unjudged = 0
        for turn in turns:
            calls = [call for call in calls_in_reply(turn) if call.name and not call.server_side]
            forced = _forced_tool(turn)
            if not calls and not forced:
                continue
            if not known or not _shows_all_tools(turn):
                unjudged += 1
                continue
            judged += 1
            open_ended = _is_open_ended(turn)
            for call in calls:
                if not _is_offered(call.name, turn) and not open_ended:
                    yield self._called(analysis, turn, call)
            if forced and not _is_offered(forced, turn) and not open_ended:
                message = f"the request demands a call of {forced}, but does not offer that tool"
                yield self.finding(turn, message, tool=forced, command=show_command(turn, "tools"))
        if unjudged:
            yield Coverage(judged > 0, "tool definitions not logged", tolerable=True)

    def _demanded_by_prompt(self, thread: Thread) -> Iterator[Finding]:
        """Find a tool that the system prompt tells the model to use, and that the thread is never offered."""
        turn = thread.turns[0]
        tools = turn.snapshot.tools
        if not tools or turn.call.request.client or not _shows_all_tools(turn) or _is_open_ended(turn):
            return
        for block in system_blocks(turn.call):
            for _, order in _orders_in(block.text):
                name = order[1] or order[2]
                # A tool's definition may name it too, if that tool loads it or runs it.
                offered = (
                    tool for tools in {other.snapshot.tools for other in thread.turns} for tool in tools
                )
                if not any(name in tool.text for tool in offered):
                    yield self.finding(
                        turn,
                        f"the system prompt says {quote(order[0])}, but no request offers that tool",
                        tool=name,
                        block=block,
                        command=show_command(turn, "tools"),
                    )

    def _called(self, analysis: Analysis, turn: Turn, call: Block) -> Finding:
        offered = [tool.name for tool in turn.snapshot.tools]
        seen = next(
            (block for block in turn.snapshot.blocks() if call.name in (block.name or block.text)), None
        )
        message = f"the reply calls {call.name}, which this request does not offer"
        if seen:
            used = seen.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT)
            message += "; the history shows it being used" if used else f"; the {seen.role} text mentions it"
        worked = any(
            run.turn.previous is turn and run.tool == call.name and _is_real_result(run)
            for run in tool_runs(analysis, turn.thread)
        )
        return self.finding(
            turn,
            message,
            severity=Severity.NOTE if worked else None,
            tool=call.name,
            evidence=[f"the request offers {listed(offered, 4) if offered else 'no tools'}"],
            block=call,
            command=show_command(turn, "tools"),
        )

    def _marked_as_success(self, run: ToolRun) -> Iterator[Finding]:
        result = run.result.block
        if result.failed or (run.call and file_of(run.call)):
            return
        error = run.error or (None if _READS_ERRORS.search(run.tool) else _error_in_envelope(result))
        marked = result.succeeded or not run.error
        has_flag = run.turn.call.request.api in (Api.ANTHROPIC, Api.BEDROCK)
        if error and (marked or has_flag):
            # A command that ran to its end may print an error, as when it shows a log.
            sure = marked and not (run.call and command_of(run.call).startswith(("cat ", "tail ", "grep ")))
            yield self.finding(
                run.turn,
                f"the result of {run.tool} reads as an error but is"
                f" {'marked as a success' if marked else 'not marked as one'}: {quote(error, 80)}",
                severity=None if sure else Severity.NOTE,
                subject=f"unmarked error of {run.tool}",
                run=run,
                command=show_command(run.turn, "tool_results"),
                fix="Mark the result as an error whenever the tool raises or reports one.",
            )


def _shows_all_tools(turn: Turn) -> bool:
    request = turn.call.request
    on_server = any(request.settings.get(key) for key in _TOOLS_ON_THE_SERVER)
    return not (request.rebuilt or on_server or Missing.TOOLS in request.missing)


def _is_open_ended(turn: Turn) -> bool:
    """A built-in tool, such as a tool search, may bring tools of other names with it."""
    return any(tool.server_side or not tool.name for tool in turn.snapshot.tools)


def _forced_tool(turn: Turn) -> str:
    settings: Any = dict(turn.call.request.settings)
    names = (as_text(dig(settings, *path)) for path in _FORCED_TOOL)
    return next(filter(None, names), "") if settings else ""


def _is_offered(name: str, turn: Turn) -> bool:
    """A call may carry the namespace of its tool, as in `functions.search`."""
    if any(tool.name in (name, name.rpartition(".")[2]) for tool in turn.snapshot.tools):
        return True
    # A deferred tool is defined later in the history, or named by the result of a tool search.
    return any(
        block.name == name if block.kind is Kind.TOOL_DEFINITION else f'"{name}"' in block.text
        for block in turn.snapshot.blocks()
        if block.kind is Kind.TOOL_DEFINITION or (block.kind is Kind.TOOL_RESULT and "{" in block.text[:2])
    )


def _is_real_result(run: ToolRun) -> bool:
    """A refusal to run an unknown tool names that tool, whatever its wording."""
    return run.error is None and run.tool not in run.result.text[:200]


def _error_in_envelope(result: Block) -> str | None:
    """Return the error inside a result such as `{"success": true, "output": "Error: …"}`."""
    if len(result.text) > _LONGEST_ENVELOPE or not result.text.startswith("{"):
        return None
    fields = as_dict(structure(result.text))
    claims_success = (
        first(fields, "success", "ok") is True
        or first(fields, "isError", "is_error") is False
        or first(fields, "status", "msg") in ("success", "succeeded", "ok", "completed")
    )
    if not claims_success:
        return None
    if "errors" not in fields and (error := error_field(fields)):
        return unescape(as_text(error))
    for payload in filter(None, map(fields.get, _PAYLOADS)):
        text = dig(payload, 0, "text") if isinstance(payload, list) else payload
        # A record may have an error of its own, such as a failed job's. Only a bare error counts.
        if isinstance(text, dict):
            text = as_text(text) if text.keys() <= {"error", "message", "code"} else None
        if isinstance(text, str) and (error := error_in(result._replace(text=text))):
            return error
    return None
