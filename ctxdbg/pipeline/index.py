"""Stores the scanned sessions of a large input on disk, and joins their evidence."""

import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ctxdbg.model import Finding, SessionRef
from ctxdbg.pipeline.database import signed, sortable
from ctxdbg.pipeline.results import SessionOutline
from ctxdbg.pipeline.scanning import ScannedSession
from ctxdbg.pipeline.stored import StoredSession
from ctxdbg.rules.base import Rule
from ctxdbg.rules.joining import PUBLISHERS_NEEDED, IndexedRule, JoinedRule

_SCHEMA = """
CREATE TABLE sessions (id INTEGER PRIMARY KEY AUTOINCREMENT, chunk, opening, outline, scanned);
CREATE TABLE evidence (session INTEGER, rule, items);
CREATE TABLE published (rule, key, turn, session INTEGER);
CREATE TABLE lookups (rule, key, session INTEGER);
CREATE INDEX sessions_by_chunk ON sessions (chunk);
CREATE INDEX sessions_by_time ON sessions (opening);
CREATE INDEX evidence_by_session ON evidence (session);
CREATE INDEX lookups_by_session ON lookups (session);
"""
_FIRST_PUBLISHERS = f"""
CREATE TABLE first_publishers AS SELECT rule, key, session FROM (
    SELECT rule, key, session, row_number() OVER (PARTITION BY rule, key ORDER BY turn) AS rank
    FROM published WHERE key IN (SELECT key FROM lookups) AND session IN (SELECT id FROM sessions)
) WHERE rank <= {PUBLISHERS_NEEDED};
CREATE INDEX first_publishers_by_key ON first_publishers (key);
"""
_SESSIONS = """
SELECT id, scanned, EXISTS (
    SELECT 1 FROM lookups JOIN first_publishers USING (rule, key)
    WHERE lookups.session = id AND first_publishers.session != id
) FROM sessions ORDER BY opening, id
"""
_EVIDENCE_WITH_PUBLISHERS = """
SELECT items FROM evidence WHERE rule = :rule AND session IN (
    SELECT :id UNION
    SELECT first_publishers.session FROM lookups JOIN first_publishers USING (rule, key)
    WHERE lookups.session = :id
)
"""
_ALL_EVIDENCE = "SELECT items FROM evidence JOIN sessions ON id = session WHERE rule = :rule ORDER BY opening"


class SessionIndex:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def add(self, sessions: Iterable[StoredSession], chunk: int | None = None) -> None:
        execute, execute_many = self._database.execute, self._database.executemany
        for session in sessions:
            row = chunk, sortable(session.opening), pickle.dumps(session.outline), session.pickled
            number = execute("INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            for rule, items, published_keys, lookup_keys in session.evidence:
                execute("INSERT INTO evidence VALUES (?, ?, ?)", (number, rule, items))
                published = ((rule, signed(key), sortable(turn), number) for key, turn in published_keys)
                execute_many("INSERT INTO published VALUES (?, ?, ?, ?)", published)
                execute_many(
                    "INSERT INTO lookups VALUES (?, ?, ?)",
                    ((rule, signed(key), number) for key in lookup_keys),
                )

    def drop_chunk(self, chunk: int) -> None:
        self._database.execute("DELETE FROM sessions WHERE chunk = ?", [chunk])

    def outlines(self) -> list[SessionOutline]:
        rows = self._database.execute("SELECT outline FROM sessions ORDER BY opening, id")
        return [pickle.loads(outline) for (outline,) in rows]

    def joined_sessions(self, rules: Sequence[Rule[Any]]) -> Iterator[ScannedSession]:
        """Yield the sessions by time, after adding the findings of the joined rules to their hits."""
        indexed = [rule for rule in rules if isinstance(rule, IndexedRule)]
        joined: defaultdict[SessionRef, list[Finding]] = defaultdict(list)
        for rule in rules:
            if isinstance(rule, JoinedRule) and rule not in indexed:
                for finding in rule.join(self._evidence(_ALL_EVIDENCE, rule=rule.id)):
                    joined[finding.turn.session].append(finding)
        self._database.executescript(_FIRST_PUBLISHERS)
        for number, pickled, has_publishers in self._database.execute(_SESSIONS):
            session: ScannedSession = pickle.loads(pickled)
            findings = joined.pop(session.ref, [])
            for rule in indexed if has_publishers else ():
                evidence = self._evidence(_EVIDENCE_WITH_PUBLISHERS, rule=rule.id, id=number)
                findings += (
                    finding for finding in rule.join(evidence) if finding.turn.session == session.ref
                )
            for finding in findings:
                session.scan.hits.setdefault(finding.rule, []).append(finding)
            yield session

    def _evidence(self, query: str, **parameters: object) -> list[Any]:
        return [
            item for (items,) in self._database.execute(query, parameters) for item in pickle.loads(items)
        ]
