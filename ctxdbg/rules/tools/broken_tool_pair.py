import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.model import Block, Finding, Kind, Missing, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Coverage, diff_command
from ctxdbg.rules.common import REBUILT, coverage
from ctxdbg.rules.merging import SubjectRule
from ctxdbg.text.display import quote
from ctxdbg.tools.runs import tool_runs

_NO_RESULT = "call without result"
_NO_CALL = "result without call"
_REFUSALS = {
    _NO_RESULT: re.compile(
        "must be followed by tool messages|no tool output found for|ids were found without tool_result"
        "|number of function response parts is equal|expected toolresult blocks at"
    ),
    _NO_CALL: re.compile(
        "must be a response to a prece+ding message|no tool call found for|unexpected tool_use_id found"
        "|must have a single result|function response turn comes immediately after"
        "|exceeds the number of tooluse blocks"
    ),
}
_FIXES = {
    _NO_RESULT: "Keep a result for every call: put a short stub in its place, or remove the call with it.",
    _NO_CALL: "Keep the assistant message that made the call, and trim only at the start of a user's turn.",
}


@dataclass(frozen=True)
class BrokenToolPair(SubjectRule):
    """A tool call has no result, or a result has no call.

    Hosted APIs refuse such a request, and other servers let the model guess what happened. Calls and
    results are paired by id; ids may be used again on later turns. An application that uses no ids,
    and a request that is rebuilt from an agent's log, are judged only by the provider's refusal.

    Example: a checkpointer saves space by filtering out the `tool` messages, and the next request
    still holds the assistant's `tool_calls`.
    """

    id = "broken-tool-pair"
    group = "tools"
    severity = Severity.ERROR
    fix = (
        "Keep or drop a call and its result together. To save tokens, replace the result's text with a stub."
    )
    compares_turns = False

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        found = [finding for thread in session.threads for finding in self._in_thread(analysis, thread)]
        yield from found
        runs = [run for thread in session.threads for run in tool_runs(analysis, thread)]
        judged = [run for run in runs if run.result.block.call_id and _is_whole(run.turn)]
        lack = "no tool call ids" if all(_is_whole(run.turn) for run in runs) else REBUILT
        yield coverage(lack, len(judged) + len(found), len(runs) - len(judged))

    def _in_thread(self, analysis: Analysis, thread: Thread) -> Iterator[Finding]:
        reported: set[str] = set()
        for turn in thread.turns:
            refused = _refusal(turn)
            faults = _faults(turn) if refused or (_is_whole(turn) and _may_break(analysis, turn)) else {}
            for subject in sorted(faults.keys() - reported):
                yield self._broken(turn, subject, faults[subject], refused=bool(refused))
            reported.update(faults)
            if refused and not faults and refused not in reported:
                reported.add(refused)
                yield self._refused(turn, refused)

    def _broken(self, turn: Turn, subject: str, block: Block, *, refused: bool) -> Finding:
        if subject == _NO_RESULT:
            message = f"the call to {block.name} ({quote(block.call_id)}) has no result"
        else:
            message = (
                f"the result {quote(block.text, 40)} answers {quote(block.call_id)}, but no call has that id"
            )
        return self.finding(
            turn,
            message,
            subject=subject,
            tool=block.name,
            evidence=[f"the provider refused the request: {_error(turn)}"] if refused else [],
            block=block,
            command=diff_command(turn) if turn.previous else ("show", f"turn{turn.number}"),
            fix=_FIXES[subject],
        )

    def _refused(self, turn: Turn, subject: str) -> Finding:
        return self.finding(
            turn,
            f"the provider refused the request for its pairing of calls and results: {_error(turn)}",
            subject=subject,
            command=("show", f"turn{turn.number}"),
            fix="Put exactly one result for each call straight after the message that made the calls.",
        )


def _is_whole(turn: Turn) -> bool:
    """A harness mends the pairs that an interruption breaks, and doesn't log that."""
    return not turn.call.request.rebuilt


def _error(turn: Turn) -> str:
    return quote(turn.call.reply.error.message if turn.call.reply.error else "", 140)


def _refusal(turn: Turn) -> str | None:
    if not (error := turn.call.reply.error):
        return None
    message = error.message[:2_000].lower().replace("`", "")
    return next((subject for subject, words in _REFUSALS.items() if words.search(message)), None)


def _may_break(analysis: Analysis, turn: Turn) -> bool:
    """Whole pairs that come and go break nothing, which spares reading the history."""
    step = analysis.step(turn)
    return any(_unpaired(part.block for part in parts) for parts in (step.arrived, step.left))


def _faults(turn: Turn) -> dict[str, Block]:
    faults = _unpaired(block for message in turn.snapshot.history for block in message.blocks)
    if Missing.HISTORY in turn.call.request.missing:
        faults.pop(_NO_CALL, None)
    return faults


def _unpaired(blocks: Iterable[Block]) -> dict[str, Block]:
    """Return the first block with each kind of fault."""
    faults: dict[str, Block] = {}
    called: set[str] = set()
    waiting: dict[str, Block] = {}
    for block in blocks:
        if block.kind is Kind.TOOL_CALL:
            called.add(block.call_id)
            if block.call_id and not block.server_side:
                waiting[block.call_id] = block
        elif block.kind is Kind.TOOL_RESULT:
            waiting.pop(block.call_id or next(iter(waiting), ""), None)
            if block.call_id and not block.server_side and called.isdisjoint((block.call_id, "")):
                faults.setdefault(_NO_CALL, block)
    if waiting:
        faults[_NO_RESULT] = next(iter(waiting.values()))
    return faults
