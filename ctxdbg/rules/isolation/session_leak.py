import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import NamedTuple

from ctxdbg.analysis import Analysis, Part, Placed, Step
from ctxdbg.facts.values.identifiers import find_identifiers
from ctxdbg.model import Finding, Identity, Kind, Partition, Role, Session, Severity, Turn
from ctxdbg.rules.base import NotRun, Rule
from ctxdbg.rules.common import NO_SESSION_IDS, one_per_subject
from ctxdbg.text.display import quote
from ctxdbg.text.json import unescape
from ctxdbg.text.similarity import containment, terms

_MEMORY = (Partition.SUMMARY, Partition.KEY_FACTS)
_SHORTEST = 16
"""Bytes, so that a Chinese character counts for three letters. Anybody may say something shorter."""
_UNMISTAKABLE = 60
_SCANNED = 20_000
_MOST_SUSPECTS = 200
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
_SEPARATOR = re.compile(r"[ ()._-]")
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

    def is_in(self, texts: Iterable[str]) -> bool:
        texts = list(texts)
        if any(self.text in text for text in texts):
            return True
        if not self.is_identifier:
            return False
        spellings = re.compile(f"{_SEPARATOR.pattern}{{0,2}}".join(map(re.escape, self.key)), re.IGNORECASE)
        return any(map(spellings.search, texts))


class Leak(NamedTuple):
    clue: Clue
    said: Turn
    seen: Sighting


@dataclass
class _Contents:
    """A session's texts, by how they came into it."""

    session: Session
    users: set[str]
    inputs: list[Sighting] = field(default_factory=list)
    """What we saw its user send."""
    queued: list[Sighting] = field(default_factory=list)
    """Unanswered messages ahead of an input: the same user's, unless another is known to have sent them."""
    handed: list[Sighting] = field(default_factory=list)
    """History and memory that we did not see it produce."""
    sources: list[Sighting] = field(default_factory=list)
    """Prompts, retrieved text, tool results and the model's own answers."""

    def same_owner(self, other: "_Contents") -> bool:
        if self.users and other.users:
            return not self.users.isdisjoint(other.users)
        return _recorded_id(self.session) == _recorded_id(other.session)


@dataclass(frozen=True)
class SessionLeak(Rule):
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
    severity = Severity.ERROR
    fix = "Key history and memory by user and session; look for a global, a class attribute or a default id."
    compares_turns = False
    needs_all_files = True

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        sessions = [one for one in analysis.trace.sessions if one.identity is Identity.RECORDED]
        if len(sessions) < len(analysis.trace.sessions):
            yield NotRun(NO_SESSION_IDS, partly=bool(sessions))
        yield from one_per_subject(self._shared(one) for one in sessions if len(user_ids(one)) > 1)
        served = [session for session in sessions if not session.main.turns[0].call.request.rebuilt]
        if len(served) > 1:
            yield from one_per_subject(self._leaked(analysis, leak) for leak in leaks(analysis, served))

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

    def _leaked(self, analysis: Analysis, leak: Leak) -> Finding:
        clue, said, (turn, part) = leak
        return self.finding(
            turn,
            f"{quote(clue.text)}, said in session {quote(said.session.id, 40)} at turn {said.number},"
            " is in this session's context",
            subject="another session's words",
            tokens=analysis.tokens(part, turn),
            evidence=[f"it is in the {part.partition} partition"],
            block=part.block,
            command=("show", f"turn{turn.number}", "--partition", part.partition),
        )


def user_ids(session: Session) -> dict[str, Turn]:
    """Return the users that a session served, each with their first turn."""
    found: dict[str, Turn] = {}
    for turn in session.turns():
        if turn.call.labels.user:
            found.setdefault(turn.call.labels.user, turn)
    return found


def leaks(analysis: Analysis, sessions: list[Session]) -> list[Leak]:
    """Return the first leak into each of these sessions."""
    contents = {session: _contents(analysis, session) for session in sessions}
    if not any(one.handed or one.queued for one in contents.values()):
        return []
    speakers: defaultdict[str, dict[Session, Turn]] = defaultdict(dict)
    inputs = (sighting for one in contents.values() for sighting in one.inputs)
    for turn, part in sorted(inputs, key=lambda sighting: sighting.turn.order):
        for key in (part.text.strip(), *(clue.key for clue in _private_identifiers(part.text))):
            speakers[key].setdefault(turn.session, turn)
    found = (_first_leak(one, contents, speakers) for one in contents.values())
    return [leak for leak in found if leak]


def _recorded_id(session: Session) -> str:
    return session.threads[0].turns[0].call.labels.session


def _contents(analysis: Analysis, session: Session) -> _Contents:
    contents = _Contents(session, set(user_ids(session)))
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
    key = _SEPARATOR.sub("", identifier.lower())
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


def _first_leak(
    ours: _Contents, contents: dict[Session, _Contents], speakers: dict[str, dict[Session, Turn]]
) -> Leak | None:
    suspects: dict[str, Leak] = {}
    for seen in sorted([*ours.handed, *ours.queued], key=lambda sighting: sighting.turn.order):
        for clue in _clues(seen.part):
            said = next(iter(speakers.get(clue.key, {}).values()), None)
            if said and said.order < seen.turn.order and not ours.same_owner(contents[said.session]):
                suspects.setdefault(clue.key, Leak(clue, said, seen))
    for leak in islice(suspects.values(), _MOST_SUSPECTS):
        theirs = contents[leak.said.session]
        shared = _holds(leak.clue, [*theirs.sources, *theirs.handed], leak.said)
        own = _holds(leak.clue, [*ours.sources, *ours.inputs], leak.seen.turn) or _model_said(leak)
        if not shared and not own and not _said_before_the_log(leak, ours, theirs, speakers):
            return leak
    return None


def _holds(clue: Clue, sightings: list[Sighting], until: Turn) -> bool:
    return clue.is_in(part.text for turn, part in sightings if turn.order <= until.order)


def _model_said(leak: Leak) -> bool:
    earlier = (turn for turn in leak.seen.turn.session.turns() if turn.order < leak.seen.turn.order)
    return leak.clue.is_in(block.text for turn in earlier for block in turn.call.reply.blocks or ())


def _said_before_the_log(
    leak: Leak, ours: _Contents, theirs: _Contents, speakers: dict[str, dict[Session, Turn]]
) -> bool:
    """A log may lack some of a session's calls, on which its own user said the same."""
    if not leak.seen.part.typed or leak.clue.text != leak.seen.part.text.strip():
        return False
    beside = [part for turn, part in ours.handed if turn is leak.seen.turn]
    given = terms(" ".join(b.text for b in leak.said.call.reply.blocks or () if b.kind is Kind.TEXT))
    answers = [terms(part.text) for part in beside if part.partition is Partition.ASSISTANT]
    answered_alike = any(containment(given, answer) >= _SAME_ANSWER for answer in answers)
    if given and answers and not answered_alike and leak.seen.turn.previous is None:
        return True
    examples = {part.text for _, part in theirs.handed}
    unlogged = any(p.typed and p.text not in examples and p.text.strip() not in speakers for p in beside)
    common = len(speakers[leak.clue.key]) > 1 and not answered_alike
    return common or (unlogged and len(leak.clue.text.encode()) < _UNMISTAKABLE)
