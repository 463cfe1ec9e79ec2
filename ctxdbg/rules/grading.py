"""Decides how severe a finding about size or waste is.

A rule's thresholds say what it finds. The rule yields that as `Waste`, and the engine grades it by three
things: its share of the session's input cost, its share of the window, and what the reader can do about it.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from math import inf
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.prices import break_cost, total_cost
from ctxdbg.analysis.cost.weights import Load, cost_share, load_cost, miss_weight, place_of, session_weight
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.analysis.tools.runs import ToolRun
from ctxdbg.config import Config
from ctxdbg.model import Cost, Event, Finding, Part, Severity, Turn
from ctxdbg.rules.targets import is_mcp
from ctxdbg.support.text.call_names import file_of, target_of

_CROWDING = 0.25
"""One block that takes this share of the window matters whatever it costs."""
_ORDINARY_TOOL = re.compile(
    r"read|grep|search_file|task|agent|plan|write_?file|edit|patch|skill", re.IGNORECASE
)
_ORDINARY_COMMAND = re.compile(
    r"(?:cat|nl|sed|head|tail|rg|grep|Get-Content|git\b.*? (?:diff|show)|gh pr diff)\b"
)


class _Bar(NamedTuple):
    """A stake is real once it passes the first three, or `sure_tokens` in one block alone."""

    share: float
    largest: float = 0
    tokens: float = 0
    sure_tokens: float = inf


class Control(Enum):
    """What the reader can do about a cause. The less that is, the more has to be at stake."""

    OWN = _Bar(0.02, sure_tokens=4_000)
    """It comes from their application, which will do the same in every session."""
    WASTED = _Bar(0.05, sure_tokens=4_000)
    """A model fetched what is of no use to it: a copy, or noise."""
    STEERED = _Bar(0.01, largest=4_000, tokens=20_000)
    """A coding agent's user can narrow it: a command, a hook, an MCP server."""
    NEEDED = _Bar(0.03, largest=10_000, tokens=150_000)
    """It is a coding agent's ordinary work, such as reading a file."""
    NONE = _Bar(inf)
    """It is how the coding agent is built, or it is in a sub-agent, which is there to absorb it."""


@dataclass(frozen=True)
class Stake:
    largest: int
    """The tokens of the largest block."""
    tokens: int
    """Over all turns."""
    share: float
    """Of the session's input cost."""
    pressure: float
    """The largest block's share of the window; 0 where that is unknown."""
    price: Callable[[], Cost | None]
    control: Control | None
    """None for a fault that matters at any size."""

    def severity(self, found: Severity = Severity.WARNING) -> Severity:
        """Grade the severity that a rule found by size. Only an application's own waste can fail a build."""
        if self.control is None:
            return found
        bar = self.control.value
        costly = self.share >= bar.share and self.largest >= bar.largest and self.tokens >= bar.tokens
        matters = costly or self.largest >= bar.sure_tokens or self.pressure >= _CROWDING
        if found is Severity.NOTE or self.control is Control.NONE or not matters:
            return Severity.NOTE
        return found if self.control is Control.OWN else Severity.WARNING

    def evidence(self, what: str = "that is") -> list[str]:
        return [f"{what} ~{self.share:.0%} of the session's input cost"] if self.share >= 0.01 else []


class Waste(NamedTuple):
    """A finding that the engine has yet to grade and price."""

    finding: Finding
    stake: Stake


def graded(waste: Waste, config: Config) -> Finding:
    """A threshold that the user has configured is obeyed as it is."""
    finding, stake = waste
    obeyed = has_configured_thresholds(config, finding.rule)
    severity = finding.severity if obeyed else stake.severity(finding.severity)
    # Skip pricing for notes: loading prices is slow.
    cost = None if severity is Severity.NOTE else stake.price()
    return replace(finding, severity=severity, tokens=finding.tokens or stake.tokens, cost=cost)


def carrying(analysis: Analysis, loads: Sequence[Load], control: Control | None) -> Stake:
    """The stake in holding these loads, all of one session, in the context."""
    top = max(loads, key=lambda load: load.tokens)
    window = analysis.window(top.turn)
    return Stake(
        largest=top.tokens,
        tokens=sum(load.tokens * load.turns for load in loads),
        share=cost_share(analysis, top.turn.session, loads),
        pressure=top.tokens / window.effective if window else 0,
        price=lambda: load_cost(analysis, loads),
        control=control,
    )


def missing_cache(analysis: Analysis, lost: Mapping[Turn, int], control: Control) -> Stake:
    """The stake in the tokens that missed the cache on some turns of one session."""
    whole = session_weight(analysis, next(iter(lost)).session)
    return Stake(
        largest=max(lost.values()),
        tokens=sum(lost.values()),
        share=min(sum(miss_weight(turn, tokens) for turn, tokens in lost.items()) / (whole or 1), 1),
        pressure=0,
        price=lambda: total_cost(break_cost(analysis, turn) for turn in lost),
        control=control,
    )


def load_of(analysis: Analysis, turn: Turn, part: Part, tokens: int | None = None) -> Load:
    """A part that arrived on this turn, or so many tokens of it, for as long as it then stayed."""
    lifetime, start = lifetime_of(analysis, turn.thread, part), place_of(turn)
    spans = [range(max(span.start, start), span.stop) for span in lifetime.spans if span.stop > start]
    return Load(turn, lifetime.tokens if tokens is None else tokens, spans)


def lasting_load(analysis: Analysis, turn: Turn, tokens: int) -> Load:
    """Tokens that are no part of their own are taken to stay until the context next loses something."""
    turns, start = turn.thread.turns, place_of(turn)
    losses = {Event.COMPACTED, Event.RESTARTED, Event.SHRANK}
    ends = (at for at in range(start + 1, len(turns)) if losses.intersection(analysis.events(turns[at])))
    return Load(turn, tokens, [range(start, next(ends, len(turns)))])


def resent_load(turn: Turn, tokens: int) -> Load:
    """Tokens that this one request held, as earlier ones did."""
    place = place_of(turn)
    return Load(turn, tokens, [range(place, place + 1)], fresh=False)


def uses_agent(turn: Turn) -> bool:
    """The reader uses a coding agent, and cannot change its code. Otherwise they write the application."""
    return turn.call.request.client is not None


def control_over(turn: Turn, in_agent: Control) -> Control:
    """Return the reader's control over something on this turn, given what it is in a coding agent."""
    if not uses_agent(turn):
        return Control.OWN
    return in_agent if turn.thread is turn.session.main else Control.NONE


def control_over_result(run: ToolRun) -> Control:
    return control_over(run.turn, Control.NEEDED if _is_ordinary(run) else Control.STEERED)


def _is_ordinary(run: ToolRun) -> bool:
    if is_mcp(run.tool):
        return False
    reads = run.call and (file_of(run.call) or _ORDINARY_COMMAND.match(target_of(run.call)))
    return bool(reads or _ORDINARY_TOOL.search(run.tool))


def has_configured_thresholds(config: Config, rule_id: str, among: Collection[str] | None = None) -> bool:
    """Say whether the user has set any of a rule's thresholds, or any of those that are named."""
    names = {key.replace("-", "_") for key in config.rules.get(rule_id, {})} - {"severity"}
    return bool(names if among is None else names.intersection(among))
