from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.model import Block, Extent, Finding, Kind, Session, Severity, Stop, Turn
from ctxdbg.rules.base import Coverage, Rule, setting, show_command
from ctxdbg.rules.common import NO_REPLIES, SAFE_TRIMMING, answered, coverage, earliest, reply_is_missing
from ctxdbg.rules.grouping import Grouping, earliest_first, grouped
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.json import structure

_WINDOW_FULL = "model_context_window_exceeded"
_TAIL = 50
_SLACK = 16
"""A server keeps a few tokens of the window for its chat template."""


@dataclass(frozen=True)
class CutOff(Rule[Finding]):
    """A reply or a tool call stopped at the output limit.

    The text ends in mid-sentence, or the call's arguments are incomplete. Very small limits are ignored,
    because applications use them for probes and one-word labels.

    Example: with `max_tokens: 256`, a call to `write_file` stops inside its `content` argument.
    """

    id = "cut-off"
    group = "budget"
    severity = Severity.WARNING
    fix = "Raise the output limit, or ask for the result in pieces. Never run a tool call that was cut."
    compares_turns = False
    grouping = Grouping(earliest_first)

    probe_tokens: int = setting(5, "output limits up to this size are ignored")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        turns = answered(session)
        known = [turn for turn in turns if turn.call.reply.stop is not Stop.UNKNOWN]
        yield coverage(NO_REPLIES, len(known), sum(map(reply_is_missing, turns)))
        if not known:
            replies = any(turn.call.reply.blocks is not None for turn in turns)
            yield Coverage(False, "no stop reasons recorded" if replies else NO_REPLIES, tolerable=True)
        for same_tool in grouped(filter(self._was_cut, known), _last_tool):
            yield self._report(analysis, _last_tool(same_tool[0]), same_tool)

    def _was_cut(self, turn: Turn) -> bool:
        reply, limit = turn.call.reply, turn.call.request.output_limit
        if limit is not None and limit <= self.probe_tokens:
            return False
        if reply.stop is Stop.LENGTH:
            return True
        last = _last_block(turn)
        if last is None or last.kind is not Kind.TOOL_CALL or not last.text.startswith('{"'):
            return False
        used, closed = reply.usage.output, last.text.rstrip().endswith("}")
        suspect = used >= limit if limit and used else not closed
        return suspect and structure(last.text) is None

    def _report(self, analysis: Analysis, tool: str, turns: list[Turn]) -> Finding:
        turn = earliest(turns)
        reply, last = turn.call.reply, _last_block(turn)
        limit = turn.call.request.output_limit or reply.usage.output
        what = f"the call to {tool}" if tool else "the reply"
        window_full = _filled_window(analysis, turn)
        where = "the end of the context window" if window_full else "the output limit"
        if limit and not window_full:
            where += f" of {limit:,} tokens"
        if last is None or last.kind is Kind.REASONING:
            where += ", before any answer"
        ending = [f"it ends with {quote(last.text[-_TAIL:])}"] if last and last.text.strip() else []
        fix = f"Shorten the input, so that the reply has room. {SAFE_TRIMMING}" if window_full else ""
        agent_fix = "Compact, then ask again." if window_full else "Ask for a long file or answer in pieces."
        return self.finding(
            turn,
            f"{what} stopped at {where}",
            subject=tool or "reply",
            tool=tool,
            tokens=sum(other.call.reply.usage.output or 0 for other in turns),
            times=len(turns),
            evidence=ending,
            block=last,
            command=show_command(turn),
            fix=fix,
            agent_fix=agent_fix,
            extent=Extent(len(turns)),
        )


def _filled_window(analysis: Analysis, turn: Turn) -> bool:
    """Most providers give one stop reason for both limits, so the counts must tell which was reached."""
    reply, limit = turn.call.reply, turn.call.request.output_limit
    if reply.stop_reason == _WINDOW_FULL:
        return True
    if not (reply.usage.input and reply.usage.output) or (limit and reply.usage.output >= limit):
        return False
    window = analysis.window(turn)
    return window is not None and abs(window.size - reply.usage.input - reply.usage.output) <= _SLACK


def _last_block(turn: Turn) -> Block | None:
    return turn.call.reply.blocks[-1] if turn.call.reply.blocks else None


def _last_tool(turn: Turn) -> str:
    last = _last_block(turn)
    return last.name if last and last.kind is Kind.TOOL_CALL else ""
