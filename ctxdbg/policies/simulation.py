"""A trace before and after a policy, and what each step saved."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.counting import Counting
from ctxdbg.config.policy import PolicySettings
from ctxdbg.errors import UsageError
from ctxdbg.model import Call, Event, Kind, Session, Store, Thread, Trace, Turn
from ctxdbg.policies.measures import Measures, measure, unlogged_part
from ctxdbg.policies.replay import Replay, unreported

FULL_HISTORY = "full_history"
"""Not a setting: it undoes the application's own trimming, ahead of the steps that take its place."""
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


class Saving(NamedTuple):
    step: str
    setting: Any
    tokens: int
    """What it saves on top of the steps before it."""


@dataclass(frozen=True)
class Side:
    analysis: Analysis
    measures: Measures


@dataclass(frozen=True)
class Simulation:
    before: Side
    after: Side
    savings: list[Saving]
    unknown_windows: list[str]
    """The models for which no step could act on a share of the window."""
    withheld_calls: int
    """The recorded tool calls that the model could not have made, as the policy did not send their tool."""


def simulate(analysis: Analysis, threads: Sequence[Thread]) -> Simulation:
    turns = [turn for thread in threads for turn in thread.turns]
    unknown = _unknown_windows(analysis, turns)
    calls, savings = _replayed(analysis, threads)
    unlogged = {turn.order: unlogged_part(analysis, turn) for turn in turns}
    sides = []
    for side in ({turn: unreported(turn.call) for turn in turns}, calls):
        rebuilt = analysis.of(_with_calls(analysis.trace, threads, side))
        sides.append(Side(rebuilt, measure(rebuilt, unlogged)))
    withheld = sum(_withheld_calls(turn.call, calls[turn]) for turn in turns)
    return Simulation(sides[0], sides[1], savings, unknown, withheld)


def _replayed(analysis: Analysis, threads: Sequence[Thread]) -> tuple[dict[Turn, Call], list[Saving]]:
    """Turn the steps on one after the other. The last run is the policy."""
    settings = analysis.config.policy.in_force()
    steps = {name: getattr(settings, name) for name in STEPS if getattr(settings, name)}
    saved: Counter[str] = Counter()
    calls: dict[Turn, Call] = {}
    store, restored = Store(), False
    for thread in threads:
        replay, stage = Replay(analysis, thread, store), PolicySettings(batch=settings.batch, words_budget=settings.words_budget)
        restoring = settings.replaces_history and bool(replay.restored)
        restored |= restoring
        count = _Counter(analysis)
        run = {turn: unreported(turn.call) for turn in thread.turns}
        tokens = count(run.items())
        for name in [FULL_HISTORY] * restoring + list(steps):
            stage = replace(stage, **{name: steps[name]}) if name in steps else stage
            run = {one.turn: one.call for one in replay.calls(stage, restoring=restoring)}
            earlier, tokens = tokens, count(run.items())
            saved[name] += earlier - tokens
        calls |= run
    shown = ({FULL_HISTORY: True} if restored else {}) | steps
    return calls, [Saving(name, setting, saved[name]) for name, setting in shown.items()]


class _Counter:
    def __init__(self, analysis: Analysis) -> None:
        self._meter = analysis.meter
        self._counting = cache(lambda meter: Counting(meter, analysis.splitter))

    def __call__(self, calls: Iterable[tuple[Turn, Call]]) -> int:
        tallies = (self._counting(self._meter(turn)).request(call.request) for turn, call in calls)
        return sum(sum(tally.tokens.values()) for tally in tallies)


def _unknown_windows(analysis: Analysis, turns: list[Turn]) -> list[str]:
    """A step that the user named must run; one that is only recommended may be left out."""
    policy = analysis.config.policy
    if not (policy.in_force().compact_at or policy.reset_at):
        return []
    models = sorted({turn.model or "an unnamed model" for turn in turns if analysis.window(turn) is None})
    if models and (policy.compact_at or policy.reset_at):
        raise UsageError(f"the window of {models[0]} is unknown, and the policy needs it", "Pass --window N.")
    return models


def _with_calls(trace: Trace, threads: Sequence[Thread], calls: Mapping[Turn, Call]) -> Trace:
    """Copy these threads with other calls in their turns."""
    sessions: dict[Session, Session] = {}
    twins: dict[Thread | None, Thread] = {}
    turns: dict[Turn | None, Turn] = {}
    for thread in threads:
        session = sessions.setdefault(thread.session, replace(thread.session, threads=[]))
        twin = twins[thread] = replace(thread, session=session, turns=[])
        session.threads.append(twin)
        for turn in thread.turns:
            call, events = calls[turn], (turn.events - _RECORDED_EDITS) | calls[turn].events
            turns[turn] = replace(
                turn, call=call, thread=twin, previous=turns.get(turn.previous), events=events
            )
            twin.turns.append(turns[turn])
    for thread in threads:
        twins[thread].parent = twins.get(thread.parent)
    return replace(trace, sessions=list(sessions.values()))


def _withheld_calls(recorded: Call, rewritten: Call) -> int:
    offered, sent = ({tool.name for tool in call.request.snapshot.tools} for call in (recorded, rewritten))
    return sum(b.kind is Kind.TOOL_CALL and b.name in offered - sent for b in recorded.reply.blocks or ())
