from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from statistics import median_low
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.weights import Load
from ctxdbg.analysis.tools.runs import tool_of, tool_runs
from ctxdbg.model import (
    Event,
    Extent,
    Finding,
    Kind,
    Missing,
    Part,
    Partition,
    Role,
    Session,
    Severity,
    SourceKind,
    TextSource,
    Thread,
    Turn,
)
from ctxdbg.rules.base import Rule, diff_command, setting
from ctxdbg.rules.common import NO_KNOWN_FIX, SUBAGENT_REPORT_FIX, run_name
from ctxdbg.rules.grading import (
    Control,
    Waste,
    carrying,
    control_over,
    has_configured_thresholds,
    lasting_load,
    load_of,
    uses_agent,
)
from ctxdbg.rules.grouping import Grouping, grouped, largest_first
from ctxdbg.rules.supersession import is_superseded
from ctxdbg.support.text.display import amount, listed, plural, quote
from ctxdbg.support.text.regex import lazy_regex

_SUBAGENT_REPORT = lazy_regex(r"\s*<(?:task-notification|subagent_notification)>")
"""A sub-agent that ran in the background reports in a user message, under one of these tags."""
_USUAL_START, _LARGE_START = 50_000, 80_000
"""A coding agent's built-in prompt and tools are smaller than `_USUAL_START`."""


class _HiddenCause(NamedTuple):
    """What the log shows of tokens that it does not hold."""

    evidence: str
    fix: str
    control: Control


class _Spike(NamedTuple):
    turn: Turn
    growth: int
    usual: int | None
    """None for a session's start, which follows nothing."""
    part: Part | None
    """The largest new part of the partition that grew most. None where the log does not hold what came."""
    hidden_cause: _HiddenCause | None = None

    @property
    def partition(self) -> Partition:
        return self.part.partition if self.part else Partition.UNLOGGED


@dataclass(frozen=True)
class GrowthSpike(Rule[Finding]):
    """One turn adds far more to the context than the other turns do.

    The rule compares each turn's growth with the thread's median. It also reports growth that only the
    provider's usage shows, such as a PDF. One large tool result is left to `bloated-output`, and a coding
    agent's ordinary reading and writing is a note.

    Example: a thread grows by about 300 tokens a turn, and on turn 9 a pasted log adds 12,000.
    """

    id = "growth-spike"
    group = "budget"
    severity = Severity.WARNING
    fix = "Limit what one turn may add. Store large text elsewhere, and send an excerpt and a reference."
    revision = 2
    grouping = Grouping(largest_first)

    tokens: int = setting(4_000, "a spike adds at least this many tokens")
    factor: float = setting(5.0, "a spike adds at least this many times what a turn usually adds")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Waste]:
        spikes = [*_large_start(analysis, session.main)]
        spikes += (spike for thread in session.threads for spike in self._spikes(analysis, thread))
        for in_partition in grouped(spikes, lambda spike: spike.partition):
            yield self._report(analysis, in_partition)

    def _spikes(self, analysis: Analysis, thread: Thread) -> Iterator[_Spike]:
        growths = {
            turn: analysis.counted(turn).tokens - analysis.counted(turn.previous).tokens
            for turn in thread.turns
            if turn.previous and Event.RETRIED not in turn.events and _comparable(turn.previous, turn)
        }
        if len(growths) < 2:
            return
        usual = median_low(map(abs, growths.values()))
        least = max(self.tokens, self.factor * usual)
        for turn, growth in growths.items():
            part = _largest_new_part(analysis, turn) if growth >= least else None
            if part and not self._is_superseded(analysis, turn, part):
                yield _Spike(turn, growth, usual, part)
            if (unseen := _unlogged_growth(analysis, turn)) >= max(least, growth):
                yield _Spike(turn, unseen, usual, None, _hidden_cause(analysis, turn))

    def _is_superseded(self, analysis: Analysis, turn: Turn, part: Part) -> bool:
        runs = (run for run in tool_runs(analysis, turn.thread) if run.turn is turn and run.result == part)
        return any(is_superseded(analysis, self, run) for run in runs)

    def _report(self, analysis: Analysis, spikes: list[_Spike]) -> Waste:
        severities = [
            carrying(analysis, [_load(analysis, spike)], _control(spike)).severity() for spike in spikes
        ]
        severity = min(severities, key=lambda level: level.rank)
        if has_configured_thresholds(analysis.config, self.id):
            worst, severity = spikes, Severity.WARNING
        else:
            worst = [spike for spike, level in zip(spikes, severities, strict=True) if level is severity]
        top = max(worst, key=lambda spike: spike.growth)
        # Each spike was graded by itself, so their sum is only priced.
        stake = carrying(analysis, [_load(analysis, spike) for spike in worst], control=None)
        turn, part = top.turn, top.part
        exact = part is not None and analysis.counted(turn).exact
        message, evidence = _describe(analysis, top, exact)
        finding = self.finding(
            turn,
            message,
            severity=severity,
            subject=top.partition,
            tool=tool_of(analysis, turn.thread, part) if part else "",
            times=len(spikes),
            evidence=[*evidence, *stake.evidence()],
            block=part.block if part else None,
            command=diff_command(turn) if turn.previous else (),
            fix=_fix(top),
            extent=Extent(len(spikes), top.growth, exact),
        )
        return Waste(finding, stake)


def _comparable(before: Turn, turn: Turn) -> bool:
    return before.model == turn.model and before.call.request.missing == turn.call.request.missing


