"""All that grows with the number of sessions. It is kept in a temporary database, not in memory."""

import pickle
import sqlite3
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from ctxdbg.errors import InputError
from ctxdbg.pipeline.pieces import Piece
from ctxdbg.pipeline.rows import SessionRow
from ctxdbg.pipeline.scans import ScannedSession
from ctxdbg.rules.joining import OFFERS_NEEDED

BATCH_CALLS = 500
_BATCH_BYTES = 16 << 20
_RECENT_OPENINGS = 4

_SCHEMA = """
CREATE TABLE pieces (key, opening, calls, size, prompt, setup, portion, place);
CREATE TABLE links (key, log, PRIMARY KEY (key, log)) WITHOUT ROWID;
CREATE TABLE sessions (id INTEGER PRIMARY KEY AUTOINCREMENT, log, opening, row);
CREATE TABLE hits (session INTEGER, rule, hits);
CREATE TABLE offered (rule, key, turn, session INTEGER);
CREATE TABLE sought (rule, key, session INTEGER);
CREATE INDEX pieces_by_key ON pieces (key);
CREATE INDEX sessions_by_log ON sessions (log);
CREATE INDEX sessions_by_time ON sessions (opening);
CREATE INDEX hits_by_session ON hits (session);
CREATE INDEX sought_by_session ON sought (session);
"""
# Beside `min`, SQLite takes the bare columns from the row that has the minimum.
_GROUPS = """
WITH groups AS (
    SELECT key, min(opening) AS opening, sum(calls) AS calls, sum(size) AS size, prompt, setup, portion, place
    FROM pieces GROUP BY key
)
SELECT key, calls, size, setup, portion, place, lag(portion) OVER twins, lag(place) OVER twins
FROM groups WINDOW twins AS (PARTITION BY prompt ORDER BY opening) ORDER BY opening
"""
_SHARED_LINKS = """
SELECT key, log FROM links WHERE key IN (SELECT key FROM links GROUP BY key HAVING count() > 1) ORDER BY key
"""
_OFFERS = f"""
CREATE TABLE first_offers AS SELECT rule, key, session FROM (
    SELECT rule, key, session, row_number() OVER (PARTITION BY rule, key ORDER BY turn) AS rank
    FROM offered WHERE key IN (SELECT key FROM sought) AND session IN (SELECT id FROM sessions)
) WHERE rank <= {OFFERS_NEEDED};
CREATE INDEX first_offers_by_key ON first_offers (key);
"""
_PARTNERS = """
SELECT rule, hits FROM hits WHERE session = :id UNION ALL
SELECT rule, hits FROM hits WHERE session != :id AND session IN (
    SELECT first_offers.session FROM sought JOIN first_offers USING (rule, key) WHERE sought.session = :id
)
"""
_SESSIONS = """
SELECT id, row, EXISTS (
    SELECT 1 FROM sought JOIN first_offers USING (rule, key)
    WHERE sought.session = id AND first_offers.session != id
) FROM sessions ORDER BY opening, id
"""

Address = tuple[int, int]
"""A piece's portion, and its place there."""


class Batch(NamedTuple):
    groups: list[list[Address]]
    """The pieces of each key."""
    lent: list[Address]
    """The first pieces of earlier sessions, against which these could have broken the cache."""


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """SQLite unlinks such a file as it opens it, so nothing is left behind however the process ends."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("PRAGMA journal_mode = OFF")
            yield database
    except sqlite3.OperationalError as error:
        hint = "Set TMPDIR to a folder with more room."
        raise InputError(f"cannot keep temporary data: {error}", hint) from None


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def add_pieces(self, portion: int, pieces: Iterable[Piece]) -> None:
        rows = (
            (_digest(key), _order(opening), calls, size, _digest(prompt), _digest(setup), portion, place)
            for place, (key, opening, calls, size, prompt, setup) in enumerate(pieces)
        )
        self._database.executemany("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def batches(self) -> Iterator[Batch]:
        """Cut the sessions into batches in the order in which they began, so that few need to be lent."""
        recent: defaultdict[int, deque[Address]] = defaultdict(lambda: deque(maxlen=_RECENT_OPENINGS))
        groups: dict[Address, list[Address]] = {}
        compared: set[Address] = set()
        calls = size = 0
        for key, more_calls, more_size, setup, *places in self._database.execute(_GROUPS):
            first, twin = (places[0], places[1]), (places[2], places[3])
            query = "SELECT portion, place FROM pieces WHERE key = ? ORDER BY portion"
            groups[first] = self._database.execute(query, [key]).fetchall()
            if twin[0] is None:
                compared.update(recent[setup])
                recent[setup].append(first)
            else:
                compared.add(twin)
            calls, size = calls + more_calls, size + more_size
            if calls >= BATCH_CALLS or size >= _BATCH_BYTES:
                yield Batch(list(groups.values()), sorted(compared - groups.keys()))
                groups, compared, calls, size = {}, set(), 0, 0
        if groups:
            yield Batch(list(groups.values()), sorted(compared - groups.keys()))

    def add_links(self, log: int, keys: Iterable[int]) -> None:
        self._database.executemany("INSERT INTO links VALUES (?, ?)", ((_digest(key), log) for key in keys))

    def linked_logs(self) -> list[list[int]]:
        """Return the logs that share a key, directly or through others."""
        circles: dict[int, set[int]] = {}
        for _, rows in groupby(self._database.execute(_SHARED_LINKS), itemgetter(0)):
            circle, *others = (circles.setdefault(log, {log}) for _, log in rows)
            for other in others:
                if other is not circle:
                    circle |= other
                    circles.update(dict.fromkeys(other, circle))
        return sorted(sorted(circle) for log, circle in circles.items() if log == min(circle))

    def add_sessions(self, sessions: Iterable[ScannedSession], log: int | None = None) -> None:
        execute, for_each = self._database.execute, self._database.executemany
        for opening, row, shared in sessions:
            number = execute(
                "INSERT INTO sessions (log, opening, row) VALUES (?, ?, ?)", (log, _order(opening), row)
            ).lastrowid
            for rule, hits, offered, sought in shared:
                execute("INSERT INTO hits VALUES (?, ?, ?)", (number, rule, hits))
                offers = ((rule, _digest(key), _order(turn), number) for key, turn in offered)
                for_each("INSERT INTO offered VALUES (?, ?, ?, ?)", offers)
                for_each("INSERT INTO sought VALUES (?, ?, ?)", ((rule, _digest(k), number) for k in sought))

    def drop_sessions(self, log: int) -> None:
        self._database.execute("DELETE FROM sessions WHERE log = ?", [log])

    def hits_of(self, rule: str) -> list[Any]:
        query = "SELECT hits FROM hits JOIN sessions ON id = session WHERE rule = ? ORDER BY opening"
        return [hit for (hits,) in self._database.execute(query, [rule]) for hit in pickle.loads(hits)]

    def sessions(self) -> Iterator[tuple[SessionRow, dict[str, list[Any]]]]:
        """Yield each session by time. Where others offer what it seeks, its hits and theirs come with it."""
        self._database.executescript(_OFFERS)
        for number, row, has_partners in self._database.execute(_SESSIONS):
            hits: defaultdict[str, list[Any]] = defaultdict(list)
            for rule, more in self._database.execute(_PARTNERS, {"id": number}) if has_partners else ():
                hits[rule] += pickle.loads(more)
            yield pickle.loads(row), hits


def _digest(unsigned: int) -> int:
    return unsigned - (1 << 63)


def _order(order: int) -> bytes:
    """It is too wide for SQLite's integers, and these bytes sort alike."""
    return order.to_bytes(16)
