"""The results that all rules and views share."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from ctxdbg.analysis.alignment import Aligner
from ctxdbg.analysis.counting import Counting, part_tokens
from ctxdbg.analysis.fingerprints import Fingerprinter
from ctxdbg.analysis.parts import Splitter
from ctxdbg.analysis.references import References, references_between_groups, references_within_groups
from ctxdbg.analysis.sizes import Counted, is_partial, partial_sizes, whole_size
from ctxdbg.analysis.steps import Step, describe
from ctxdbg.analysis.windows import Windows, WindowSamples, window_samples
from ctxdbg.config import Config
from ctxdbg.model import Block, Event, Part, Size, Snapshot, Thread, Trace, Turn, Window
from ctxdbg.tokens.meter import Meter, Meters

P = ParamSpec("P")
R = TypeVar("R")
_NOT_CACHED: Any = object()


def memoized(compute: "Callable[Concatenate[Analysis, P], R]") -> "Callable[Concatenate[Analysis, P], R]":
    """Cache a function's results in the `Analysis` that is its first argument."""

    @wraps(compute)
    def cached(analysis: "Analysis", /, *args: P.args, **kwargs: P.kwargs) -> R:
        results = analysis.results[compute]
        key = (*args, *kwargs.items()) if kwargs else args
        result: R = results.get(key, _NOT_CACHED)
        if result is _NOT_CACHED:
            result = results[key] = compute(analysis, *args, **kwargs)
        return result

    @wraps(compute)
    def cached_by_turn(analysis: "Analysis", /, turn: Turn) -> Any:
        results = analysis.results[compute]
        if (result := results.get(turn, _NOT_CACHED)) is _NOT_CACHED:
            result = results[turn] = compute(analysis, turn)  # type: ignore[call-arg, arg-type]
        return result

    # Most calls pass only a turn, and a wrapper without `*args` is about twice as fast.
    code = compute.__code__
    takes_only_a_turn = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount] == ("turn",)
    return cached_by_turn if takes_only_a_turn else cached  # type: ignore[return-value]


class OtherSessions(NamedTuple):
    """What a batch of sessions needs to know about the rest of its fleet."""

    window_samples: WindowSamples
    references: Mapping[int, References]
    """The keys are the `order` of the batch's leading calls. See `references.leading_calls`."""
    reference_turns: Sequence[Turn]
    """The turns that `references` points to and that are not in the batch."""


