from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.origins import reply_parts
from ctxdbg.ingest.threads.evidence import Setup, has_answers
from ctxdbg.model import (
    BlockRef,
    CallRole,
    Finding,
    Identity,
    Kind,
    Partition,
    Session,
    Severity,
    Turn,
    TurnRef,
    replace,
)
from ctxdbg.rules.base import Coverage, diff_command, show_command
from ctxdbg.rules.common import NO_SESSION_IDS
from ctxdbg.rules.grouping import Grouping
from ctxdbg.rules.isolation.clues import Clue, clues_in, private_identifiers
from ctxdbg.rules.isolation.contents import Contents, PartAtTurn, Seen, contents_of
from ctxdbg.rules.isolation.profiles import profile_entries, written_entries
from ctxdbg.rules.joining import IndexedRule
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.similarity import containment, digest, terms

_DISTINCTIVE_BYTES = 60
_MOST_SUSPECTS = 2_000
_ANSWER_COMPARED = 1_000
_SAME_ANSWER = 0.8
_DISTINCTIVE_PROFILE = 24
"""Bytes. Two users may share a shorter entry by chance, such as `Prefers English`."""


class _Said(NamedTuple):
    """The first time that a session's user sent a message or an identifier."""

    turn: TurnRef
    shared: bool
    """A prompt, a tool or its history had given it to the session before."""
    answer: str


class _Shown(NamedTuple):
    """Something in a session's history or memory that it did not produce, and that a user could have said."""

    key: int
    finding: Finding
    """Its message is only the quotation. `join` adds where the text came from."""
    whole_message: bool
    short: bool
    opening: bool
    answers: tuple[str, ...]
    """The assistant's messages that arrived with it."""
    typed: tuple[tuple[int, int], ...]
    """The digests of the user messages that arrived with it: as they are, and stripped."""


class _Written(NamedTuple):
    """The first time that a session gave an entry to a tool."""

    turn: TurnRef
    tool: str


class _Remembered(NamedTuple):
    """An entry of the profile or memory that a session was shown, and that it did not produce."""

    key: int
    entry: Clue
    turn: TurnRef
    block: BlockRef


class _SessionTexts(NamedTuple):
    """What one session's user said and was shown, by digest."""

    recorded_id: str
    users: frozenset[str]
    said: dict[int, _Said]
    handed: frozenset[int]
    shown: list[_Shown]
    written: dict[int, _Written]
    remembered: list[_Remembered]

    def by_user(self, key: int) -> int:
        """Return the key under which this user's sessions publish what they wrote."""
        return digest(f"{key} {min(self.users)}")

    def same_owner(self, other: "_SessionTexts") -> bool:
        if self.users and other.users:
            return not self.users.isdisjoint(other.users)
        return self.recorded_id == other.recorded_id


_Speakers = dict[int, list[tuple[_Said, _SessionTexts]]]
"""Who said each thing, the first speaker first."""
_Writers = dict[int, tuple[_Written, _SessionTexts]]
"""Who first wrote each entry, of all users and of each user."""


