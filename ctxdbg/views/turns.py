"""The summaries of a trace, of a turn and of several calls, which all views share."""

from collections import Counter
from typing import Self

from msgspec import Struct

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.model import Api, Cost, Event, Missing, Size, Skipped, Trace, TraceFile, Turn, TurnRef, Window


class TraceView(Struct, frozen=True):
    files: list[TraceFile]
    sessions: int
    threads: int
    models: Counter[str]
    """The number of calls to each model. Calls without a model are under the empty name."""
    skipped: list[Skipped]
    late_start: int | None = None
    """The number of the first turn, if the trace is one thread that does not start at turn 1."""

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


class TurnView(Struct, frozen=True):
    ref: TurnRef
    model: str
    api: Api
    step: str
    """The application's label for the call, such as a graph's node."""
    size: Size
    window: Window | None
    fingerprint: str
    events: list[Event]
    missing: Missing
    continues: int | None
    """The number of the turn that it continues."""
    growth: int | None
    exact_growth: bool
    exact_count: bool
    """True if `size.counted` is exact, and not an estimate."""
    exact_blocks: bool
    """True if the counts of its blocks are exact."""

    @property
    def number(self) -> int:
        return self.ref.number


class CallTotals(Struct):
    """The tokens and the cost of some calls."""

    calls: int = 0
    input: int = 0
    exact_input: bool = True
    output: int = 0
    exact_output: bool = True
    cached: int | None = None
    """None if no provider reported cache use."""
    cost: Cost | None = None
    """The cost of the calls that have a price. None if none has."""
    unpriced: int = 0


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