class Analysis:
    """A trace and a configuration, with the results computed from them so far.

    Nothing is computed until it is needed. All caches belong to this object and are freed with it. Pass
    `meters` to share the token counts of another analysis, and `others` if the trace is one batch of a fleet.
    """

    def __init__(
        self,
        trace: Trace,
        config: Config | None = None,
        meters: Meters | None = None,
        others: OtherSessions | None = None,
    ) -> None:
        self.trace = trace
        self._others = others
        self.config = config or Config()
        self.meters = meters or Meters(self.config.encoding)
        self.splitter = Splitter(self.config.partitions)
        self.fingerprints = Fingerprinter()
        self.results: defaultdict[Hashable, dict[Hashable, Any]] = defaultdict(dict)
        self._align = cache(Aligner(self.splitter, self.fingerprints).changes)
        self._countings: dict[Meter, Counting] = {}

    def of(self, trace: Trace) -> "Analysis":
        """Analyse another trace with mostly the same texts, and reuse the token counts."""
        return Analysis(trace, self.config, self.meters)

    def after_growth(self, trace: Trace) -> "Analysis":
        """Analyse a later reading of the same `Store`. Results that depend only on texts are reused."""
        later = self.of(trace)
        later.splitter, later.fingerprints = self.splitter, self.fingerprints
        later._align, later._countings = self._align, self._countings
        return later

    def count_everything(self) -> None:
        """Count all blocks in large batches. This is faster if every turn will be needed."""
        blocks: defaultdict[Meter, list[Block]] = defaultdict(list)
        for turn in self.trace.turns():
            blocks[self.meter(turn)] += (part.block for part in self.step(turn).arrived)
        for meter, batch in blocks.items():
            meter.prepare(batch)

    def parts(self, block: Block) -> tuple[Part, ...]:
        return self.splitter.parts(block)

    @memoized
    def meter(self, turn: Turn) -> Meter:
        is_rough = self._is_sized_by_usage(turn.thread)
        return self.meters.of(turn.model, turn.call.request.api, turn.call.url, rough=is_rough)

    def tokens(self, part: Part, turn: Turn) -> int:
        """Count a part for this turn's model. The count is exact only if `meter(turn).exact` is true."""
        return part_tokens(part, self.meter(turn))

    @memoized
    def counted(self, turn: Turn) -> Counted:
        return self._counted_with(self.meter(turn), turn)

    def counted_with_vocabulary(self, turn: Turn) -> Counted:
        """Count with the real vocabulary, even if `meter` is a rough one. Use it for stored figures."""
        return self._counted_with(self.meters.of(turn.model, turn.call.request.api, turn.call.url), turn)

    def _counted_with(self, meter: Meter, turn: Turn) -> Counted:
        tally = self._counting(meter).request(turn.call.request)
        return Counted(dict(tally.tokens), meter.exact and not tally.opaque)

    @memoized
    def size(self, turn: Turn) -> Size:
        if is_partial(turn):
            return self._partial_sizes(turn.thread)[turn]
        return whole_size(turn, self.counted(turn))

    def peak(self, thread: Thread) -> Turn:
        return max(thread.turns, key=lambda turn: self.size(turn).total)

    def growth(self, turn: Turn) -> int | None:
        return self.size(turn).total - self.size(turn.previous).total if turn.previous else None

    def window(self, turn: Turn) -> Window | None:
        """Return the turn's context window, or None if it is unknown."""
        return self._windows.of(turn)

    def references(self, turn: Turn) -> References:
        """Return the earlier calls whose cached prompt a thread's first turn could have reused."""
        return self._references.get(turn.order, References())

    def reference_turns(self, references: References) -> list[Turn]:
        return [self._turns_by_order[order] for order in references.orders if order in self._turns_by_order]

    @memoized
    def fingerprint(self, turn: Turn) -> str:
        return self.fingerprints.snapshot(turn.snapshot)

    @memoized
    def step(self, turn: Turn) -> Step:
        """Return what changed since the turn that this one continues. Only the changes are visited."""
        return self.diff(turn.previous, turn)

    def diff(self, before: Turn | None, after: Turn) -> Step:
        changes = self._align(before.snapshot if before else Snapshot(), after.snapshot)
        return describe(before, after, changes, self.splitter)

    def sum_over_parts(self, thread: Thread, weigh: Callable[[Part, Turn], int]) -> dict[Turn | None, int]:
        """For each turn, sum `weigh` over its parts. Only the parts that changed are visited."""
        sums: dict[Turn | None, int] = {None: 0}
        for turn in thread.turns:
            step = self.step(turn)
            added, removed = (sum(weigh(part, turn) for part in parts) for parts in (step.arrived, step.left))
            sums[turn] = sums[turn.previous] + added - removed
        return sums

    def events(self, turn: Turn) -> list[Event]:
        """Return all events of a turn, in the order in which reports list them."""
        events = self.step(turn).events
        if self.size(turn).shrank:
            events |= {Event.SHRANK}
        return [event for event in Event if event in events] if events else []

    @memoized
    def _is_sized_by_usage(self, thread: Thread) -> bool:
        """True for an agent's log with usage. Our counts then only divide up the provider's totals."""
        usages = (turn.call.reply.usage for turn in thread.turns)
        return thread.turns[0].call.request.rebuilt and any(usage.input or usage.output for usage in usages)

    def _counting(self, meter: Meter) -> Counting:
        if meter not in self._countings:
            self._countings[meter] = Counting(meter, self.splitter)
        return self._countings[meter]

    @memoized
    def _partial_sizes(self, thread: Thread) -> dict[Turn, Size]:
        return partial_sizes(thread, self.counted)

    @cached_property
    def _windows(self) -> Windows:
        calls = (turn.call for turn in self.trace.turns())
        return Windows(self._others.window_samples if self._others else window_samples(calls), self.config)

    @cached_property
    def _references(self) -> dict[int, References]:
        between = self._others.references if self._others else references_between_groups(self.trace)
        return {**references_within_groups(self.trace), **between}

    @cached_property
    def _turns_by_order(self) -> dict[int, Turn]:
        outside = self._others.reference_turns if self._others else ()
        return {turn.order: turn for turn in (*outside, *self.trace.turns())}
