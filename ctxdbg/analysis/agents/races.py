"""Where agents got in each other's way: work from an outdated version, and writes or claims that collide."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.analysis.agents.accesses import Access, Outcome, Verb
from ctxdbg.analysis.agents.deeds import Deed, deeds
from ctxdbg.analysis.agents.state import State, Version, shared_state
from ctxdbg.analysis.agents.team import Team
from ctxdbg.analysis.core import Analysis
from ctxdbg.jsonish import as_count, unescape
from ctxdbg.model import Thread
from ctxdbg.text import terms

_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_NUMBER = re.compile(r"(?<![\d.])\d++(?:\.\d++)?")
_FILLER = frozenset(
    {"the", "and", "for", "with", "not", "are", "was", "this", "that", "from", "null", "none"}
)


class Use(Enum):
    """How a deed rests on an outdated version, from the plainest evidence to the weakest."""

    WRITES_FROM = auto()
    REPEATS = auto()
    REFUSED = auto()
    """The store refused its write, and it never read the key again."""
    GOES_ON = auto()
    """It calls a tool, and nothing shows whether the value mattered."""


class StaleUse(NamedTuple):
    deed: Deed
    use: Use
    held: Version
    newer: Version
    write: Access
    """The other agent's write that made `newer`."""


class Collision(NamedTuple):
    first: Access
    second: Access
    confirmed: bool
    """Both are known to have succeeded."""
    base: Version | None = None
    """None for claims."""


def stale_uses(analysis: Analysis, team: Team) -> list[StaleUse]:
    """Return the plainest use that each agent made of each outdated version."""
    state = shared_state(analysis, team)
    if not state.keys:
        return []
    watch = _Watch(state)
    for deed in deeds(analysis, team):
        watch.follow(deed)
    return list(watch.found.values())


class _Watch:
    def __init__(self, state: State) -> None:
        self.found: dict[tuple[Thread, Version], StaleUse] = {}
        self._state = state
        self._reading = {(a.deed.turn, a.key) for a in state.accesses.values() if a.verb is Verb.READ}
        self._latest: dict[str, tuple[Version, Access]] = {}
        self._places: dict[Version, int] = {}
        self._held: defaultdict[str, dict[Thread, Version]] = defaultdict(dict)
        self._outdated: defaultdict[Thread, dict[str, Version]] = defaultdict(dict)
        self._words: dict[Version, set[str]] = {}

    def follow(self, deed: Deed) -> None:
        access = self._state.accesses.get(deed)
        if access and access.verb is Verb.READ:
            self._read(access)
        elif access is None or access.verb is Verb.WRITE:
            self._act(deed, access)
            if access:
                self._write(access)

    def _read(self, read: Access) -> None:
        agent = read.deed.agent
        if (version := self._state.versions.get(read)) is None:
            return
        self._places.setdefault(version, len(self._places))
        old = self._outdated[agent].pop(read.key, None)
        if old and (earlier := self.found.get((agent, old))) and earlier.use in (Use.REFUSED, Use.GOES_ON):
            del self.found[agent, old]  # it caught up before the old value did any harm
        self._held[read.key][agent] = version
        if self._is_outdated(version, agent):  # a cache or a replica served it
            self._outdated[agent][read.key] = version

    def _write(self, write: Access) -> None:
        agent, base = write.deed.agent, self._state.bases.get(write)
        stale = base is not None and self._is_outdated(base, agent)
        if base and stale:
            self._outdated[agent][write.key] = base
            self._note(write.deed, Use.REFUSED if write.outcome is Outcome.REFUSED else Use.WRITES_FROM, base)
        version = self._state.versions.get(write)
        if version is None or (stale and not version.confirmed):
            return
        self._places.setdefault(version, len(self._places))
        self._latest[write.key] = version, write
        self._outdated[agent].pop(write.key, None)
        for reader, held in self._held.pop(write.key, {}).items():
            if reader is not agent:
                self._outdated[reader][write.key] = held

    def _act(self, deed: Deed, write: Access | None) -> None:
        outdated = self._outdated[deed.agent]
        said = _words(write.value if write else deed.text) if outdated else set()
        for key, held in outdated.items():
            if (write and write.key == key) or (deed.turn, key) in self._reading:
                continue
            if not self._is_outdated(held, deed.agent):
                continue
            old, new = self._words_of(held), self._words_of(self._latest[key][0])
            if said & (new - old):  # it has heard of the new value in some other way
                continue
            if _repeats(said, old - new):
                self._note(deed, Use.REPEATS, held)
            elif deed.tool:
                self._note(deed, Use.GOES_ON, held)

    def _is_outdated(self, version: Version, agent: Thread) -> bool:
        if version.key not in self._latest:
            return False
        latest, write = self._latest[version.key]
        if write.deed.agent is agent or latest.value == version.value:
            return False
        ours, theirs = as_count(version.number), as_count(latest.number)
        if ours is not None and theirs is not None:
            return ours < theirs
        return self._places.get(version, len(self._places)) < self._places[latest]

    def _note(self, deed: Deed, use: Use, held: Version) -> None:
        earlier = self.found.get((deed.agent, held))
        if earlier is None or _strength(use) < _strength(earlier.use):
            self.found[deed.agent, held] = StaleUse(deed, use, held, *self._latest[held.key])

    def _words_of(self, version: Version) -> set[str]:
        if version not in self._words:
            self._words[version] = _words(version.value)
        return self._words[version]


def _strength(use: Use) -> int:
    """Of two plain uses, the first is the one to report."""
    return max(use.value, Use.REPEATS.value)


def _words(text: str) -> set[str]:
    text = _THOUSANDS.sub("", unescape(text))
    numbers = {one.rstrip("0").rstrip(".") if "." in one else one for one in _NUMBER.findall(text)}
    words = {word for word in terms(text) if not word.isdigit() and (len(word) > 2 or not word.isascii())}
    return numbers | (words - _FILLER)


def _repeats(said: set[str], only_old: set[str]) -> bool:
    """One figure of the old value is enough; of its words it takes half."""
    repeated = said & only_old
    figure = any(len(word) > 1 and word[0].isdigit() for word in repeated)
    return figure or 2 * len(repeated) >= len(only_old) > 0


def collisions(analysis: Analysis, team: Team) -> Iterator[Collision]:
    state = shared_state(analysis, team)
    for key in state.keys.values():
        first_from: dict[Version, tuple[Version, Access]] = {}
        for version in key.versions:
            if version.write and version.base:
                rival, write = first_from.setdefault(version.base, (version, version.write))
                if write.deed.agent is not version.write.deed.agent and rival.value != version.value:
                    yield Collision(write, version.write, rival.confirmed and version.confirmed, version.base)
                if version.confirmed and not rival.confirmed:
                    first_from[version.base] = version, version.write
    for claims in state.claims.values():
        yield from _double_claims(claims)


def _double_claims(claims: list[Access]) -> Iterator[Collision]:
    holder: Access | None = None
    for claim in claims:
        if claim.outcome is Outcome.REFUSED:
            continue
        if claim.verb is Verb.RELEASE:
            holder = None
            continue
        if holder and holder.deed.agent is not claim.deed.agent:
            yield Collision(holder, claim, holder.outcome is claim.outcome is Outcome.SUCCEEDED)
        if holder is None or holder.outcome is not Outcome.SUCCEEDED:
            holder = claim
