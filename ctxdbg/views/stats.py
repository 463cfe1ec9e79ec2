"""`stats`: a fleet's figures as a whole, over time and by group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from ctxdbg.analysis.cost.prices import total_cost
from ctxdbg.errors import UsageError, did_you_mean
from ctxdbg.model import Cost, NotRun, SessionRef, Severity, Skipped, TraceFile, TurnRef
from ctxdbg.pipeline.results import InputResults, SessionResult
from ctxdbg.pipeline.selection import DAY, GROUPINGS, NO_VALUE, key_reader
from ctxdbg.rules import all_rules
from ctxdbg.rules.coverage import CoverageTally
from ctxdbg.views.figures import Example, Figures, Shift, severity_key, shifts

if TYPE_CHECKING:  # `stats` does not show advice, so it should not wait for that import.
    from ctxdbg.views.advice import AdviceView

HOUR = 3_600
_PERIOD_HOURS = (1, 3, 6, 12, 24, 7 * 24, 28 * 24, 364 * 24)
_MOST_PERIODS = 16
_FIRST_MONDAY = 4 * 24
_MOST_COMPARED = 6
_MOST_SESSIONS = 10
_FEW_PROMPTS, _MOST_PROMPTS = 3, 2_000
_MOST_FIELDS = 200


class Group(NamedTuple):
    key: str
    figures: Figures


class Period(NamedTuple):
    start: float
    figures: Figures
    """The calls made in it, and the sessions that began in it with all their findings."""


class GroupChange(NamedTuple):
    old: str
    new: str
    shifts: list[Shift]


class PromptUse(Struct):
    """A system prompt with its tools, ignoring any times and ids in it."""

    fingerprint: str
    first: TurnRef
    time: float | None
    group: str
    sessions: int = 0


class WorstSession(NamedTuple):
    ref: SessionRef
    calls: int
    cost: Cost | None
    errors: int
    warnings: int
    worst: Example


class StatsView(Struct, frozen=True):
    files: list[TraceFile]
    skipped: list[Skipped]
    models: Counter[str]
    unpriced_models: list[str]
    whole: Figures
    trend: list[Period]
    """Consecutive periods. Empty if no call has a timestamp."""
    step: int
    """The length of a period, in seconds."""
    by: str
    groups: list[Group]
    """Days, or a few groups, are in order of time. Many groups are in order of cost."""
    changes: list[GroupChange]
    prompts: list[PromptUse]
    """In order of first use. If there are thousands, the rarest are left out."""
    worst_sessions: list[WorstSession]
    groups_of: dict[str, list[str]]
    """The keys of a session's groups, by its id. Of many sessions, only the examples are here."""
    not_run: Mapping[str, NotRun]
    silenced: int
    advice: "AdviceView | None" = None
    """Only the fleet's page has it."""


def new_prompts(view: StatsView, most: int | None) -> list[PromptUse]:
    """Return the most used prompts after the first, in order of time. Among many, one-offs are left out."""
    later = [
        prompt for prompt in view.prompts[1:] if prompt.sessions > 1 or len(view.prompts) <= _FEW_PROMPTS
    ]
    most_used = sorted(later, key=lambda prompt: -prompt.sessions)[:most]
    return sorted(most_used, key=lambda prompt: prompt.first.order)


def stats_view(fleet: InputResults, by: str | None = None) -> StatsView:
    tally = _Tally(by or DAY)
    for session in fleet.sessions:
        tally.add(session)
    whole = Figures()
    for figures in tally.hours.values():
        whole.add(figures)
    if by and by not in GROUPINGS and tally.groups.keys() == {NO_VALUE}:
        raise UsageError(f"no call has the field {by}", did_you_mean(by, {*GROUPINGS, *tally.fields}))
    groups = _in_order(tally.groups, by or DAY)
    step, trend = _trend({hour: figures for hour, figures in tally.hours.items() if hour is not None})
    examples = [session.worst for session in tally.worst] + [rule.worst for rule in whole.rules.values()]
    named = [*islice(tally.groups_of, _MOST_SESSIONS), *(example.session_id for example in examples)]
    return StatsView(
        files=fleet.files,
        skipped=fleet.skipped,
        models=tally.models,
        unpriced_models=sorted(tally.unpriced),
        whole=whole,
        trend=trend,
        step=step,
        by=by or "",
        groups=groups if by else [],
        changes=_changes(groups, by or DAY),
        prompts=sorted(tally.prompts.values(), key=lambda prompt: prompt.first.order),
        worst_sessions=tally.worst,
        groups_of={session: tally.groups_of[session] for session in named} if by else {},
        not_run=tally.coverage.not_run(all_rules()),
        silenced=tally.silenced,
    )


