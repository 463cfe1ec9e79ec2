"""A thread's turns, with the prompts and the jumps in size that help a reader to recognise them."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.analysis.origins.threads import origins_in
from ctxdbg.analysis.tools.runs import tool_runs
from ctxdbg.model import Event, Finding, Part, Partition, Severity, Thread, ThreadRef, Turn
from ctxdbg.support.text.call_names import call_name
from ctxdbg.views.turns import TurnView, turn_view

_EVENT_WEIGHTS = {Event.COMPACTED: 8, Event.RESTARTED: 8, Event.SHRANK: 8, Event.FAILED: 6, Event.BRANCHED: 5}
_FINDING_WEIGHTS = {Severity.ERROR: 9, Severity.WARNING: 4, Severity.NOTE: 0}
_ALWAYS = 100
_JUMP_SHARE, _JUMP_TOKENS = 0.08, 1_000
"""A turn jumps if it adds this much of the thread's peak."""


class TimelineView(Struct, frozen=True):
    thread: ThreadRef
    task: str
    """What a sub-agent or a side call is for."""
    turns: list[TurnView]
    peak: TurnView
    prompts: dict[int, str]
    """By turn number: what the user had just typed."""
    jumps: dict[int, str]
    """By turn number: the name of what made the context jump."""
    ranking: list[int]
    """The turns' numbers, the most notable first. It is used when not all turns fit."""


def timeline_view(analysis: Analysis, thread: Thread, findings: Iterable[Finding] = ()) -> TimelineView:
    peak = analysis.peak(thread)
    prompts = {turn: prompt for turn in thread.turns if (prompt := _prompt_start(analysis, turn))}
    least = max(_JUMP_TOKENS, _JUMP_SHARE * analysis.size(peak).total)
    names = {run.result: run.call for run in tool_runs(analysis, thread)}
    jumps = {}
    for turn in thread.turns:
        if (analysis.growth(turn) or 0) >= least:
            part = _cause_of_jump(analysis, turn)
            call = names.get(part) if part else None
            jumps[turn.number] = call_name(call) if call else (part.partition if part else Partition.UNLOGGED)
    weights = _weights(analysis, thread, findings, prompts)
    return TimelineView(
        thread.ref,
        task_of(thread),
        [turn_view(analysis, turn) for turn in thread.turns],
        turn_view(analysis, peak),
        {turn.number: prompt for turn, prompt in prompts.items()},
        jumps,
        [turn.number for turn in sorted(weights, key=weights.__getitem__, reverse=True)],
    )


def task_of(thread: Thread) -> str:
    first = thread.turns[0]
    if first.compaction and thread.side:
        return f"summary for turn {first.compaction.number}"
    return first.call.labels.task


def prompt_of(analysis: Analysis, turn: Turn) -> Part | None:
    """Return the user's newest message, if it is new on this turn."""
    origins = origins_in(analysis, turn.thread)
    added = () if turn.summariser else reversed(analysis.step(turn).added)
    return next((part for part in added if part.typed and origins.user_text(part)), None)


def _prompt_start(analysis: Analysis, turn: Turn) -> str:
    prompt = prompt_of(analysis, turn)
    text = origins_in(analysis, turn.thread).user_text(prompt) if prompt else ""
    return " ".join(typed_sentences(text[:2_000])[:3])


def _cause_of_jump(analysis: Analysis, turn: Turn) -> Part | None:
    """The largest new part, unless the log explains less than half of the growth."""
    sizes = {part: analysis.tokens(part, turn) for part in analysis.step(turn).arrived}
    if 2 * sum(sizes.values()) < (analysis.growth(turn) or 0):
        return None
    return max(sizes, key=sizes.__getitem__)


def _weights(
    analysis: Analysis, thread: Thread, findings: Iterable[Finding], prompts: dict[Turn, str]
) -> dict[Turn, float]:
    """Favour the ends, the peak, events, jumps, and the prompts that led to the most work."""
    turns, top = thread.turns, analysis.peak(thread)
    weights = dict.fromkeys(turns, 0.0)
    met: Counter[Event] = Counter()
    asked = None
    for turn in turns:
        events = analysis.events(turn)
        # An event that recurs, as under a sliding window, counts less each time.
        weights[turn] += max((_EVENT_WEIGHTS.get(e, 7) / (1 + met[e] / 2) for e in events), default=0)
        met.update(events)
        weights[turn] += 25 * max(analysis.growth(turn) or 0, 0) / (analysis.size(top).total or 1)
        if turn in prompts:
            asked = turn
            weights[turn] += min(len(prompts[turn]) / 20, 1.5)  # A short reply such as "yes" is not notable.
        if asked:
            weights[asked] += 12 / len(turns)
    by_order = {turn.order: turn for turn in turns}
    for finding in findings:
        if finding.turn.order in by_order:
            weights[by_order[finding.turn.order]] += _FINDING_WEIGHTS[finding.severity]
    for turn in turns[:: max(1, len(turns) // 4)]:  # a few even samples show how a quiet thread grows
        weights[turn] += 1
    return weights | dict.fromkeys((turns[0], top, turns[-1]), _ALWAYS)
