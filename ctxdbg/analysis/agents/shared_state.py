"""Shared state as the tool calls show it: each version of each key, its writer, and its readers."""

from collections import defaultdict

from msgspec import Struct, field

from ctxdbg.analysis.agents.accesses import Access, access_in, verb_of
from ctxdbg.analysis.agents.actions import AgentAction, actions
from ctxdbg.analysis.agents.team import Team
from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.tools.runs import calls_in_reply, tool_runs
from ctxdbg.model import Thread
from ctxdbg.model.agents import AccessOutcome, Verb
from ctxdbg.support.text.json import as_count


class Version(Struct, eq=False):
    key: str
    number: str
    """The store's version number, or else the last number plus one. Empty if the store shows none."""
    value: str
    write: Access | None = None
    """None for a value that was there before, or that no recorded agent wrote."""
    base: "Version | None" = None
    """The version that the writer had read before it wrote this one."""
    reads: list[Access] = field(default_factory=list)

    @property
    def confirmed(self) -> bool:
        """True if the store accepted it, or an agent has read it since."""
        return self.write is None or self.write.outcome is AccessOutcome.SUCCEEDED or bool(self.reads)


class StateKey(Struct):
    name: str
    versions: list[Version] = field(default_factory=list)
    refused: list[Access] = field(default_factory=list)


class SharedState(Struct):
    keys: dict[str, StateKey] = field(default_factory=dict)
    claims: defaultdict[str, list[Access]] = field(default_factory=lambda: defaultdict(list))
    """The claims and releases of each task."""
    accesses: dict[AgentAction, Access] = field(default_factory=dict)
    versions: dict[Access, Version] = field(default_factory=dict)
    """The version that each read saw or each write created."""
    bases: dict[Access, Version] = field(default_factory=dict)
    """The version that each write was based on, if known. Refused writes are included."""


@memoized
def shared_state(analysis: Analysis, team: Team) -> SharedState:
    state = SharedState()
    if not any(_uses_state(analysis, agent) for agent in team.agents):
        return state
    histories: dict[str, _KeyHistory] = {}
    for action in actions(analysis, team):
        if (access := access_in(action, analysis.config.state)) is None:
            continue
        state.accesses[action] = access
        if access.verb in (Verb.CLAIM, Verb.RELEASE):
            state.claims[access.key].append(access)
        elif access.verb is Verb.WRITE or access.outcome is AccessOutcome.SUCCEEDED:
            if access.key not in histories:
                histories[access.key] = _KeyHistory(
                    state, state.keys.setdefault(access.key, StateKey(access.key))
                )
            histories[access.key].add(access)
    return state


def _uses_state(analysis: Analysis, agent: Thread) -> bool:
    tools = {run.tool for run in tool_runs(analysis, agent)}
    tools.update(call.name for turn in agent.turns for call in calls_in_reply(turn))
    return any(verb_of(tool, analysis.config.state) for tool in tools)


class _KeyHistory:
    """Takes the reads and writes of one key in order, and links each to its version."""

    def __init__(self, state: SharedState, key: StateKey) -> None:
        self._state = state
        self._key = key
        self._by_number: dict[str, Version] = {}
        self._by_value: dict[str, Version] = {}
        self._last_read: dict[Thread, Version] = {}
        self._highest: int | None = None

    def add(self, access: Access) -> None:
        if access.verb is Verb.READ:
            self._read(access)
        else:
            self._write(access)

    def _read(self, read: Access) -> None:
        version = self._seen_by(read) or self._append(Version(read.key, read.version, read.value))
        self._set_number(version, read.version)
        version.reads.append(read)
        self._state.versions[read] = self._last_read[read.action.agent] = version

    def _seen_by(self, read: Access) -> Version | None:
        by_number, by_value = self._by_number.get(read.version), self._by_value.get(read.value)
        if by_number and by_number.value == read.value:
            return by_number
        number_was_guessed = by_value and by_value.write and not by_value.write.version and not by_value.reads
        if by_value and (number_was_guessed or by_value.number in ("", read.version) or not read.version):
            return by_value
        # A store may reformat a value that it accepts. But an unconfirmed write may never have been stored.
        return by_number if by_number and by_number.confirmed else None

    def _write(self, write: Access) -> None:
        base = self._base_of(write)
        if base:
            self._state.bases[write] = base
        if write.outcome is AccessOutcome.REFUSED:
            self._key.refused.append(write)
            return
        self._last_read.pop(write.action.agent, None)
        number = write.version or ("" if self._highest is None else str(self._highest + 1))
        version = self._by_number.get(write.version)
        # Where calls overlap, the read of a version can be logged before its write.
        if version is None or version.write or version.value != write.value:
            version = self._append(Version(write.key, number, write.value))
        version.write, version.base = write, base
        self._state.versions[write] = version

    def _base_of(self, write: Access) -> Version | None:
        if not write.expected:
            return self._last_read.get(write.action.agent)
        if write.expected not in self._by_number:
            latest = self._key.versions[-1] if self._key.versions else None
            unnamed = latest and not latest.number and write.outcome is not AccessOutcome.REFUSED
            self._set_number(latest if latest and unnamed else Version(write.key, "", ""), write.expected)
        return self._by_number[write.expected]

    def _append(self, version: Version) -> Version:
        self._key.versions.append(version)
        self._by_value[version.value] = version
        self._set_number(version, version.number)
        return version

    def _set_number(self, version: Version, number: str) -> None:
        if number:
            version.number = number
            self._by_number[number] = version
        if (count := as_count(number)) is not None:
            self._highest = max(count, self._highest or 0)
