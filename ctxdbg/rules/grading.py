"""Decides how severe a finding about size or waste is.

A rule's thresholds say what it finds. The rule yields that as `Waste`, and the engine grades it by three
things: its share of the session's input cost, its share of the window, and what the reader can do about it.
"""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from math import inf
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.cost.prices import total_cost
from ctxdbg.analysis.cost.weights import (
    Load,
    load_cost,
    load_dollars,
    miss_cost,
    miss_dollars,
    place_of,
    session_input_dollars,
)
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.analysis.tools.runs import ToolRun, tool_runs
from ctxdbg.config import Config
from ctxdbg.model import Cost, Event, Finding, Part, Partition, Severity, Thread, Turn, replace
from ctxdbg.rules.targets import is_mcp
from ctxdbg.support.text.call_names import file_of, target_of
from ctxdbg.support.text.regex import lazy_regex

REAL_MONEY = 0.5
"""US dollars. A coding agent's user would not change anything to save less than this once."""
_LARGE_WINDOW_SHARE = 0.25
"""One block that takes this share of the window matters whatever it costs."""
_ORDINARY_COMMAND = lazy_regex(
    r"(?:cat|nl|sed|head|tail|rg|grep|Get-Content|git\b.*? (?:diff|show)|gh pr diff)\b"
)


class _Thresholds(NamedTuple):
    """Waste matters if it reaches `share`, `largest` and `tokens`, or if one block has `sure_tokens`."""

    share: float
    largest: float = 0
    tokens: float = 0
    sure_tokens: float = inf
    agent_dollars: float = 0
    """In a coding agent's log, the session is over. Waste there must also have cost this much."""


class Control(Enum):
    """What the reader can do about a cause. The less they can do, the more it must cost to warn."""

    OWN = _Thresholds(0.02, sure_tokens=4_000)
    """It comes from their application, which will do the same in every session."""
    WASTED = _Thresholds(0.05, sure_tokens=4_000, agent_dollars=2 * REAL_MONEY)
    """The model fetched something useless: a copy, or noise."""
    STEERED = _Thresholds(0.01, largest=4_000, tokens=20_000, agent_dollars=REAL_MONEY)
    """A coding agent's user can narrow it: a command, a hook, an MCP server."""
    NEEDED = _Thresholds(0.03, largest=10_000, tokens=150_000, agent_dollars=REAL_MONEY)
    """It is a coding agent's ordinary work, such as reading a file."""
    EDITED = _Thresholds(0.03, largest=10_000, tokens=150_000, agent_dollars=2 * REAL_MONEY)
    """It is a file that the coding agent had to read, because it then changed it."""
    NONE = _Thresholds(inf)
    """The user asked for it, or the agent is built that way, or a sub-agent is there to absorb it."""


class Stake(Struct, frozen=True):
    """What a piece of waste costs."""

    largest: int
    """The tokens of the largest block."""
    tokens: int
    """The tokens summed over all turns."""
    dollars: float
    """The cost for grading. It uses an assumed price if the model's price is unknown."""
    cost: Cost | None
    """The cost to show. None if the price is unknown."""
    share: float
    """The share of the session's input cost."""
    pressure: float
    """The largest block's share of the window; 0 where that is unknown."""
    in_agent: bool
    control: Control | None
    """None for a fault that matters at any size."""

    def severity(self, by_size: Severity = Severity.WARNING) -> Severity:
        """Grade the severity that a rule found by size. Only an application's own waste can fail a build."""
        if self.control is None:
            return by_size
        if by_size is Severity.NOTE or self.control is Control.NONE or not self._matters(self.control.value):
            return Severity.NOTE
        return by_size if self.control is Control.OWN else Severity.WARNING

    def evidence(self, what: str = "that is") -> list[str]:
        return [f"{what} ~{self.share:.0%} of the session's input cost"] if self.share >= 0.01 else []

    def _matters(self, needed: _Thresholds) -> bool:
        if self.pressure >= _LARGE_WINDOW_SHARE:
            return True
        if self.in_agent and self.dollars < needed.agent_dollars:
            return False
        costly = (
            self.share >= needed.share and self.largest >= needed.largest and self.tokens >= needed.tokens
        )
        return costly or self.largest >= needed.sure_tokens


class Waste(NamedTuple):
    """A finding that the engine has yet to grade and price."""

    finding: Finding
    stake: Stake


def graded(waste: Waste, config: Config) -> Finding:
    """Set the severity and the cost. If the user configured the rule's thresholds, they decide."""
    finding, stake = waste
    configured = has_configured_thresholds(config, finding.rule)
    severity = finding.severity if configured else stake.severity(finding.severity)
    cost = None if severity is Severity.NOTE else stake.cost
    return replace(finding, severity=severity, tokens=finding.tokens or stake.tokens, cost=cost)


