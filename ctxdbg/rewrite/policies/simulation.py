"""A trace before and after a policy, and what each step saved."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.counting import Counting
from ctxdbg.analysis.facts import Fact, Ledger, ledger
from ctxdbg.config.policy import PolicySettings
from ctxdbg.errors import UsageError
from ctxdbg.model import Call, Event, Kind, Role, Session, Store, Thread, Trace, Turn, TurnRef, replace
from ctxdbg.model.facts import Status
from ctxdbg.rewrite.policies.measures import Measures, measure, unlogged_parts
from ctxdbg.rewrite.policies.replay import Replay, Replayed, without_usage

FULL_HISTORY = "full_history"
"""This step has no setting. It undoes the application's trimming, which the policy replaces."""
STEPS = (
    "keep_fields",
    "strip_noise",
    "cap_results",
    "merge_failures",
    "drop_reasoning",
    "drop_duplicates",
    "cap_retrieval",
    "used_tools",
    "stable_first",
    "keep_turns",
    "compact_at",
    "reset_at",
)
_RECORDED_EDITS = {Event.COMPACTED, Event.TRIMMED}
_LINKS = ("previous", "used_in", "summarised_by", "handed_from")


class Saving(NamedTuple):
    step: str
    setting: Any
    tokens: int
    """The tokens that it saves on top of the steps before it."""

    @property
    def restores(self) -> bool:
        return self.step == FULL_HISTORY


class LostSentence(NamedTuple):
    text: str
    weight: float
    stated: TurnRef
    dropped: bool
    """True if the policy had no room for it, and False if the application trimmed it."""


class Side:
    """The trace before or after a policy. Its losses are slow to find, so they are found on demand."""

    def __init__(self, analysis: Analysis, measures: Measures, dropped: list[LostSentence]) -> None:
        self.analysis, self.measures, self._dropped = analysis, measures, dropped

    @cached_property
    def lost_facts(self) -> list[Fact]:
        """The facts that are lost or stale at their thread's last turn."""
        facts = (fact for tracked in self._ledgers() for fact in tracked.facts)
        return [fact for fact in facts if fact.status in (Status.LOST, Status.STALE)]

    @cached_property
    def lost_words(self) -> list[LostSentence]:
        """The user's sentences that their thread's last turn lacks, the most important first."""
        gone = (fact for tracked in self._ledgers() for fact in tracked.said if fact.status is Status.LOST)
        trimmed = (LostSentence(fact.text, fact.weight, fact.stated.ref, dropped=False) for fact in gone)
        lost = {(said.stated.session, said.text): said for said in (*trimmed, *self._dropped)}
        return sorted(lost.values(), key=lambda said: -said.weight)

    def _ledgers(self) -> Iterator[Ledger]:
        return (ledger(self.analysis, thread) for thread in self.analysis.trace.threads())


class Simulation(Struct, frozen=True):
    before: Side
    after: Side
    savings: list[Saving]
    unknown_windows: list[str]
    """The models for which no step could act on a share of the window."""
    withheld_calls: int
    """The recorded tool calls that the model could not have made, as the policy did not send their tool."""
    spared_calls: int
    """The application's summary calls that the policy makes unnecessary."""


class PolicyRun(NamedTuple):
    calls: dict[Turn, Call]
    dropped: list[LostSentence]


class Simulator:
    """Runs policies on some threads. They share the work that they have in common."""

    def __init__(self, analysis: Analysis, threads: Sequence[Thread]) -> None:
        self._analysis, self._threads = analysis, threads
        self._turns = [turn for thread in threads for turn in thread.turns]
        store = Store()
        self._replays = {thread: Replay(analysis, thread, store) for thread in threads}
        self._unlogged = {
            turn.order: part for thread in threads for turn, part in unlogged_parts(analysis, thread).items()
        }
        self.recorded = PolicyRun({turn: without_usage(turn.call) for turn in self._turns}, [])

    @property
    def restores(self) -> bool:
        return any(replay.restored for replay in self._replays.values())

    def run(self, settings: PolicySettings, *, restoring: bool) -> PolicyRun:
        calls: dict[Turn, Call] = {}
        dropped = []
        for replay in self._replays.values():
            replayed = list(replay.calls(settings, restoring=restoring and bool(replay.restored)))
            calls |= {turn: call for turn, call, *_ in replayed if not (restoring and self._is_spared(turn))}
            dropped += _dropped(replayed)
        return PolicyRun(calls, dropped)

    def side(self, run: PolicyRun) -> Side:
        analysis = self._analysis.of(_with_calls(self._analysis.trace, self._threads, run.calls))
        return Side(analysis, measure(analysis, self._unlogged), run.dropped)

    def _is_spared(self, turn: Turn) -> bool:
        """True if this call wrote a summary that the policy removes."""
        replay = self._replays.get(turn.compaction.thread) if turn.compaction else None
        return replay is not None and turn.compaction in replay.restored