@dataclass(frozen=True)
class SessionLeak(IndexedRule[_SessionTexts]):
    """What one user said appears in another user's context.

    The rule reports a message or an identifier from one session in the history or memory of another, a
    session that serves two user ids, and one user's saved memory that is shown as another user's profile.
    It needs session ids, and user ids for profiles.

    Text that both users typed is not a leak. Neither is text from a shared prompt, a retrieved document, a
    wiki or a ticket.

    Example: the history is a list on the class instead of the instance, so Bob's first request contains
    Alice's "ship order A-88231 to 12 Elm Street".
    """

    id = "session-leak"
    group = "isolation"
    severity = Severity.ERROR
    fix = "Store history and memory per user and session. Look for a global variable or a default id."
    revision = 3
    compares_turns = False
    grouping = Grouping()
    groups_across_files = True

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | _SessionTexts | Coverage]:
        if session.identity is not Identity.RECORDED:
            yield Coverage(False, NO_SESSION_IDS)
            return
        users = _user_ids(session)
        if len(users) > 1:
            yield self._report_two_users(session)
        if not session.main.turns[0].call.request.rebuilt:
            if len(users) < 2 and (turn := _replaced_prompt(session)):
                yield self._report_replaced_prompt(turn)
            contents = contents_of(analysis, session)
            yield _SessionTexts(
                session.threads[0].turns[0].call.labels.session,
                frozenset(users),
                _said(contents),
                frozenset(digest(part.text) for _, part in contents.handed),
                list(self._shown(analysis, session, contents)),
                _written(session, contents) if len(users) == 1 else {},
                list(_remembered(analysis, session, contents)) if len(users) == 1 else [],
            )

    def published_keys(self, evidence: _SessionTexts) -> Iterable[tuple[int, int]]:
        yield from ((key, said.turn.order) for key, said in evidence.said.items())
        for key, written in evidence.written.items():
            yield from ((key, written.turn.order), (evidence.by_user(key), written.turn.order))

    def lookup_keys(self, evidence: _SessionTexts) -> Iterable[int]:
        for shown in evidence.shown:
            yield shown.key
            yield from (stripped for _, stripped in shown.typed)
        for remembered in evidence.remembered:
            yield from (remembered.key, evidence.by_user(remembered.key))

    def join(self, evidence: Sequence[_SessionTexts]) -> Iterator[Finding]:
        speakers: _Speakers = defaultdict(list)
        messages = ((key, said, texts) for texts in evidence for key, said in texts.said.items())
        for key, said, texts in sorted(messages, key=lambda entry: entry[1].turn.order):
            speakers[key].append((said, texts))
        writers: _Writers = {}
        writes = ((key, write, texts) for texts in evidence for key, write in texts.written.items())
        for key, write, texts in sorted(writes, key=lambda entry: entry[1].turn.order):
            writers.setdefault(key, (write, texts))
            writers.setdefault(texts.by_user(key), (write, texts))
        for texts in evidence:
            if leak := _first_leak(texts, speakers) or self._foreign_profile(texts, writers):
                yield leak

    def _foreign_profile(self, ours: _SessionTexts, writers: _Writers) -> Finding | None:
        def written_before(key: int, shown: _Remembered) -> bool:
            return key in writers and writers[key][0].turn.order < shown.turn.order

        foreign = [
            shown
            for shown in ours.remembered
            if written_before(shown.key, shown) and not written_before(ours.by_user(shown.key), shown)
        ]
        size = sum(len(shown.entry.text.encode()) for shown in foreign)
        if size < _DISTINCTIVE_PROFILE and not any(shown.entry.is_identifier for shown in foreign):
            return None
        shown = foreign[0]
        write, theirs = writers[shown.key]
        where = f"turn {write.turn.number} of session {quote(write.turn.session.id, 40)}"
        finding = self.finding(
            shown.turn,
            f"the profile or memory of user {quote(min(ours.users), 40)} contains {quote(shown.entry.text)},"
            f" which was saved for user {quote(min(theirs.users), 40)}",
            subject="another user's profile",
            evidence=[f"it was saved by {write.tool} at {where}"],
            command=show_command(shown.turn),
            fix="Use the user id as the key of the memory store, both when you write and when you read.",
            revision=3,
        )
        return replace(finding, block=shown.block)

    def _report_two_users(self, session: Session) -> Finding:
        users = _user_ids(session)
        (first, _), (second, turn), *_ = users.items()
        return self.finding(
            turn,
            f"one session serves {len(users):,} users: {quote(second)} continues the conversation of"
            f" {quote(first)}",
            subject="two users in one session",
            command=show_command(turn),
            fix="Give each user's conversation a separate id, and check its owner before loading it.",
        )

    def _report_replaced_prompt(self, turn: Turn) -> Finding:
        return self.finding(
            turn,
            "the system prompt was replaced but the history stayed, so two applications may"
            f" share the session id {quote(turn.call.labels.session, 40)}",
            severity=Severity.NOTE,
            subject="another application's history",
            evidence=["a hand-off between agents looks the same, and is not a leak"],
            command=diff_command(turn),
            fix="Give each application and each conversation a separate session id, never a default one.",
        )

    def _shown(self, analysis: Analysis, session: Session, contents: Contents) -> Iterator[_Shown]:
        arrivals = sorted([*contents.handed, *contents.queued], key=lambda arrival: arrival.turn.order)
        clues: dict[str, tuple[Clue, PartAtTurn]] = {}
        for arrival in arrivals:
            for clue in clues_in(arrival.part):
                clues.setdefault(clue.key, (clue, arrival))
        from_this_session = Seen([*contents.sources, *contents.inputs])
        replies = Seen([*_replies(analysis, session)] if clues else [])
        arriving = cache(lambda turn: _messages_arriving(contents, turn))
        for clue, (turn, part) in islice(clues.values(), _MOST_SUSPECTS):
            if from_this_session.holds(clue, turn.order) or replies.holds(clue, turn.order - 1):
                continue
            finding = self.finding(
                turn,
                quote(clue.text),
                subject="another session's words",
                tokens=analysis.tokens(part, turn),
                evidence=[f"it is in the {part.partition} partition"],
                block=part.block,
                command=show_command(turn, part.partition),
            )
            whole = part.typed and clue.text == part.text.strip()
            short = len(clue.text.encode()) < _DISTINCTIVE_BYTES
            yield _Shown(digest(clue.key), finding, whole, short, turn.previous is None, *arriving(turn))


