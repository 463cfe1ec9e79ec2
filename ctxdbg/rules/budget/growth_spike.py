from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.model import Event, Finding, Part, Partition, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, diff_command, setting
from ctxdbg.rules.merging import Case, first_case, grouped, joined, spread, times_of
from ctxdbg.text.display import amount, quote
from ctxdbg.tools.runs import tool_of


class _Spike(NamedTuple):
    turn: Turn
    growth: int
    usual: int
    part: Part
    """The largest new part of the partition that grew most."""


@dataclass(frozen=True)
class GrowthSpike(Rule[Case]):
    """One turn adds far more than its thread usually does.

    The usual step is the median change from turn to turn, so a thread that always grows fast has no
    spike. The finding names the partition that grew most and its largest new block. There is one
    finding for each partition, at its first spike.

    Example: a thread grows by about 300 tokens a turn, and on turn 9 a pasted log adds 12,000.
    """

    id = "growth-spike"
    group = "budget"
    severity = Severity.WARNING
    fix = "Cap what one turn may add: store large text elsewhere, and pass an excerpt and a handle."

    tokens: int = setting(4_000, "a turn adds at least this many tokens")
    factor: float = setting(5.0, "and at least this many times the thread's usual step")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Case]:
        spikes: defaultdict[Partition, list[_Spike]] = defaultdict(list)
        for thread in session.threads:
            for spike in self._spikes(analysis, thread):
                spikes[spike.part.partition].append(spike)
        for found in spikes.values():
            yield self._report(analysis, found)

    def merge(self, hits: Sequence[Case]) -> Iterator[Finding]:
        for cases in grouped(hits):
            first, largest = first_case(cases), max(case.largest for case in cases)
            larger = [f"the largest spike adds {amount(largest, first.exact)}"] * (largest > first.shown)
            yield joined(first, cases, [*larger, *spread(cases)], times=times_of(cases))

    def _spikes(self, analysis: Analysis, thread: Thread) -> Iterator[_Spike]:
        growths = {
            turn: analysis.counted(turn).tokens - analysis.counted(turn.previous).tokens
            for turn in thread.turns
            if turn.previous and Event.RETRIED not in turn.events and _comparable(turn.previous, turn)
        }
        if len(growths) < 2:
            return
        usual = median_low(map(abs, growths.values()))
        for turn, growth in growths.items():
            if growth >= max(self.tokens, self.factor * usual) and (part := _culprit(analysis, turn)):
                yield _Spike(turn, growth, usual, part)

    def _report(self, analysis: Analysis, spikes: list[_Spike]) -> Case:
        turn, growth, usual, part = min(spikes, key=lambda spike: spike.turn.order)
        exact, tool = analysis.counted(turn).exact, tool_of(analysis, turn.thread, part)
        size = amount(analysis.tokens(part, turn), exact)
        evidence = [f"the largest new block has {size} tokens: {quote(part.text)}"]
        finding = self.finding(
            turn,
            f"the context grew by {amount(growth, exact)} tokens, most of all in {part.partition}"
            f"{f' ({tool})' if tool else ''}; its usual step is {amount(usual, exact)}",
            subject=part.partition,
            tool=tool,
            tokens=sum(spike.growth for spike in spikes),
            times=len(spikes),
            evidence=evidence,
            block=part.block,
            command=diff_command(turn),
        )
        return Case(finding, len(spikes), max(spike.growth for spike in spikes), exact, growth)


def _comparable(before: Turn, turn: Turn) -> bool:
    return before.model == turn.model and before.call.request.missing == turn.call.request.missing


def _culprit(analysis: Analysis, turn: Turn) -> Part | None:
    step = analysis.step(turn)
    grown: Counter[Partition] = Counter()
    for sign, parts in ((1, step.arrived), (-1, step.left)):
        for part in parts:
            grown[part.partition] += sign * analysis.tokens(part, turn)
    return max(step.arrived, key=lambda p: (grown[p.partition], analysis.tokens(p, turn)), default=None)
