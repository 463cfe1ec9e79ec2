import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from ctxdbg.agents.origins import reply_parts
from ctxdbg.analysis import Analysis, Step
from ctxdbg.facts.values.identifiers import find_identifiers
from ctxdbg.model import (
    Finding,
    Identity,
    Kind,
    Part,
    Partition,
    Placed,
    Role,
    Session,
    Severity,
    Turn,
    TurnRef,
)
from ctxdbg.rules.base import Coverage, Rule
from ctxdbg.rules.common import NO_SESSION_IDS
from ctxdbg.rules.merging import (
    one_per_subject,
)
from ctxdbg.text.display import quote
from ctxdbg.text.json import unescape
from ctxdbg.text.similarity import containment, digest, terms

_MEMORY = (Partition.SUMMARY, Partition.KEY_FACTS)
_SHORTEST = 16
"""Bytes, so that a Chinese character counts for three letters. Anybody may say something shorter."""
_UNMISTAKABLE = 60
_SCANNED = 20_000
_MOST_SUSPECTS = 2_000
_ANSWER_COMPARED = 1_000
_SAME_ANSWER = 0.8
_ENTRY = re.compile(r"[^\n'\"]{6,}")
_QUOTED_LINE = re.compile(r"(?:\b(?:user|human|customer)|用户) ?[:：] ?([^\n]+)", re.IGNORECASE)
_FLATTENED = re.compile(r"(?is).*\n(?:user|human|customer|question|用户|问题) ?[:：]")
"""A history that is written into the newest message, up to the label of what the user now says."""
_PRIVATE_SHAPE = re.compile(r"[\w.+-]+@.+|(?=(?:\D*+\d){4})[\w#+-]+")
_GROUPED_NUMBER = re.compile(
    r"(?=[\d+(])(?<![\w+.-])(?:\+\d(?:[ ().-]{0,2}\d){9,13}|\d{4}(?: \d{4}){3}"
    r"|(?:\(\d{3}\) ?|\d{3}[ .])\d{3,4}[ .-]?\d{4})(?![\w-])",
    re.ASCII,
)
"""A phone or card number that is written in several words."""
_GROUPING = b" ()._-"
_PHONE = re.compile(r"(?:\+\d{0,4}|(?:(?:00)?86)?1(?=[2-9])|0)(\d{10})")
_PRIVATE_CUE = re.compile(
    r"@|\b(?:ord|acc|inv|id\b|card|phone|mobile|number|ticket|booking|reserv|passport|member|customer|track"
    r"|ref|case|policy|patient|ssn|token|key|password|code)|[单号卡]|账户|手机|电话|身份证|护照|密码",
    re.IGNORECASE | re.ASCII,
)


class Sighting(NamedTuple):
    turn: Turn
    part: Part


class Clue(NamedTuple):
    text: str
    """A message or an identifier, as it is spelled."""
    key: str
    """What all its spellings share."""
    is_identifier: bool = False


class _Seen:
    """A session's texts in the order in which they came, joined so that a search is one call."""

    def __init__(self, sightings: list[Sighting]) -> None:
        first: dict[str, int] = {}
        for turn, part in sorted(sightings, key=lambda sighting: sighting.turn.order):
            first.setdefault(part.text, turn.order)
        self._texts = list(first)
        self._text = "\0".join(first)
        self._orders = list(first.values())
        self._ends = _ends(self._texts)

    def holds(self, clue: Clue, until: int) -> bool:
        """Look in all that came up to the turn of this order. An identifier counts in any spelling."""
        end = self._ends[bisect_right(self._orders, until)]
        if self._text.find(clue.text, 0, end) >= 0:
            return True
        if not clue.is_identifier:
            return False
        text, ends = self._ungrouped
        return text.find(_without_grouping(clue.key), 0, ends[bisect_right(self._orders, until)]) >= 0

    @cached_property
    def _ungrouped(self) -> tuple[str, list[int]]:
        texts = list(map(_without_grouping, self._texts))
        return "\0".join(texts), _ends(texts)


@dataclass
class _Contents:
    """A session's texts, by how they came into it."""

    inputs: list[Sighting] = field(default_factory=list)
    """What we saw its user send."""
    queued: list[Sighting] = field(default_factory=list)
    """Unanswered messages ahead of an input: the same user's, unless another is known to have sent them."""
    handed: list[Sighting] = field(default_factory=list)
    """History and memory that we did not see it produce."""
    sources: list[Sighting] = field(default_factory=list)
    """Prompts, retrieved text, tool results and the model's own answers."""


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
    """Its message is only the quotation so far."""
    whole_message: bool
    short: bool
    opening: bool
    answers: tuple[str, ...]
    """What the assistant says beside it."""
    typed: tuple[tuple[int, int], ...]
    """The digests of the user messages beside it: as they are, and stripped."""


