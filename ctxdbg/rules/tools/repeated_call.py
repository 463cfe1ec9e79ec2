import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.fingerprints import canonical
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.analysis.tools.runs import ToolRun, result_tokens, tool_runs
from ctxdbg.model import Event, Finding, Identity, Partition, Session, Severity, Thread, Turn, replace
from ctxdbg.rules.base import Rule, diff_command, setting, show_command
from ctxdbg.rules.common import STUCK_AGENT
from ctxdbg.rules.grading import Control, Waste, carrying, control_over, load_of, uses_agent
from ctxdbg.rules.grouping import Grouping, grouped
from ctxdbg.rules.memory.history.exchanges import Gap, gaps, repeats_the_call
from ctxdbg.rules.targets import target_of_run
from ctxdbg.support.text.call_names import file_of
from ctxdbg.support.text.display import plural, quote
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import digest
from ctxdbg.support.text.volatile import without_stamps

_LONGEST_CYCLE = 5
_STUCK = 4
"""This many needless calls are a loop, however little they return."""
_NAME_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+")
_ACTING = lazy_regex(
    "add|apply|book|cancel|click|cmd|command|computer|create|delete|edit|exec|execute|insert|install|move"
    "|navigate|patch|post|press|put|python|remove|replace|run|save|scroll|send|set|submit"
    "|type|update|write"
)
_WAITING = lazy_regex("wait|sleep")
_SWITCHING = lazy_regex("activate|deactivate|disable|enable|enter|exit|mode|switch|toggle")
_CLOCK = lazy_regex("clock|date|datetime|latency|now|ping|time|timestamp")


class _Attempt(NamedTuple):
    run: ToolRun
    call: int
    outcome: tuple[int, ...]
    """Fingerprints of the result, without ids and timestamps, and of its media."""
    request: int
    """How many times the user had spoken."""
    compactions: int
    """For a file that is read: how many compactions came before. After one, it is right to read it again."""


