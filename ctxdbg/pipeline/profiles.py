"""What a baseline stores about a session, and the extra data needed to report a regression."""

from collections.abc import Mapping
from typing import NamedTuple

import xxhash
from msgspec import Struct, field

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import ledger
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.analysis.lifetimes import lifetimes
from ctxdbg.model import Identity, Partition, Session, Severity, Thread, TurnRef
from ctxdbg.model.facts import Status
from ctxdbg.rules.base import diff_command
from ctxdbg.support.text.volatile import without_random_ids


class ThreadProfile(Struct, frozen=True):
    session: int
    """The session's position in its recording. Ids change from one recording to the next."""
    name: str
    system: str
    tools: str
    peaks: Mapping[Partition, int] = field(default_factory=dict)
    surviving_facts: tuple[str, ...] = ()
    opening: str = ""


class SessionProfile(Struct, frozen=True):
    """The hashes that identify a session in another recording. Either may be empty."""

    id: str = ""
    opening: str = ""


class Peak(NamedTuple):
    turn: TurnRef
    exact: bool


class MissingFact(NamedTuple):
    value: str
    text: str
    status: Status
    turn: TurnRef
    command: tuple[str, ...]


class ThreadRecord(NamedTuple):
    profile: ThreadProfile
    first_turn: TurnRef
    rebuilt: bool
    """True if its requests were rebuilt from an agent's log, which holds the prompt only in part."""
    peaks: Mapping[Partition, Peak]
    missing_facts: list[MissingFact]


class SessionRecord(NamedTuple):
    profile: SessionProfile
    threads: list[ThreadRecord]


def text_hash(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(" ".join(text.lower().split()).encode())


def session_record(analysis: Analysis, session: Session) -> SessionRecord:
    recorded_id = text_hash(session.id) if session.identity is Identity.RECORDED else ""
    profile = SessionProfile(recorded_id, _opening(analysis, session.main))
    return SessionRecord(profile, [_thread_record(analysis, thread) for thread in session.threads])


def _opening(analysis: Analysis, thread: Thread) -> str:
    """Return a hash of the thread's first user message."""
    request = next((part.text for part in analysis.step(thread.turns[0]).arrived if part.typed), "")
    return text_hash(without_random_ids(request)) if request else ""


def _thread_record(analysis: Analysis, thread: Thread) -> ThreadRecord:
    first = thread.turns[0]
    sizes: dict[Partition, int] = {}
    peaks: dict[Partition, Peak] = {}
    for turn in thread.turns:
        counted = analysis.counted_with_vocabulary(turn)
        for partition, tokens in counted.partitions.items():
            if tokens > sizes.get(partition, -1):
                sizes[partition], peaks[partition] = tokens, Peak(turn.ref, counted.exact)
    opening_parts = [
        lifetime.part for lifetime in lifetimes(analysis, thread).values() if lifetime.first is first
    ]
    system, tools = (
        analysis.fingerprints.parts(part for part in opening_parts if part.partition is partition)
        for partition in (Partition.SYSTEM, Partition.TOOLS)
    )
    facts = ledger(analysis, thread).facts
    surviving = tuple(sorted({text_hash(fact.value) for fact in facts if fact.status is Status.KEPT}))
    profile = ThreadProfile(
        0, text_hash(thread.name), system, tools, sizes, surviving, _opening(analysis, thread)
    )
    return ThreadRecord(
        profile, first.ref, first.call.request.rebuilt, peaks, _missing_facts(analysis, thread)
    )


def _missing_facts(analysis: Analysis, thread: Thread) -> list[MissingFact]:
    """List the lost pins, values and explicit limits. Other sentences are left to `lost-fact`."""
    facts = [
        fact
        for fact in ledger(analysis, thread).facts
        if fact.kind is not FactKind.PHRASE or fact.severity is Severity.ERROR
    ]
    kept = {text_hash(fact.value) for fact in facts if fact.status is Status.KEPT}
    missing = []
    for fact in facts:
        if fact.status in (Status.LOST, Status.STALE) and text_hash(fact.value) not in kept:
            turn = fact.loss.turn if fact.loss else thread.turns[-1]
            missing.append(MissingFact(fact.value, fact.text, fact.status, turn.ref, diff_command(turn)))
    return missing