def _replaced_prompt(session: Session) -> Turn | None:
    """Find a turn that continues a conversation under another prompt, with no hand-off to explain it."""
    turns = session.turns_by_thread()
    for turn in () if any(turn.handed_from for turn in turns) else turns:
        before = turn.previous
        if not before or before.summariser or turn.role is CallRole.HELPER:
            continue
        old, new = before.snapshot, turn.snapshot
        same_prompt = old.instructions == new.instructions and new.history.shared_length(old.history)
        if same_prompt or not has_answers(new.history):
            continue
        ours, theirs = Setup(new), Setup(old)
        if not (ours.is_bare or theirs.is_bare or ours.resembles(theirs)):
            return turn
    return None


def _user_ids(session: Session) -> dict[str, Turn]:
    """Return the users that a session served, each with their first turn."""
    first_turns: dict[str, Turn] = {}
    for turn in session.turns():
        if turn.call.labels.user:
            first_turns.setdefault(turn.call.labels.user, turn)
    return first_turns


def _replies(analysis: Analysis, session: Session) -> Iterator[PartAtTurn]:
    for turn in session.turns_by_thread():
        yield from (PartAtTurn(turn, part) for part in reply_parts(analysis, turn))


def _said(contents: Contents) -> dict[int, _Said]:
    given = Seen([*contents.sources, *contents.handed])
    said: dict[int, _Said] = {}
    for turn, part in contents.inputs:
        answer = " ".join(block.text for block in turn.call.reply.blocks or () if block.kind is Kind.TEXT)
        for clue in (Clue(part.text.strip(), part.text.strip()), *private_identifiers(part.text)):
            if (key := digest(clue.key)) not in said:
                said[key] = _Said(turn.ref, given.holds(clue, turn.order), answer[:_ANSWER_COMPARED])
    return said


def _written(session: Session, contents: Contents) -> dict[int, _Written]:
    """Leave out what the session copied from its prompt or from a tool, which others may be given too."""
    given = Seen(contents.sources)
    written: dict[int, _Written] = {}
    for turn, tool, entry in islice(written_entries(session), _MOST_SUSPECTS):
        if not given.holds(entry, turn.order):
            written.setdefault(digest(f"written {entry.key}"), _Written(turn.ref, tool))
    return written


def _remembered(analysis: Analysis, session: Session, contents: Contents) -> Iterator[_Remembered]:
    typed = Seen(contents.inputs)
    seen: set[str] = set()
    for (turn, part), entry in profile_entries(analysis, session):
        if entry.key not in seen and len(seen) < _MOST_SUSPECTS:
            seen.add(entry.key)
            # A profile may be in the user's message, so only earlier messages show that they typed it.
            if not typed.holds(entry, turn.order - part.typed):
                yield _Remembered(digest(f"written {entry.key}"), entry, turn.ref, BlockRef.of(part.block))


def _messages_arriving(contents: Contents, turn: Turn) -> tuple[tuple[str, ...], tuple[tuple[int, int], ...]]:
    parts = [part for handed_at, part in contents.handed if handed_at is turn]
    answers = (part.text[:_ANSWER_COMPARED] for part in parts if part.partition is Partition.ASSISTANT)
    return tuple(answers), tuple(
        (digest(part.text), digest(part.text.strip())) for part in parts if part.typed
    )


def _first_leak(ours: _SessionTexts, speakers: _Speakers) -> Finding | None:
    for shown in ours.shown:
        if shown.key not in speakers:
            continue
        said, theirs = speakers[shown.key][0]
        foreign = said.turn.order < shown.finding.turn.order and not ours.same_owner(theirs)
        if foreign and not said.shared and not _said_before_the_log(shown, speakers):
            where = f"session {quote(said.turn.session.id, 40)} at turn {said.turn.number}"
            message = f"{shown.finding.message}, said in {where}, is in this session's context"
            return replace(shown.finding, message=message)
    return None


def _said_before_the_log(shown: _Shown, speakers: _Speakers) -> bool:
    """A log may lack some of a session's calls, on which its own user said the same."""
    if not shown.whole_message:
        return False
    said, theirs = speakers[shown.key][0]
    given = terms(said.answer)
    answered_alike = any(containment(given, terms(answer)) >= _SAME_ANSWER for answer in shown.answers)
    if given and shown.answers and not answered_alike and shown.opening:
        return True
    unlogged = any(text not in theirs.handed and stripped not in speakers for text, stripped in shown.typed)
    common = len(speakers[shown.key]) > 1 and not answered_alike
    return common or (unlogged and shown.short)
