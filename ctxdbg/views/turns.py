"""A trace and a turn, as every view names them."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.model import Api, Event, Missing, Size, Skipped, Trace, TraceFile, Turn, TurnRef, Window


@dataclass(frozen=True)
class TraceView:
    files: list[TraceFile]
    sessions: int
    threads: int
    models: Counter[str]
    """The calls to each. A call that names no model counts under the empty name."""
    skipped: list[Skipped]
    late_start: int | None = None
    """The number of its first turn, where the trace is an excerpt of one thread."""

    @classmethod
    def of(
        cls,
        files: list[TraceFile],
        skipped: list[Skipped],
        sessions: int,
        models: Counter[str],
        first_turn_numbers: list[int],
    ) -> Self:
        """`first_turn_numbers` has one entry for each thread."""
        first, *others = first_turn_numbers
        late_start = first if first > 1 and not others else None
        return cls(files, sessions, len(first_turn_numbers), models, skipped, late_start)

    @property
    def calls(self) -> int:
        return self.models.total()


@dataclass(frozen=True, slots=True)
class TurnView:
    ref: TurnRef
    model: str
    api: Api
    step: str
    """The application's label for it, such as a graph's node."""
    size: Size
    window: Window | None
    fingerprint: str
    events: list[Event]
    missing: Missing
    continues: int | None
    """The number of the turn before it."""
    growth: int | None
    exact_growth: bool
    exact_count: bool
    """`size.counted` is counted as the provider counts."""
    exact_blocks: bool
    """So are its blocks."""

    @property
    def number(self) -> int:
        return self.ref.number


def trace_view(trace: Trace) -> TraceView:
    models = Counter(turn.model for turn in trace.turns())
    first_turn_numbers = [thread.turns[0].number for thread in trace.threads()]
    return TraceView.of(trace.files, trace.skipped, len(trace.sessions), models, first_turn_numbers)


@memoized
def turn_view(analysis: Analysis, turn: Turn) -> TurnView:
    size, previous, request = analysis.size(turn), turn.previous, turn.call.request
    return TurnView(
        ref=turn.ref,
        model=turn.model,
        api=request.api,
        step=turn.call.labels.step,
        size=size,
        window=analysis.window(turn),
        fingerprint=analysis.fingerprint(turn),
        events=analysis.events(turn),
        missing=request.missing,
        continues=previous.number if previous else None,
        growth=analysis.growth(turn),
        exact_growth=size.exact and previous is not None and analysis.size(previous).exact,
        exact_count=analysis.counted(turn).exact,
        exact_blocks=analysis.meter(turn).exact,
    )