class _Exposure(NamedTuple):
    """What one session's user said and was shown, by digest."""

    recorded_id: str
    users: frozenset[str]
    said: dict[int, _Said]
    handed: frozenset[int]
    shown: list[_Shown]

    def same_owner(self, other: "_Exposure") -> bool:
        if self.users and other.users:
            return not self.users.isdisjoint(other.users)
        return self.recorded_id == other.recorded_id


_Speakers = dict[int, list[tuple[_Said, _Exposure]]]
"""Who said each thing, the first speaker first."""


@dataclass(frozen=True)
class SessionLeak(Rule[Finding | _Exposure]):
    """What one user said is in another user's context.

    A message from one session, or an address or an order number out of it, turns up in the history,
    summary or key facts of another; or one session serves two user ids. An identifier counts in any
    letter case or grouping, and in a tool call that this session's model did not make. It needs
    recorded session ids. It is no leak when both users typed it, when both sessions have the same user
    id, or when it came from a shared prompt, an example, retrieved text or a tool. A coding agent's
    own log is one person's, so its resumed and forked sessions are no leak either.

    Example: the history is a list on the class and not on the instance, so Bob's first request
    holds Alice's "ship order A-88231 to 12 Elm Street".
    """

    id = "session-leak"
    group = "isolation"
    severity = Severity.ERROR
    fix = "Key history and memory by user and session; look for a global, a class attribute or a default id."
    compares_turns = False
    needs_all_files = True

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | _Exposure | Coverage]:
        if session.identity is not Identity.RECORDED:
            yield Coverage(False, NO_SESSION_IDS)
            return
        users = user_ids(session)
        if len(users) > 1:
            yield self._shared(session)
        if not session.main.turns[0].call.request.rebuilt:
            contents = _contents(analysis, session)
            yield _Exposure(
                session.threads[0].turns[0].call.labels.session,
                frozenset(users),
                _said(contents),
                frozenset(digest(part.text) for _, part in contents.handed),
                list(self._shown(analysis, session, contents)),
            )

    def merge(self, hits: Sequence[Finding | _Exposure]) -> Iterator[Finding]:
        yield from one_per_subject(hit for hit in hits if isinstance(hit, Finding))
        exposures = [hit for hit in hits if isinstance(hit, _Exposure)]
        said = ((key, one, exposure) for exposure in exposures for key, one in exposure.said.items())
        speakers: _Speakers = defaultdict(list)
        for key, one, exposure in sorted(said, key=lambda entry: entry[1].turn.order):
            speakers[key].append((one, exposure))
        yield from one_per_subject(filter(None, (_first_leak(one, speakers) for one in exposures)))

    def _shared(self, session: Session) -> Finding:
        users = user_ids(session)
        (first, _), (second, turn), *_ = users.items()
        return self.finding(
            turn,
            f"one session serves {len(users):,} users: {quote(second)} continues where {quote(first)} began",
            subject="two users in one session",
            command=("show", f"turn{turn.number}"),
            fix="Give each user's conversation an id of its own, and check its owner before loading it.",
        )

    def _shown(self, analysis: Analysis, session: Session, contents: _Contents) -> Iterator[_Shown]:
        sightings = sorted([*contents.handed, *contents.queued], key=lambda sighting: sighting.turn.order)
        clues: dict[str, tuple[Clue, Sighting]] = {}
        for sighting in sightings:
            for clue in _clues(sighting.part):
                clues.setdefault(clue.key, (clue, sighting))
        own = _Seen([*contents.sources, *contents.inputs])
        replies = _Seen([*_replies(analysis, session)] if clues else [])
        beside = cache(lambda turn: _beside(contents, turn))
        for clue, (turn, part) in islice(clues.values(), _MOST_SUSPECTS):
            if own.holds(clue, turn.order) or replies.holds(clue, turn.order - 1):
                continue
            finding = self.finding(
                turn,
                quote(clue.text),
                subject="another session's words",
                tokens=analysis.tokens(part, turn),
                evidence=[f"it is in the {part.partition} partition"],
                block=part.block,
                command=("show", f"turn{turn.number}", "--partition", part.partition),
            )
            whole, short = (
                part.typed and clue.text == part.text.strip(),
                len(clue.text.encode()) < _UNMISTAKABLE,
            )
            yield _Shown(digest(clue.key), finding, whole, short, turn.previous is None, *beside(turn))


def user_ids(session: Session) -> dict[str, Turn]:
    """Return the users that a session served, each with their first turn."""
    found: dict[str, Turn] = {}
    for turn in session.turns():
        if turn.call.labels.user:
            found.setdefault(turn.call.labels.user, turn)
    return found


