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
    """As the configuration spells them. None for the trace as it was recorded."""
    tokens: int
    peak: int
    cost: float
    unpriced: int
    lost: int
    """The user's sentences, and the facts that are not among those."""

    @property
    def price(self) -> float:
        """Where no call has a price, tokens stand in for it."""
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
    """The cheapest that loses nothing, which may be the recording."""


def search(analysis: Analysis, threads: Sequence[Thread], fixed: Set[str]) -> GridSearch:
    """Vary the recommended policy, with the configured steps on top. The `fixed` steps are not varied."""
    unknown_windows(analysis, threads)
    simulator = Simulator(analysis, threads)
    before = simulator.side(simulator.recorded)
    trials = [_trial(before)]
    known: dict[object, Trial] = {}
    for settings in _grid(replace(analysis.config.policy, recommended=True), fixed):
        run = simulator.run(settings.in_force(), restoring=settings.in_force().replaces_history)
        sent = tuple(call.request.snapshot for call in run.calls.values())
        if sent not in known:
            known[sent] = _trial(simulator.side(run))
        trials.append(known[sent]._replace(settings=_spelled(settings)))
    distinct = list({trial.scores: trial for trial in reversed(trials)}.values())
    unbeaten = [trial for trial in distinct if not any(_beats(other, trial) for other in distinct)]
    unbeaten.sort(key=lambda trial: trial.scores)
    best = next((trial for trial in unbeaten if not trial.lost), None)
    return GridSearch(
        before.analysis.trace, before.measures.exact, len(trials) - 1, trials[0], unbeaten, best
    )


def _grid(base: PolicySettings, fixed: Set[str]) -> Iterator[PolicySettings]:
    """Beside the grid proper: compacting only by size, and leaving the history to the application."""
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


def _trial(side: Side) -> Trial:
    measures, sentences = side.measures, {sentence.text for sentence in side.lost_words}
    others = sum(fact.quotation not in sentences for fact in side.lost_facts)
    return Trial(
        None, measures.tokens, measures.peak, measures.cost, measures.unpriced, len(sentences) + others
    )


def _spelled(settings: PolicySettings) -> dict[str, Any]:
    values = asdict(settings)
    values["keep_fields"] = {tool: list(names) for tool, names in settings.keep_fields.items()} or None
    values["batch"] = settings.batch if settings.keep_turns else None
    return {
        name: str(value) if isinstance(value, Share) else value
        for name, value in values.items()
        if value is not None
    }


def _beats(ours: Trial, theirs: Trial) -> bool:
    pairs = zip(ours.scores, theirs.scores, strict=True)
    return ours.scores != theirs.scores and all(our <= their for our, their in pairs)
