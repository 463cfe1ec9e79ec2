"""The sessions of one project, reduced to what advice is made from."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.model import TurnRef
from ctxdbg.pipeline.advice.observations import Observations, Place
from ctxdbg.pipeline.results import SessionLocation, SessionResult
from ctxdbg.support.text.shell import Words, name_of

MOST_SESSIONS = 5_000
"""Only the newest sessions are kept, so that a fleet of any size fits in memory."""
FEWEST_SESSIONS = 3
"""Two sessions may meet the same thing by chance."""


class Moment(NamedTuple):
    turn: TurnRef
    time: float | None
    model: str


class ObservedSession(Struct, frozen=True, eq=False, dict=True):
    id: str
    started: float
    """0 if its calls have no times."""
    turns: int
    location: SessionLocation
    folder: str
    """The agent's working folder, if the log names it."""
    observed: Observations
    moments: dict[int, Moment]

    @cached_property
    def commands(self) -> dict[Words, list[Words]]:
        """The pipelines that worked, by the name of their command."""
        commands = defaultdict(list)
        for words in self.observed.worked:
            commands[name_of(words)].append(words)
        return dict(commands)

    def relative(self, path: str) -> str:
        """Name a file from the working folder, so that it has one name in all worktrees."""
        file, folder = (PurePosixPath(name.replace("\\", "/")) for name in (path, self.folder))
        return str(file.relative_to(folder) if self.folder and file.is_relative_to(folder) else file)

    def shortened(self, text: str) -> str:
        """Drop the working folder from the paths in a text."""
        return text.replace(f"{self.folder}/", "") if len(self.folder) > 1 else text

    def is_outside(self, path: str) -> bool:
        """Such a file is mostly the client's own: its memory, or the saved output of a command."""
        return bool(self.folder) and self.relative(path).startswith("/")

    def occurrence(self, place: Place, text: str, focus: str = "") -> "Occurrence":
        return Occurrence(self, *self.moments[place.order], place.line, text, focus)


class Occurrence(NamedTuple):
    session: ObservedSession
    turn: TurnRef
    time: float | None
    model: str
    line: int
    text: str
    """The text to show as an example. It is trace text, and may hold secrets."""
    focus: str
    """The part of a long text at which an example starts."""


class Project:
    def __init__(self) -> None:
        self.sessions: deque[ObservedSession] = deque(maxlen=MOST_SESSIONS)
        self.total = 0

    def collecting(self, results: Iterable[SessionResult]) -> Iterator[SessionResult]:
        """Add the sessions while passing them on, since a large input can be gone through only once."""
        for result in results:
            self.add(result)
            yield result

    def add(self, result: SessionResult) -> None:
        observed = result.observations
        orders = {item.place.order for item in observed.messages}
        orders.update(item.place.order for item in observed.failures)
        orders.update(item.place.order for item in observed.expenses)
        rows = (row for row in result.turns if row.ref.order in orders)
        moments = {row.ref.order: Moment(row.ref, row.time, row.model) for row in rows}
        folder = dict(result.turns[0].fields).get("project", "") if observed.client else ""
        started, turns = result.turns[0].time or 0, len(result.turns)
        self.sessions.append(
            ObservedSession(result.ref.id, started, turns, result.location, folder, observed, moments)
        )
        self.total += 1

    def has_worked(self, start: Words) -> bool:
        """Say whether commands that start with these words worked in two sessions or more."""
        return self._working_starts[start] >= 2

    @cached_property
    def sessions_running(self) -> defaultdict[Words, list[ObservedSession]]:
        sessions = defaultdict(list)
        for session in self.sessions:
            for name in session.commands:
                sessions[name].append(session)
        return sessions

    @cached_property
    def _working_starts(self) -> Counter[Words]:
        starts: Counter[Words] = Counter()
        for session in self.sessions:
            worked = session.observed.worked
            prefixes = {words[:end] for words in worked for end in range(1, len(words) + 1)}
            starts.update(prefixes.union(session.commands))
        return starts


def count_sessions(occurrences: Iterable[Occurrence]) -> int:
    return len({occurrence.session for occurrence in occurrences})