def _contents(analysis: Analysis, session: Session) -> _Contents:
    contents = _Contents()
    for turn in session.turns():
        step = analysis.step(turn)
        arrived = [change.new for change in step.changes if change.new]
        asked = _unanswered_from(turn)
        newest = max((placed.message for placed in arrived if placed.part.typed), default=0)
        answer = _own_answer(step, arrived)
        for message, _, part in arrived:
            others_answer = part.partition is Partition.ASSISTANT and message != answer
            if part.typed and message >= asked:
                kind = contents.inputs if message == newest else contents.queued
            elif part.typed or part.partition in _MEMORY or others_answer or _others_call(part, step):
                kind = contents.handed
            else:
                kind = contents.sources
            if kind is contents.inputs and (flattened := _FLATTENED.match(part.text[:_SCANNED])):
                contents.handed.append(Sighting(turn, part._replace(text=flattened[0])))
                part = part._replace(text=part.text[flattened.end() :])
            kind.append(Sighting(turn, part))
    return contents


def _unanswered_from(turn: Turn) -> int:
    """Return where the messages after the model's last one begin."""
    history = turn.snapshot.history
    return len(history) - sum(1 for _ in takewhile(lambda m: m.role is not Role.ASSISTANT, reversed(history)))


def _own_answer(step: Step, arrived: list[Placed]) -> int | None:
    """Return the message in which the model's answer to the turn before comes back."""
    answers = (placed.message for placed in arrived if placed.part.block.role is Role.ASSISTANT)
    return next(answers, None) if step.before else None


def _others_call(part: Part, step: Step) -> bool:
    """Whether this is a tool call that the model is not known, or likely, to have just made."""
    if part.partition is not Partition.TOOL_CALLS:
        return False
    if step.before is None:
        return True
    reply = step.before.call.reply.blocks
    return reply is not None and all(block.text != part.text for block in reply)


def _private_identifiers(text: str) -> list[Clue]:
    """Addresses, and the numbers of orders, accounts and the like. A product's name is nobody's."""
    text = text[:_SCANNED]
    return _identifiers(text) if _PRIVATE_CUE.search(text) else []


def _identifiers(text: str) -> list[Clue]:
    spelled = (text[value.start : value.end].lstrip("#") for value in find_identifiers(text))
    found = [*filter(_PRIVATE_SHAPE.fullmatch, spelled), *_GROUPED_NUMBER.findall(text)]
    return [Clue(identifier, _key(identifier), is_identifier=True) for identifier in found]


def _key(identifier: str) -> str:
    """Leave out letter case, the grouping of a number, and a phone number's country code."""
    if "@" in identifier:
        return identifier.lower()
    key = _without_grouping(identifier)
    return phone[1] if (phone := _PHONE.fullmatch(key)) else key


def _clues(part: Part) -> Iterator[Clue]:
    """Yield what in a text could be a user's words: all of it, an entry of a list, an identifier."""
    text = unescape(part.text[:_SCANNED])
    entries = _ENTRY.findall(text) if part.partition in _MEMORY else [part.text] if part.typed else []
    if entries:
        entries += _QUOTED_LINE.findall(text)
    stripped = (entry.strip("-*• \t\r\n") for entry in entries)
    yield from (Clue(entry, entry) for entry in stripped if len(entry.encode()) >= _SHORTEST)
    yield from _identifiers(text)


def _without_grouping(text: str) -> str:
    return text.lower().encode(errors="replace").translate(None, _GROUPING).decode()


def _ends(texts: list[str]) -> list[int]:
    return [0, *accumulate(len(text) + 1 for text in texts)]


def _replies(analysis: Analysis, session: Session) -> Iterator[Sighting]:
    for turn in session.turns_by_thread():
        yield from (Sighting(turn, part) for part in reply_parts(analysis, turn))


def _said(contents: _Contents) -> dict[int, _Said]:
    given = _Seen([*contents.sources, *contents.handed])
    said: dict[int, _Said] = {}
    for turn, part in contents.inputs:
        answer = " ".join(block.text for block in turn.call.reply.blocks or () if block.kind is Kind.TEXT)
        for clue in (Clue(part.text.strip(), part.text.strip()), *_private_identifiers(part.text)):
            if (key := digest(clue.key)) not in said:
                said[key] = _Said(turn.ref, given.holds(clue, turn.order), answer[:_ANSWER_COMPARED])
    return said


def _beside(contents: _Contents, turn: Turn) -> tuple[tuple[str, ...], tuple[tuple[int, int], ...]]:
    parts = [part for handed_at, part in contents.handed if handed_at is turn]
    answers = (part.text[:_ANSWER_COMPARED] for part in parts if part.partition is Partition.ASSISTANT)
    return tuple(answers), tuple(
        (digest(part.text), digest(part.text.strip())) for part in parts if part.typed
    )


def _first_leak(ours: _Exposure, speakers: _Speakers) -> Finding | None:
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