@dataclass(frozen=True)
class RepeatedCall(Rule[Finding]):
    """The model calls a tool again for a result that it already had.

    The rule reports an identical call that keeps giving the same result, a cycle of calls that repeats, and
    a call that is made again because its result was dropped from the context. It ignores polling, tests
    that run again after an edit, and files that are read again after a compaction.

    Example: `search_orders({"user": "u7"})` returns the same two orders on turns 4, 5 and 6.
    """

    id = "repeated-call"
    group = "tools"
    severity = Severity.WARNING
    fix = "Answer a repeated call with a pointer to the earlier result, and limit the calls per question."
    revision = 2
    grouping = Grouping()

    calls: int = setting(3, "this many identical calls with the same result are a warning")
    rounds: int = setting(2, "a cycle of calls that runs this many times is a warning")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Waste]:
        for thread in session.threads:
            if dropped_calls := list(filter(repeats_the_call, gaps(analysis, thread))):
                yield self._never_sent_back(dropped_calls)
            for finding, needless in self._in_thread(analysis, thread):
                yield self._waste(analysis, finding, needless)

    def _waste(self, analysis: Analysis, finding: Finding, needless: list[ToolRun]) -> Waste:
        """A loop in an application is a fault at any size. In a coding agent, only its cost matters."""
        turn, control = needless[0].turn, None
        if uses_agent(turn):
            finding = replace(finding, fix=STUCK_AGENT)
            control = control_over(turn, Control.STEERED) if len(needless) < _STUCK else None
        stake = carrying(analysis, [load_of(analysis, run.turn, run.result) for run in needless], control)
        finding = replace(
            finding, tokens=result_tokens(analysis, needless), target=target_of_run(needless[0])
        )
        return Waste(finding, stake)

    def _in_thread(self, analysis: Analysis, thread: Thread) -> Iterator[tuple[Finding, list[ToolRun]]]:
        """Yield each finding with its needless runs."""
        explained: set[int] = set()
        for earlier, drop, run in _refetches(analysis, thread):
            explained.add(id(run))
            yield self._refetched(earlier, drop, run), [run]
        for runs in _cycles(analysis, thread, max(self.rounds, 2)):
            if explained.isdisjoint(map(id, runs)):
                yield self._cycle(runs), runs[len(runs) // max(self.rounds, 2) :]
            explained.update(map(id, runs))
        for runs in _repeats(analysis, thread):
            if len(runs) >= max(self.calls, 2) and explained.isdisjoint(map(id, runs)):
                yield self._repeated(runs), runs[1:]

    def _never_sent_back(self, dropped_calls: list[Gap]) -> Finding:
        gap = dropped_calls[0]
        # An application may send one request twice, to discard a reply that it cannot use or to sample.
        resent = all(Event.RETRIED in other.turn.events for other in dropped_calls)
        sure = not resent or (len(dropped_calls) > 1 and gap.turn.session.identity is Identity.RECORDED)
        return self.finding(
            gap.turn,
            f"the call of {gap.lost} on turn {gap.before.number} and its result are missing from this"
            " request, so the model calls it again",
            severity=None if sure else Severity.NOTE,
            subject=f"{gap.lost} never sent back",
            tool=gap.lost,
            times=len(dropped_calls),
            evidence=[f"this happens on {len(dropped_calls):,} turns"] if len(dropped_calls) > 1 else [],
            command=diff_command(gap.turn),
            fix="When you trim the history, keep the newest tool calls. Shorten a large result, but keep it.",
            revision=2,
        )

    def _repeated(self, runs: list[ToolRun]) -> Finding:
        decisive = runs[max(self.calls, 2) - 1]
        return self.finding(
            decisive.turn,
            f"{decisive.tool} gave the same result to the same call {len(runs):,} times,"
            f" from turn {runs[0].turn.number} on",
            tool=decisive.tool,
            times=len(runs),
            evidence=[_call_and_result(decisive)],
            block=decisive.result.block,
            command=show_command(decisive.turn, "tool_calls"),
        )

    def _cycle(self, runs: list[ToolRun]) -> Finding:
        length = len(runs) // max(self.rounds, 2)
        tools = [run.tool for run in runs[:length]]
        return self.finding(
            runs[-1].turn,
            f"a cycle of {plural(length, 'call')} repeats with the same results,"
            f" from turn {runs[0].turn.number} on: {' → '.join(tools)}",
            subject=f"cycle of {', '.join(sorted(set(tools)))}",
            tool=min(tools),
            block=runs[-1].result.block,
            command=show_command(runs[-1].turn, "tool_calls"),
        )

    def _refetched(self, earlier: ToolRun, drop: Turn, run: ToolRun) -> Finding:
        return self.finding(
            run.turn,
            f"{run.tool} was called again because its result from turn {earlier.turn.number}"
            f" was dropped at turn {drop.number}",
            subject=f"{run.tool} after a drop",
            tool=run.tool,
            evidence=[_call_and_result(run)],
            block=run.result.block,
            command=diff_command(drop),
            fix="When a result is dropped, keep its important content in the summary or the key facts.",
        )


@memoized
def _attempts(analysis: Analysis, thread: Thread) -> list[_Attempt]:
    """Return the runs whose call is known, without dead ends and calls that only wait or switch a mode."""
    user_messages: dict[Turn | None, int] = {None: 0}
    compactions: dict[Turn | None, int] = {None: 0}
    for turn in thread.turns:
        step = analysis.step(turn)
        user_messages[turn] = user_messages[turn.previous] + any(part.typed for part in step.added)
        compactions[turn] = compactions[turn.previous] + (Event.COMPACTED in step.events)
    fingerprint = analysis.fingerprints.block
    runs = [
        (run, fingerprint(run.call))
        for run in tool_runs(analysis, thread)
        if run.call
        and Event.REWOUND not in run.turn.events
        and not _name_has_verb(run.tool, _WAITING)
        and not _name_has_verb(run.tool, _SWITCHING)
    ]
    made = Counter(call for _, call in runs)
    # Only the results of a call that was made again are ever compared.
    outcomes = _outcomes(analysis, [(run, call) for run, call in runs if made[call] > 1])
    return [
        _Attempt(
            run,
            call,
            outcomes.get(id(run), ()),
            user_messages[run.turn],
            compactions[run.turn] if made[call] > 1 and _reads_file(run) else 0,
        )
        for run, call in runs
    ]


def _reads_file(run: ToolRun) -> bool:
    return run.call is not None and bool(file_of(run.call))


def _outcomes(analysis: Analysis, runs: list[tuple[ToolRun, int]]) -> dict[int, tuple[int, ...]]:
    """Map the `id` of each run to its outcome.

    Removing stamps is slow and never removes a line, so it is done only for results that have the
    same number of lines.
    """
    results = [(run, call, canonical(run.result.block.text).decode()) for run, call in runs]
    outcomes = {}
    for alike in grouped(results, lambda result: (result[1], result[2].count("\n"))):
        differ = len({text for _, _, text in alike}) > 1
        for run, _, text in alike:
            # To a tool that tells the time, a timestamp is the answer.
            tells_time = any(map(_CLOCK.fullmatch, _words_of(run.tool)))
            compared = without_stamps(text) if differ and not tells_time else text
            outcomes[id(run)] = (digest(compared), *map(analysis.fingerprints.block, run.media))
    return outcomes


def _repeats(analysis: Analysis, thread: Thread) -> Iterator[list[ToolRun]]:
    """Yield the runs of one call with one result, between which nothing could have changed that result."""
    streaks: dict[int, tuple[tuple[int, ...], list[ToolRun]]] = {}
    polled = _polled(_attempts(analysis, thread))
    seen: set[tuple[int, tuple[int, ...]]] = set()
    actions = 0
    for run, call, outcome, request, compactions in _attempts(analysis, thread):
        acts = _changes_things(run.tool)
        actions += acts and (call, outcome) not in seen
        seen.add((call, outcome))
        if run.error is not None or call in polled:
            continue
        # A test may run again after any new result. A query may run again after an action.
        state = (len(seen), request, compactions) if acts else (actions, compactions)
        if call in streaks and streaks[call][0] != state:
            yield streaks.pop(call)[1]
        streaks.setdefault(call, (state, []))[1].append(run)
    yield from (runs for _, runs in streaks.values())


def _cycles(analysis: Analysis, thread: Thread, rounds: int) -> Iterator[list[ToolRun]]:
    """Yield the runs in which a few different calls repeat this many times, with the same results."""
    made = _attempts(analysis, thread)
    keys = [attempt[1:] for attempt in made]
    polled = _polled(made)
    for length in range(2, _LONGEST_CYCLE + 1):
        matched = 0
        for end in range(length, len(keys)):
            matched = matched + 1 if keys[end] == keys[end - length] else 0
            if matched == length * (rounds - 1):
                loop = made[end + 1 - length * rounds : end + 1]
                calls = {attempt.call for attempt in loop}
                all_worked = all(attempt.run.error is None for attempt in loop)
                if len(calls) > length / 2 and calls.isdisjoint(polled) and all_worked:
                    yield [attempt.run for attempt in loop]


def _refetches(analysis: Analysis, thread: Thread) -> Iterator[tuple[ToolRun, Turn, ToolRun]]:
    """Yield a query's run, the turn that dropped its result, and the run that fetched the same again."""
    drops: defaultdict[int, list[Turn]] = defaultdict(list)
    for turn in thread.turns:
        step = analysis.step(turn)
        for part in step.left:
            if part.partition is Partition.TOOL_RESULTS and Event.RESTARTED not in step.events:
                drops[analysis.fingerprints.part(part)].append(turn)
    latest: dict[tuple[int, tuple[int, ...], int], ToolRun] = {}
    for run, call, outcome, _, compactions in _attempts(analysis, thread) if drops else ():
        key = (call, outcome, compactions)
        earlier, latest[key] = latest.get(key), run
        if earlier and run.error is None and not uses_agent(run.turn) and not _changes_things(run.tool):
            dropped = drops[analysis.fingerprints.block(earlier.result.block)]
            between = (t for t in reversed(dropped) if earlier.turn.order < t.order < run.turn.order)
            if (drop := next(between, None)) and not _has_result(run.turn.previous, earlier):
                yield earlier, drop, run


def _has_result(turn: Turn | None, run: ToolRun) -> bool:
    return turn is not None and any(block.text == run.result.text for block in turn.snapshot.blocks())


def _polled(made: list[_Attempt]) -> set[int]:
    """Return the calls whose good results change."""
    outcomes: defaultdict[int, set[tuple[int, ...]]] = defaultdict(set)
    for attempt in made:
        if attempt.run.error is None:
            outcomes[attempt.call].add(attempt.outcome)
    return {call for call, seen in outcomes.items() if len(seen) > 1}


@lru_cache(maxsize=1024)
def _changes_things(tool: str) -> bool:
    return kind_of(tool) in (ToolKind.SHELL, ToolKind.EDIT) or _name_has_verb(tool, _ACTING)


def _name_has_verb(tool: str, verbs: re.Pattern[str]) -> bool:
    words = _words_of(tool)
    asks = not {"get", "list", "search", "read", "find", "query"}.isdisjoint(words[:1])
    return not asks and any(map(verbs.fullmatch, words))


def _words_of(tool: str) -> list[str]:
    return [word.lower() for word in _NAME_WORD.findall(tool)]


def _call_and_result(run: ToolRun) -> str:
    return f"{quote(run.call.text if run.call else '')} returned {quote(run.result.text)}"
