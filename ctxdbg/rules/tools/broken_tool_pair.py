from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.pairs import (
    NO_CALL,
    NO_RESULT,
    faults,
    faults_by_count,
    misplaced_result,
    precedes_its_call,
    split_results,
    unpaired,
)
from ctxdbg.analysis.tools.runs import tool_runs
from ctxdbg.model import Api, Block, Finding, Kind, Missing, Role, Session, Severity, Thread, Turn, replace
from ctxdbg.rules.base import Coverage, Rule, diff_command, show_command
from ctxdbg.rules.common import REBUILT, coverage
from ctxdbg.rules.grouping import Grouping
from ctxdbg.rules.refusals import is_refusal, pairing_refusal
from ctxdbg.support.text.display import quote

_TOOL_USE = (Kind.TOOL_CALL, Kind.TOOL_RESULT)
_FIXES = {
    NO_RESULT: "Keep a result for every call: replace it with a short note, or remove the call too.",
    NO_CALL: "Keep the assistant message that made the call, and trim only at the start of a user's turn.",
}

_CALL_FIRST = "Save the assistant's message when it makes the call, and save the result after it."
_ONE_MESSAGE = "Put the results of all calls of one reply in one message."
_ONE_RESULT_EACH = "Put exactly one result for each call directly after the message that made the calls."


@dataclass(frozen=True)
class BrokenToolPair(Rule[Finding]):
    """A tool call has no result, or a result has no call before it.

    Hosted APIs refuse such a request, and other servers let the model guess what happened. Calls and
    results are paired by id, or for Gemini by name and count. Gemini and Bedrock also need the results of
    parallel calls in one message.

    Example: a checkpointer filters out the `tool` messages to save space, and the next request still has
    the assistant's `tool_calls`.
    """

    id = "broken-tool-pair"
    group = "tools"
    severity = Severity.ERROR
    fix = "Keep or drop a call and its result together. To save tokens, shorten the result's text."
    revision = 2
    compares_turns = False
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        findings = [finding for thread in session.threads for finding in self._in_thread(analysis, thread)]
        yield from findings
        runs = [run for thread in session.threads for run in tool_runs(analysis, thread)]
        judged = [
            run
            for run in runs
            if _is_as_sent(run.turn) and (run.result.block.call_id or run.turn.call.request.api is Api.GEMINI)
        ]
        reason = "no tool call ids" if all(_is_as_sent(run.turn) for run in runs) else REBUILT
        yield coverage(reason, len(judged) + len(findings), len(runs) - len(judged))

    def _in_thread(self, analysis: Analysis, thread: Thread) -> Iterator[Finding]:
        reported: set[str] = set()
        for turn in thread.turns:
            for finding in self._check_turn(analysis, turn):
                if finding.subject not in reported:
                    reported.add(finding.subject)
                    yield finding

    def _check_turn(self, analysis: Analysis, turn: Turn) -> Iterator[Finding]:
        refused, as_sent = pairing_refusal(turn), _is_as_sent(turn)
        broken = faults(turn) if refused or (as_sent and _may_break(analysis, turn)) else {}
        if NO_CALL in broken and precedes_its_call(turn, broken[NO_CALL]):
            result = broken[NO_CALL]
            message = (
                f"the tool result {quote(result.text, 40)} comes before its call ({quote(result.call_id)})"
            )
            yield self._misplaced(turn, message, NO_CALL, _CALL_FIRST, result)
        elif broken:
            yield from (self._broken(analysis, turn, fault, broken[fault]) for fault in sorted(broken))
        elif refused or (as_sent and not _uses_ids(analysis, turn)) or turn.call.request.api is Api.BEDROCK:
            start = 0 if refused else _newest_calls(turn)
            # Gateways repair split results, so those count only where the request did not go through.
            failed = turn.call.reply.blocks is None and (not turn.call.reply.error or is_refusal(turn))
            if as_sent and (refused or failed) and (split := split_results(turn, start)):
                message = f"the results of parallel calls are split over {len(split):,} user messages"
                yield self._misplaced(turn, message, refused or "split results", _ONE_MESSAGE, split[1])
            elif as_sent and (counted := _faults_without_ids(turn, start)):
                for fault in [refused] if refused in counted else sorted(counted):
                    finding = self._broken(analysis, turn, fault, counted[fault])
                    yield replace(finding, subject=refused or fault)
            elif refused:
                message = (
                    misplaced_result(turn) or "calls and results are not paired as the provider requires"
                )
                yield self._misplaced(turn, message, refused, _ONE_RESULT_EACH, None)

    def _broken(self, analysis: Analysis, turn: Turn, fault: str, block: Block) -> Finding:
        if fault == NO_RESULT:
            identity = f" ({quote(block.call_id)})" if block.call_id else ""
            message = f"the call to {block.name}{identity} has no result"
        elif block.call_id:
            message = (
                f"the result {quote(block.text, 40)} answers {quote(block.call_id)}, but no call has that id"
            )
        else:
            message = f"the result {quote(block.text, 40)} follows no call to {block.name or 'a tool'}"
        return self.finding(
            turn,
            message,
            subject=fault,
            tool=block.name,
            evidence=[*_cause(analysis, turn, fault, block), *_refusal(turn)],
            block=block,
            command=diff_command(turn) if turn.previous else show_command(turn),
            fix=_FIXES[fault],
        )

    def _misplaced(self, turn: Turn, message: str, subject: str, fix: str, block: Block | None) -> Finding:
        evidence, command = _refusal(turn), show_command(turn)
        return self.finding(
            turn, message, subject=subject, evidence=evidence, block=block, command=command, fix=fix
        )