class _Tally:
    def __init__(self, by: str) -> None:
        self._by_day = by == DAY
        self._key_of = key_reader(by)
        self.hours: defaultdict[int | None, Figures] = defaultdict(Figures)
        self.groups: defaultdict[str, Figures] = defaultdict(Figures)
        self.models: Counter[str] = Counter()
        self.unpriced: set[str] = set()
        self.fields: set[str] = set()
        self.prompts: dict[str, PromptUse] = {}
        self.worst: list[WorstSession] = []
        self.groups_of: dict[str, list[str]] = {}
        self.coverage = CoverageTally()
        self.silenced = 0

    def add(self, session: SessionResult) -> None:
        self.coverage.add(session.coverage)
        self.silenced += session.silenced
        keys = {turn.ref.order: self._key_of(turn) for turn in session.turns}
        for turn in session.turns:
            self.hours[_hour(turn.time)].add_call(turn)
            self.groups[keys[turn.ref.order]].add_call(turn)
            self.models[turn.model] += 1
            if turn.cost is None:
                self.unpriced.add(turn.model)
        first = session.turns[0]
        self.hours[_hour(first.time)].add_session(session, session.findings)
        self.groups_of[session.ref.id] = list(dict.fromkeys(keys.values()))
        if self._by_day:
            self.groups[keys[first.ref.order]].add_session(session, session.findings)
        else:
            for key in set(keys.values()):
                in_group = [finding for finding in session.findings if keys[finding.turn.order] == key]
                self.groups[key].add_session(session, in_group)
        if len(self.fields) < _MOST_FIELDS:
            self.fields.update(name for name, _ in first.fields)
        self._add_prompts(session, keys)
        self._rank(session)

    def _add_prompts(self, session: SessionResult, keys: Mapping[int, str]) -> None:
        for name, turn in {turn.prompt: turn for turn in reversed(session.turns) if turn.prompt}.items():
            use = PromptUse(name, turn.ref, turn.time, keys[turn.ref.order])
            known = self.prompts.get(name, use)
            self.prompts[name] = min(known, use, key=lambda prompt: prompt.first.order)
            self.prompts[name].sessions = known.sessions + 1
        if len(self.prompts) > _MOST_PROMPTS:
            common = sorted(self.prompts.values(), key=lambda prompt: -prompt.sessions)[: _MOST_PROMPTS // 2]
            self.prompts = {prompt.fingerprint: prompt for prompt in common}

    def _rank(self, session: SessionResult) -> None:
        counts = Counter(finding.severity for finding in session.findings)
        errors, warnings = counts[Severity.ERROR], counts[Severity.WARNING]
        if errors or warnings:
            cost = total_cost(turn.cost for turn in session.turns)
            worst = Example(min(session.findings, key=severity_key), session.location)
            self.worst.append(WorstSession(session.ref, len(session.turns), cost, errors, warnings, worst))
            self.worst.sort(key=lambda s: (-s.errors, -s.warnings, -(s.cost.dollars if s.cost else 0)))
            del self.worst[_MOST_SESSIONS:]


def _hour(time: float | None) -> int | None:
    return None if time is None else int(time // HOUR)


def _trend(hours: Mapping[int, Figures]) -> tuple[int, list[Period]]:
    if not hours:
        return HOUR, []
    first, last = min(hours) - _FIRST_MONDAY, max(hours) - _FIRST_MONDAY
    step = next(
        (step for step in _PERIOD_HOURS if last // step - first // step < _MOST_PERIODS), _PERIOD_HOURS[-1]
    )
    periods = {number: Figures() for number in range(first // step, last // step + 1)}
    for hour, figures in hours.items():
        periods[(hour - _FIRST_MONDAY) // step].add(figures)
    starts = ((number * step + _FIRST_MONDAY) * HOUR for number in periods)
    return step * HOUR, list(map(Period, starts, periods.values()))[-_MOST_PERIODS:]


def _in_order(figures: Mapping[str, Figures], by: str) -> list[Group]:
    groups = [Group(*pair) for pair in figures.items()]
    if by == DAY or len(groups) <= _MOST_COMPARED:
        return sorted(groups, key=lambda group: (group.key == NO_VALUE, group.figures.first or 0, group.key))
    return sorted(
        groups, key=lambda g: (-(g.figures.cost.dollars if g.figures.cost else 0), -g.figures.input, g.key)
    )


def _changes(groups: list[Group], by: str) -> list[GroupChange]:
    """Compare each group with the one before it. If there are many, compare only the most expensive."""
    compared: Iterable[Group] = [group for group in groups if group.figures.sessions]
    if by != DAY:
        compared = _in_order(dict(groups[:_MOST_COMPARED]), by)
    pairs = pairwise(group for group in compared if by != DAY or group.key != NO_VALUE)
    changes = (GroupChange(old.key, new.key, list(shifts(old.figures, new.figures))) for old, new in pairs)
    return [change for change in changes if change.shifts]