def _largest_new_part(analysis: Analysis, turn: Turn) -> Part | None:
    step = analysis.step(turn)
    grown: Counter[Partition] = Counter()
    for sign, parts in ((1, step.arrived), (-1, step.left)):
        for part in parts:
            grown[part.partition] += sign * analysis.tokens(part, turn)
    return max(step.arrived, key=lambda p: (grown[p.partition], analysis.tokens(p, turn)), default=None)


def _source_name(source: TextSource) -> str:
    if source.kind is SourceKind.FILE:
        return f"the file {quote(source.name)}"
    return f"the {source.title.removesuffix(source.name)}{quote(source.name) if source.name else ''}"


def _unlogged(analysis: Analysis, turn: Turn) -> int:
    return analysis.size(turn).partitions.get(Partition.UNLOGGED, 0)


def _unlogged_growth(analysis: Analysis, turn: Turn) -> int:
    """What the usage grew by, beyond all that the log shows."""
    before = turn.previous
    if before is None or None in (before.call.reply.usage.input, turn.call.reply.usage.input):
        return 0
    unseen = _unlogged(analysis, turn) - _unlogged(analysis, before)
    # The last reply may come back unlogged, as hidden reasoning or in a history that the server holds.
    return min(unseen, (analysis.growth(turn) or 0) - (before.call.reply.usage.output or 0))


def _hidden_cause(analysis: Analysis, turn: Turn) -> _HiddenCause | None:
    """Logs leave out what the provider's own tools return, and the size of a document or an image."""
    replies = (turn.previous or turn).call.reply.blocks or (), turn.call.reply.blocks or ()
    hosted = [block.name for block in chain(*replies) if block.kind is Kind.TOOL_CALL and block.server_side]
    if hosted:
        calls = f"{plural(len(hosted), 'call')} to the provider's own {listed(dict.fromkeys(hosted), 2)}"
        return _HiddenCause(
            f"these tokens came with {calls}",
            "Let a sub-agent run such searches and report back.",
            Control.NONE,
        )
    pages = "Pass only the pages or the text that is needed."
    runs = (run for run in tool_runs(analysis, turn.thread) if run.turn is turn and run.media)
    if run := max(runs, key=lambda run: len(run.media), default=None):
        return _HiddenCause(f"these tokens came with {run_name(run)}", pages, Control.STEERED)
    if any(part.block.kind is Kind.MEDIA for part in analysis.step(turn).added):
        return _HiddenCause("these tokens came with an attachment", pages, Control.STEERED)
    return None


def _large_start(analysis: Analysis, thread: Thread) -> Iterator[_Spike]:
    turn = next((turn for turn in thread.turns if turn.call.reply.usage.input), None)
    if turn and uses_agent(turn) and (tokens := _unlogged(analysis, turn)) >= _LARGE_START:
        yield _Spike(turn, tokens, None, None)


def _load(analysis: Analysis, spike: _Spike) -> Load:
    if spike.part is None:
        return lasting_load(analysis, spike.turn, spike.growth - _USUAL_START * (spike.usual is None))
    # An application can cap the whole step. An agent's user can only do without one block of it.
    return load_of(analysis, spike.turn, spike.part, None if uses_agent(spike.turn) else spike.growth)


def _control(spike: _Spike) -> Control:
    part = spike.part
    if part is None and spike.usual is not None:
        return control_over(spike.turn, spike.hidden_cause.control if spike.hidden_cause else Control.NONE)
    if part is None:
        return control_over(spike.turn, Control.STEERED)
    if part.block.role is Role.ASSISTANT or part.partition is Partition.SUMMARY:
        return control_over(spike.turn, Control.NONE)
    return control_over(spike.turn, Control.STEERED if part.injected else Control.NEEDED)


def _describe(analysis: Analysis, spike: _Spike, exact: bool) -> tuple[str, list[str]]:
    turn, part, growth = spike.turn, spike.part, amount(spike.growth, exact)
    if spike.usual is None:
        inherited = Missing.HISTORY in turn.call.request.missing
        hint = ["it continues an earlier conversation"] if inherited else []
        return f"the session starts with {growth} tokens that the log does not show", hint
    usual = f"a turn usually adds {amount(spike.usual, exact)} tokens"
    runs = [run for run in tool_runs(analysis, turn.thread) if run.turn is turn]
    if part is None:
        cause = [spike.hidden_cause.evidence] if spike.hidden_cause else []
        return f"the context grew by {growth} tokens that the log does not show", [*cause, usual]
    run = next((run for run in runs if run.result == part), None)
    block = run_name(run) if run else quote(part.text)
    largest = f"the largest new block has {amount(analysis.tokens(part, turn), exact)} tokens: {block}"
    return f"the context grew by {growth} tokens, mostly in the {part.partition} partition", [largest, usual]


def _fix(spike: _Spike) -> str:
    part = spike.part
    if spike.usual is None:
        return "Start a new task in a fresh session, and switch off MCP servers that it does not need."
    if part is None:
        return spike.hidden_cause.fix if spike.hidden_cause else NO_KNOWN_FIX
    if not uses_agent(spike.turn):
        return ""
    if _SUBAGENT_REPORT.match(part.text):
        return SUBAGENT_REPORT_FIX
    if part.source:
        return f"This text comes from {_source_name(part.source)}. Make it shorter."
    if part.injected:
        return "Shorten the hook, skill or attachment that added this."
    if part.typed:
        return "Save a long paste to a file and name it, so that the agent reads only what it needs."
    return "Let a sub-agent read when there are many files, or start a new session once this step is done."