def simulate(analysis: Analysis, threads: Sequence[Thread]) -> Simulation:
    """Turn the steps on one after the other. The last run is the policy."""
    unknown = unknown_windows(analysis, threads)
    settings = analysis.config.policy.in_force()
    simulator, count = Simulator(analysis, threads), _TokenCounter(analysis)
    restoring = settings.replaces_history and simulator.restores
    steps: dict[str, Any] = {FULL_HISTORY: restoring} | {name: getattr(settings, name) for name in STEPS}
    stage = PolicySettings(batch=settings.batch, words_budget=settings.words_budget)
    run, savings = simulator.recorded, []
    tokens = count(run.calls.items())
    for name, setting in steps.items():
        if setting:
            stage = replace(stage, **{name: setting}) if name in STEPS else stage
            run = simulator.run(stage, restoring=restoring)
            earlier, tokens = tokens, count(run.calls.items())
            savings.append(Saving(name, setting, earlier - tokens))
    return Simulation(
        before=simulator.side(simulator.recorded),
        after=simulator.side(run),
        savings=savings,
        unknown_windows=unknown,
        withheld_calls=sum(_withheld_calls(turn.call, call) for turn, call in run.calls.items()),
        spared_calls=len(simulator.recorded.calls) - len(run.calls),
    )


def _dropped(replayed: list[Replayed]) -> list[LostSentence]:
    """Return what the last turn has dropped, each sentence with the turn that brought it."""
    spoken = (item.turn for item in reversed(replayed) if not item.turn.summariser)
    lineage = set(next(spoken, replayed[-1].turn).lineage())
    line = [item for item in replayed if item.turn in lineage]
    lengths = list(accumulate((item.length for item in line), max))
    sent = "\n".join(
        block.text for block in line[-1].call.request.snapshot.blocks() if block.role is Role.USER
    )
    sent = " ".join(sent.split()) if line[-1].dropped else ""
    return [
        LostSentence(text, weight, line[bisect_right(lengths, origin)].turn.ref, dropped=True)
        for text, weight, origin, typed in line[-1].dropped
        if (typed or weight) and text not in sent  # it may have been said again
    ]


class _TokenCounter:
    def __init__(self, analysis: Analysis) -> None:
        self._meter = analysis.meter
        self._counting = cache(lambda meter: Counting(meter, analysis.splitter))

    def __call__(self, calls: Iterable[tuple[Turn, Call]]) -> int:
        tallies = (self._counting(self._meter(turn)).request(call.request) for turn, call in calls)
        return sum(sum(tally.tokens.values()) for tally in tallies)


def unknown_windows(analysis: Analysis, threads: Sequence[Thread]) -> list[str]:
    """Return the models whose window is unknown. Raise if the user asked for a step that needs it."""
    policy = analysis.config.policy
    if not (policy.in_force().compact_at or policy.reset_at):
        return []
    turns = (turn for thread in threads for turn in thread.turns)
    models = sorted({turn.model or "an unnamed model" for turn in turns if analysis.window(turn) is None})
    if models and (policy.compact_at or policy.reset_at):
        raise UsageError(f"the window of {models[0]} is unknown, and the policy needs it", "Pass --window N.")
    return models


def _with_calls(trace: Trace, threads: Sequence[Thread], calls: Mapping[Turn, Call]) -> Trace:
    """Copy these threads with other calls in their turns. A turn that is given none is left out."""
    sessions: dict[Session, Session] = {}
    thread_copies: dict[Thread | None, Thread] = {}
    turns: dict[Turn | None, Turn] = {}
    for thread in (thread for thread in threads if any(turn in calls for turn in thread.turns)):
        session = sessions.setdefault(thread.session, replace(thread.session, threads=[]))
        clone = thread_copies[thread] = replace(thread, session=session, turns=[])
        session.threads.append(clone)
        for turn in thread.turns:
            if call := calls.get(turn):
                events = (turn.events - _RECORDED_EDITS) | call.events
                turns[turn] = replace(turn, call=call, thread=clone, events=events)
                clone.turns.append(turns[turn])
    for clone in thread_copies.values():
        clone.parent = thread_copies.get(clone.parent)
    for turn in turns.values():
        while turn.previous and turn.previous not in turns:
            turn.previous = turn.previous.previous
        for link in _LINKS:
            setattr(turn, link, turns.get(getattr(turn, link)))
    return replace(trace, sessions=list(sessions.values()))


def _withheld_calls(recorded: Call, rewritten: Call) -> int:
    offered, sent = ({tool.name for tool in call.request.snapshot.tools} for call in (recorded, rewritten))
    return sum(b.kind is Kind.TOOL_CALL and b.name in offered - sent for b in recorded.reply.blocks or ())
