"""`simulate --search`: the settings that no other beats."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from ctxdbg.config.policy import PolicySettings, Share
from ctxdbg.rewrite.policies.search import GridSearch, Trial
from ctxdbg.views.turns import TraceView, trace_view


class TrialView(NamedTuple):
    settings: dict[str, Any] | None
    """As the configuration spells them. None for the trace as it was recorded."""
    tokens: int
    peak: int
    cost: float
    unpriced: int
    lost: int


@dataclass(frozen=True)
class SearchView:
    trace: TraceView
    exact: bool
    tried: int
    recorded: TrialView
    unbeaten: list[TrialView]
    best: TrialView | None


def search_view(search: GridSearch) -> SearchView:
    return SearchView(
        trace=trace_view(search.trace),
        exact=search.exact,
        tried=search.tried,
        recorded=_trial(search.recorded),
        unbeaten=[_trial(trial) for trial in search.unbeaten],
        best=_trial(search.best) if search.best else None,
    )


def _trial(trial: Trial) -> TrialView:
    return TrialView(_spelled(trial.settings) if trial.settings else None, *trial[1:])


def _spelled(settings: PolicySettings) -> dict[str, Any]:
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    values["keep_fields"] = {tool: list(names) for tool, names in settings.keep_fields.items()} or None
    values["batch"] = settings.batch if settings.keep_turns else None
    return {
        name: str(value) if isinstance(value, Share) else value
        for name, value in values.items()
        if value is not None
    }
