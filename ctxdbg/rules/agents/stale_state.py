from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.accesses import Access
from ctxdbg.analysis.agents.actions import AgentAction, actions
from ctxdbg.analysis.agents.shared_state import SharedState, Version, shared_state
from ctxdbg.analysis.agents.team import Team, several_agents
from ctxdbg.model import Finding, Session, Severity, Thread
from ctxdbg.model.agents import AccessOutcome, Verb
from ctxdbg.rules.agents.common import name, names, version_name
from ctxdbg.rules.base import Coverage, Rule, show_command
from ctxdbg.rules.common import NO_REPLIES, coverage, reply_is_missing
from ctxdbg.rules.grouping import Grouping, grouped
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.json import as_count, unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import terms
from ctxdbg.support.text.volatile import without_random_ids

_THOUSANDS = lazy_regex(r"(?<=\d),(?=\d{3}\b)")
_NUMBER = lazy_regex(r"(?<![\d.])\d++(?:\.\d++)?")
_FILLER = frozenset(
    {"the", "and", "for", "with", "not", "are", "was", "this", "that", "from", "null", "none"}
)


class Use(Enum):
    """How an action uses an outdated version, from the strongest evidence to the weakest."""

    WRITES_FROM = auto()
    REPEATS = auto()
    REFUSED = auto()
    """The store refused its write, and it never read the key again."""
    GOES_ON = auto()
    """It calls a tool, and nothing shows whether the value mattered."""


class StaleUse(NamedTuple):
    action: AgentAction
    use: Use
    held: Version
    newer: Version
    write: Access
    """The other agent's write that made `newer`."""


class _VersionTracker:
    """Follows the actions of all agents in order, and records who uses an outdated version."""

    def __init__(self, state: SharedState) -> None:
        self.uses: dict[tuple[Thread, Version], StaleUse] = {}
        self._state = state
        self._reading = {(a.action.turn, a.key) for a in state.accesses.values() if a.verb is Verb.READ}
        self._latest: dict[str, tuple[Version, Access]] = {}
        self._places: dict[Version, int] = {}
        self._held: defaultdict[str, dict[Thread, Version]] = defaultdict(dict)
        self._outdated: defaultdict[Thread, dict[str, Version]] = defaultdict(dict)
        self._words: dict[Version, set[str]] = {}

    def follow(self, action: AgentAction) -> None:
        access = self._state.accesses.get(action)
        if access and access.verb is Verb.READ:
            self._read(access)
        elif access is None or access.verb is Verb.WRITE:
            self._act(action, access)
            if access:
                self._write(access)

    def _read(self, read: Access) -> None:
        agent = read.action.agent
        if (version := self._state.versions.get(read)) is None:
            return
        self._places.setdefault(version, len(self._places))
        old = self._outdated[agent].pop(read.key, None)
        if old and (earlier := self.uses.get((agent, old))) and earlier.use in (Use.REFUSED, Use.GOES_ON):
            del self.uses[agent, old]  # The agent read the new value before it used the old one.
        self._held[read.key][agent] = version
        if self._is_outdated(version, agent):  # a cache or a replica served it
            self._outdated[agent][read.key] = version

    def _write(self, write: Access) -> None:
        agent, base = write.action.agent, self._state.bases.get(write)
        stale = base is not None and self._is_outdated(base, agent)
        if base and stale:
            self._outdated[agent][write.key] = base
            use = Use.REFUSED if write.outcome is AccessOutcome.REFUSED else Use.WRITES_FROM
            self._record(write.action, use, base)
        version = self._state.versions.get(write)
        if version is None or (stale and not version.confirmed):
            return
        self._places.setdefault(version, len(self._places))
        self._latest[write.key] = version, write
        self._outdated[agent].pop(write.key, None)
        for reader, held in self._held.pop(write.key, {}).items():
            if reader is not agent:
                self._outdated[reader][write.key] = held

    def _act(self, action: AgentAction, write: Access | None) -> None:
        outdated = self._outdated[action.agent]
        said = _words(write.value if write else action.text) if outdated else set()
        for key, held in outdated.items():
            if (write and write.key == key) or (action.turn, key) in self._reading:
                continue
            if not self._is_outdated(held, action.agent):
                continue
            old, new = self._words_of(held), self._words_of(self._latest[key][0])
            if said & (new - old):  # The agent has seen the new value elsewhere.
                continue
            if _repeats(said, old - new):
                self._record(action, Use.REPEATS, held)
            elif action.tool:
                self._record(action, Use.GOES_ON, held)

    def _is_outdated(self, version: Version, agent: Thread) -> bool:
        if version.key not in self._latest:
            return False
        latest, write = self._latest[version.key]
        if write.action.agent is agent or latest.value == version.value:
            return False
        ours, theirs = as_count(version.number), as_count(latest.number)
        if ours is not None and theirs is not None:
            return ours < theirs
        return self._places.get(version, len(self._places)) < self._places[latest]

    def _record(self, action: AgentAction, use: Use, held: Version) -> None:
        earlier = self.uses.get((action.agent, held))
        if earlier is None or _strength(use) < _strength(earlier.use):
            self.uses[action.agent, held] = StaleUse(action, use, held, *self._latest[held.key])

    def _words_of(self, version: Version) -> set[str]:
        if version not in self._words:
            self._words[version] = _words(version.value)
        return self._words[version]


