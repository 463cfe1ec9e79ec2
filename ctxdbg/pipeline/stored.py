"""The pickled form of a scanned session, for other processes, the cache and the index."""

import pickle
from collections.abc import Iterable
from typing import Any, NamedTuple

from ctxdbg.model import replace
from ctxdbg.pipeline.results import SessionOutline
from ctxdbg.pipeline.scanning import ScannedSession
from ctxdbg.rules.catalogue import rule_named
from ctxdbg.rules.joining import IndexedRule


class StoredEvidence(NamedTuple):
    """One session's evidence for one joined rule."""

    rule: str
    pickled: bytes
    published_keys: list[tuple[int, int]]
    lookup_keys: set[int]


class StoredSession(NamedTuple):
    """The main process needs only the outline until the very end, so the rest stays pickled."""

    opening: int
    calls: int
    outline: SessionOutline
    pickled: bytes
    evidence: list[StoredEvidence]


def stored(sessions: Iterable[ScannedSession]) -> list[StoredSession]:
    return [
        StoredSession(
            session.ref.opening,
            len(session.turns),
            SessionOutline(session.start, session.paths),
            pickle.dumps(replace(session, scan=replace(session.scan, evidence={}))),
            [_stored_evidence(rule, items) for rule, items in session.scan.evidence.items()],
        )
        for session in sessions
    ]


def restore(session: StoredSession) -> ScannedSession:
    scanned: ScannedSession = pickle.loads(session.pickled)
    scanned.scan.evidence = {evidence.rule: pickle.loads(evidence.pickled) for evidence in session.evidence}
    return scanned


def _stored_evidence(rule_id: str, items: list[Any]) -> StoredEvidence:
    rule = rule_named(rule_id)()
    if not isinstance(rule, IndexedRule):
        return StoredEvidence(rule_id, pickle.dumps(items), [], set())
    published = [key for item in items for key in rule.published_keys(item)]
    wanted = {key for item in items for key in rule.lookup_keys(item)}
    return StoredEvidence(rule_id, pickle.dumps(items), published, wanted)
