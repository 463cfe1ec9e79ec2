"""Tries a small grid of settings, and finds those that are worth a look."""

from collections.abc import Iterator, Sequence, Set
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from ctxdbg.analysis import Analysis
from ctxdbg.config.policy import PolicySettings, Share
from ctxdbg.model import Thread, Trace, replace
from ctxdbg.rewrite.policies.simulation import Side, Simulator, unknown_windows

_HISTORIES = ((10, 10), (10, 20), (10, 40), (4, 20), (4, 10), (4, 5), (2, 10), (2, 5), (2, 2))
"""The model calls to keep, and how many to replace at a time. Of settings that tie, the earlier wins."""
_CAPS = (2_000, 1_000)


class Trial(NamedTuple):
    settings: dict[str, Any] | None
    """The keys under `[policy]`, or None for the trace as it was recorded."""
    tokens: int
    peak: int
    cost: float
    unpriced: int
    lost: int
    """The number of lost sentences, plus the lost facts that are in none of them."""

    @property
    def price(self) -> float:
        """The cost, or the number of tokens if no call has a price."""
        return self.cost or self.tokens

    @property
    def scores(self) -> tuple[float, int, int]:
        return self.price, self.peak, self.lost


class GridSearch(Struct, frozen=True):
    trace: Trace
    """The threads that were searched."""
    exact: bool
    tried: int
    recorded: Trial
    unbeaten: list[Trial]
    """No other trial is as good in cost, peak and losses, and better in one. The cheapest is first."""
    best: Trial | None
    """The cheapest trial that loses no fact or sentence. It may be the unchanged recording."""


def search(analysis: Analysis, threads: Sequence[Thread], fixed: Set[str]) -> GridSearch:
    """Vary the recommended policy, with the configured steps on top. The `fixed` steps are not varied."""
    unknown_windows(analysis, threads)
    simulator = Simulator(analysis, threads)
    before = simulator.side(simulator.recorded)
    grid = list(_grid(replace(analysis.config.policy, recommended=True), fixed))
    sides: dict[object, tuple[Side, PolicySettings]] = {}
    for settings in grid:
        run = simulator.run(settings.in_force(), restoring=settings.in_force().replaces_history)
        if (sent := tuple(call.request.snapshot for call in run.calls.values())) not in sides:
            sides[sent] = simulator.side(run), settings
    recorded = _trial(before, None, _count_lost(before))
    trials = [recorded]
    for side, settings in sorted(sides.values(), key=lambda pair: _trial(pair[0], pair[1], lost=0).scores):
        # Counting losses is slow, and needless for a trial that would be beaten even if it had none.
        if not any(_is_as_good(trial, _trial(side, settings, lost=0)) for trial in trials):
            candidate = _trial(side, settings, _count_lost(side))
            if not any(_is_as_good(trial, candidate) for trial in trials):
                trials = [*(trial for trial in trials if not _is_as_good(candidate, trial)), candidate]
    trials.sort(key=lambda trial: trial.scores)
    best = next((trial for trial in trials if not trial.lost), None)
    return GridSearch(before.analysis.trace, before.measures.exact, len(grid), recorded, trials, best)


def _grid(base: PolicySettings, fixed: Set[str]) -> Iterator[PolicySettings]:
    """Also try compacting only by size, and leaving the history to the application."""
    histories: list[dict[str, Any]] = [{"keep_turns": keep, "batch": batch} for keep, batch in _HISTORIES]
    if "keep_turns" not in fixed:
        histories += [{"keep_turns": 0}, {"keep_turns": 0, "compact_at": base.compact_at or Share(0)}]
    seen = []
    for cap in _CAPS:
        for history in histories:
            varied: dict[str, Any] = {
                name: value for name, value in (history | {"cap_results": cap}).items() if name not in fixed
            }
            if (settings := replace(base, **varied)) not in seen:
                seen.append(settings)
                yield settings


def _trial(side: Side, settings: PolicySettings | None, lost: int) -> Trial:
    measures, keys = side.measures, _as_configuration(settings) if settings else None
    return Trial(keys, measures.tokens, measures.peak, measures.cost, measures.unpriced, lost)


def _count_lost(side: Side) -> int:
    sentences = {sentence.text for sentence in side.lost_words}
    return len(sentences) + sum(fact.quotation not in sentences for fact in side.lost_facts)


def _as_configuration(settings: PolicySettings) -> dict[str, Any]:
    values = asdict(settings)
    values["keep_fields"] = {tool: list(names) for tool, names in settings.keep_fields.items()} or None
    values["batch"] = settings.batch if settings.keep_turns else None
    return {
        name: str(value) if isinstance(value, Share) else value
        for name, value in values.items()
        if value is not None
    }


def _is_as_good(ours: Trial, theirs: Trial) -> bool:
    return all(our <= their for our, their in zip(ours.scores, theirs.scores, strict=True))