def _is_as_sent(turn: Turn) -> bool:
    """A coding agent repairs the pairs that an interruption breaks, and does not log that."""
    return not turn.call.request.rebuilt


def _refusal(turn: Turn) -> list[str]:
    error = turn.call.reply.error if pairing_refusal(turn) or is_refusal(turn) else None
    return [f"the provider refused the request: {quote(error.message, 140)}"] if error else []


def _may_break(analysis: Analysis, turn: Turn) -> bool:
    """Say whether half a pair arrived or left. If not, there is no need to read the whole history."""
    step = analysis.step(turn)
    return any(unpaired(part.block for part in parts) for parts in (step.arrived, step.left))


def _uses_ids(analysis: Analysis, turn: Turn) -> bool:
    step = analysis.step(turn)
    return all(p.block.call_id for p in (*step.arrived, *step.left) if p.block.kind in _TOOL_USE)


def _newest_calls(turn: Turn) -> int:
    """Return where the messages begin that the turn before did not hold."""
    history, old = turn.snapshot.history, turn.previous.snapshot.history if turn.previous else None
    return len(old) if old and history.shared_length(old) == len(old) and old.last.role is Role.USER else 0


def _faults_without_ids(turn: Turn, start: int) -> dict[str, Block]:
    """Only Gemini pairs by name. Elsewhere, an application without ids may keep its calls as it likes."""
    request = turn.call.request
    if Missing.HISTORY in request.missing or not (request.api is Api.GEMINI or pairing_refusal(turn)):
        return {}
    return {fault: block for fault, block in faults_by_count(turn, start).items() if not block.call_id}


def _cause(analysis: Analysis, turn: Turn, fault: str, block: Block) -> list[str]:
    step = analysis.step(turn)
    kind, half = (Kind.TOOL_RESULT, "result") if fault == NO_RESULT else (Kind.TOOL_CALL, "call")
    if step.before and any(p.block.kind is kind and p.block.call_id == block.call_id for p in step.dropped):
        return [f"turn {step.before.number} still had the {half}; it was then dropped without its other half"]
    if step.before and fault == NO_RESULT and block in (step.before.call.reply.blocks or ()):
        return [f"turn {step.before.number} made the call, but no result was added for it"]
    return []