_CLEAR_USES = (Use.WRITES_FROM, Use.REPEATS)

_VERBS = {
    Use.WRITES_FROM: "writes from",
    Use.REPEATS: "acts on",
    Use.REFUSED: "does not read again after a refused write from",
    Use.GOES_ON: "may be acting on",
}


@dataclass(frozen=True)
class StaleState(Rule[Finding]):
    """An agent acts on an old value of shared state that another agent has since changed.

    The agent writes from the old version, or uses the old value in a call or an answer, without reading the
    key again. It is a note if nothing shows that the old value was used. `[state]` in the configuration
    names the tools that read and write state.

    Example: the buyer reads a budget of 5000, the planner lowers it to 3000, and the buyer then places an
    order for 5000.
    """

    id = "stale-state"
    group = "agents"
    severity = Severity.WARNING
    fix = "Read the key again just before acting on it, or tell its readers when it changes."
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        team = several_agents(analysis, session)
        if not team or not shared_state(analysis, team).keys:
            return
        silent = sum(reply_is_missing(turn) for agent in team.agents for turn in agent.turns)
        yield coverage(NO_REPLIES, 1, silent)  # the history still shows most calls
        yield from map(self._report, grouped(stale_uses(analysis, team), lambda stale: stale.held.key))

    def _report(self, uses: list[StaleUse]) -> Finding:
        clear = [stale for stale in uses if stale.use in _CLEAR_USES]
        action, use, held, newer, write = min(clear or uses, key=lambda stale: stale.action.turn.order)
        was = f"it was {quote(held.value, 40)} and is" if held.value else "it is"
        evidence = [
            f"{was} now {quote(newer.value, 40)}" + ("" if newer.confirmed else ", if that write succeeded"),
            f"{f'it calls {action.tool} with' if action.tool else 'it says'} {quote(action.text)}",
        ]
        if others := [stale.action.agent for stale in clear if stale.action.agent is not action.agent]:
            evidence.append(f"the same goes for {names(others)}")
        return self.finding(
            action.turn,
            f"{name(action.agent)} {_VERBS[use]} {version_name(held, 'an old value')}"
            f" of {quote(held.key, 40)} after {name(write.action.agent)}"
            f" wrote {version_name(newer, 'a new one')}",
            severity=Severity.WARNING if clear else Severity.NOTE,
            subject=without_random_ids(held.key),
            tool=action.tool,
            evidence=evidence,
            block=action.block,
            command=show_command(action.turn),
        )


def stale_uses(analysis: Analysis, team: Team) -> list[StaleUse]:
    """Return the clearest use that each agent made of each outdated version."""
    tracker = _VersionTracker(shared_state(analysis, team))
    for action in actions(analysis, team):
        tracker.follow(action)
    return list(tracker.uses.values())


def _strength(use: Use) -> int:
    """Of two clear uses, the first is the one to report."""
    return max(use.value, Use.REPEATS.value)


def _words(text: str) -> set[str]:
    text = _THOUSANDS.sub("", unescape(text))
    numbers = {
        number.rstrip("0").rstrip(".") if "." in number else number for number in _NUMBER.findall(text)
    }
    words = {word for word in terms(text) if not word.isdigit() and (len(word) > 2 or not word.isascii())}
    return numbers | (words - _FILLER)


def _repeats(said: set[str], only_old: set[str]) -> bool:
    """Say whether a text repeats one number of the old value, or half of its words."""
    repeated = said & only_old
    figure = any(len(word) > 1 and word[0].isdigit() for word in repeated)
    return figure or 2 * len(repeated) >= len(only_old) > 0