def carrying(analysis: Analysis, loads: Sequence[Load], control: Control | None) -> Stake:
    """Return what it costs to keep these loads in the context. They must belong to one session."""
    top = max(loads, key=lambda load: load.tokens)
    window, dollars = analysis.window(top.turn), load_dollars(analysis, loads)
    return Stake(
        largest=top.tokens,
        tokens=sum(load.tokens * load.turns for load in loads),
        dollars=dollars,
        cost=load_cost(analysis, loads),
        share=_share(analysis, top.turn, dollars),
        pressure=top.tokens / window.effective if window else 0,
        in_agent=uses_agent(top.turn),
        control=control,
    )


def missing_cache(analysis: Analysis, lost: Mapping[Turn, int], control: Control) -> Stake:
    """Return the cost of the tokens that missed the cache on some turns of one session."""
    first = next(iter(lost))
    dollars = sum(miss_dollars(analysis, turn, tokens) for turn, tokens in lost.items())
    return Stake(
        largest=max(lost.values()),
        tokens=sum(lost.values()),
        dollars=dollars,
        cost=total_cost(miss_cost(analysis, turn, tokens) for turn, tokens in lost.items()),
        share=_share(analysis, first, dollars),
        pressure=0,
        in_agent=uses_agent(first),
        control=control,
    )


def _share(analysis: Analysis, turn: Turn, dollars: float) -> float:
    return min(dollars / (session_input_dollars(analysis, turn.session) or 1), 1)


def load_of(analysis: Analysis, turn: Turn, part: Part, tokens: int | None = None) -> Load:
    """Return the load of a part, or of `tokens` of it, from this turn until it leaves the context."""
    lifetime, start = lifetime_of(analysis, turn.thread, part), place_of(turn)
    spans = [range(max(span.start, start), span.stop) for span in lifetime.spans if span.stop > start]
    return Load(turn, lifetime.tokens if tokens is None else tokens, spans)


def lasting_load(analysis: Analysis, turn: Turn, tokens: int) -> Load:
    """Return a load for tokens that no part accounts for. Assume they stay until the context shrinks."""
    turns, start = turn.thread.turns, place_of(turn)
    losses = {Event.COMPACTED, Event.RESTARTED, Event.SHRANK}
    ends = (at for at in range(start + 1, len(turns)) if losses.intersection(analysis.events(turns[at])))
    return Load(turn, tokens, [range(start, next(ends, len(turns)))])


def resent_load(turn: Turn, tokens: int) -> Load:
    """Return a load for tokens that this request repeats from earlier ones."""
    place = place_of(turn)
    return Load(turn, tokens, [range(place, place + 1)], fresh=False)


def uses_agent(turn: Turn) -> bool:
    """Say whether this is a coding agent's log. Its reader cannot change the agent's code."""
    return turn.call.request.client is not None


def control_over(turn: Turn, in_agent: Control) -> Control:
    """Return what the user can do about a cause. The given control applies only to a coding agent."""
    if not uses_agent(turn):
        return Control.OWN
    return in_agent if turn.thread is turn.session.main else Control.NONE


def control_over_result(analysis: Analysis, run: ToolRun) -> Control:
    if uses_agent(run.turn) and _was_asked_for(analysis, run):
        return Control.NONE
    if run.call and file_of(run.call) in _edited_files(analysis, run.turn.thread):
        return control_over(run.turn, Control.EDITED)
    return control_over(run.turn, Control.NEEDED if _is_ordinary(run) else Control.STEERED)


def _was_asked_for(analysis: Analysis, run: ToolRun) -> bool:
    """Say whether the user's latest message names the file that was read, or attaches it."""
    if not (run.call and (name := PurePosixPath(file_of(run.call).replace("\\", "/")).name)):
        return False
    request = _latest_requests(analysis, run.turn.thread)[run.turn]
    return any(name in part.text for part in request)


@memoized
def _edited_files(analysis: Analysis, thread: Thread) -> set[str]:
    calls = (
        run.call for run in tool_runs(analysis, thread) if run.call and kind_of(run.tool) is ToolKind.EDIT
    )
    return set(map(file_of, calls)) - {""}


@memoized
def _latest_requests(analysis: Analysis, thread: Thread) -> dict[Turn | None, list[Part]]:
    """For each turn, the text that came with the user's latest message, without any summary."""
    requests: dict[Turn | None, list[Part]] = {None: []}
    for turn in thread.turns:
        added = [part for part in analysis.step(turn).added if part.partition is Partition.USER]
        requests[turn] = added if any(part.typed for part in added) else requests[turn.previous]
    return requests


def _is_ordinary(run: ToolRun) -> bool:
    if is_mcp(run.tool):
        return False
    reads = run.call and (file_of(run.call) or _ORDINARY_COMMAND.match(target_of(run.call)))
    return bool(reads) or kind_of(run.tool) not in (ToolKind.SHELL, ToolKind.OTHER)


def has_configured_thresholds(config: Config, rule_id: str, among: Collection[str] | None = None) -> bool:
    """Say whether the user has set any of a rule's thresholds, or any of those that are named."""
    names = {key.replace("-", "_") for key in config.rules.get(rule_id, {})} - {"severity"}
    return bool(names if among is None else names.intersection(among))
