"""Groups the things that the user asks for again and again.

Each clause gets several keys: a known chore, a pair of its words, a single word, or what the agent did next.
A key scores the force of its best clause in each session. The best keys take their clauses first.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.pipeline.advice.chores import Chore, chore_done
from ctxdbg.pipeline.advice.clauses import ASKING, STANDING, TELLING, WONDERING, Clause, clauses_of, terms_of
from ctxdbg.pipeline.advice.items import Advice, AdviceKind
from ctxdbg.pipeline.advice.observations import Place, UserMessage
from ctxdbg.pipeline.advice.project import FEWEST_SESSIONS, ObservedSession, Project
from ctxdbg.pipeline.advice.remedies import is_safe
from ctxdbg.pipeline.advice.standing_lines import Asked, best_wording, fix_for, last_step
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import base_name, is_plain


class _Evidence(Enum):
    """What the clauses under a key have in common."""

    CHORE = auto()
    COMMAND = auto()
    FILE = auto()
    PAIR = auto()
    WORD = auto()


class _Key(NamedTuple):
    evidence: _Evidence
    terms: tuple[str, ...] = ()
    chore: Chore | None = None


_ACTIONS = (_Evidence.COMMAND, _Evidence.FILE)
_TRUST = {_Evidence.CHORE: 1.5, _Evidence.WORD: 0.8}
_LEAST_SCORE = 1.7
_OPENING = 0.7
"""A session's first message is mostly its task, and a later one more often a correction."""
_PAIR_REACH = 3
_SHORT_MESSAGE = 2
_FEW_TERMS = 6
_STANDING_SHARE = 0.4
_NAME = lazy_regex(r"\w[._-]\w")
"""A word such as `design-notes` names one thing, so a single shared word is evidence."""
_MOSTLY = 0.6
_SOURCE_CODE = lazy_regex(
    r"\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|vue|svelte|s?css|html)$"
)
_DRIVING_PROGRAMS = {"git", "gh", "glab"}


def recurring_requests(project: Project) -> Iterator[Advice]:
    messages = list(_typed_messages(project))
    asked = [
        Asked(session, message, clause)
        for session, message in messages
        for sentence in message.sentences
        for clause in clauses_of(sentence)
    ]
    topics = _topics(project)
    members: defaultdict[_Key, list[Asked]] = defaultdict(list)
    for item in asked:
        for key in _keys(item, topics):
            members[key].append(item)
    for key, items in _by_action(messages).items():
        members[key] += items
    taken: set[tuple[ObservedSession, int, str]] = set()
    groups = {key: _convincing(key, items) for key, items in members.items() if len(items) >= FEWEST_SESSIONS}
    scores = {key: _score(key, items) for key, items in groups.items() if items}
    for key in sorted(scores, key=lambda key: -scores[key]):
        free = [item for item in groups[key] if _identity(key, item) not in taken]
        if (score := _score(key, free)) >= _LEAST_SCORE and len(free) >= _MOSTLY * len(groups[key]):
            taken.update(
                (i.session, i.message.place.line, text) for i in free for text in ("", i.clause.text)
            )
            yield _advice(project, key, free, score)


def _identity(key: _Key, item: Asked) -> tuple[ObservedSession, int, str]:
    """What the agent did answers a whole message, whereas a message may hold two requests."""
    return item.session, item.message.place.line, "" if key.evidence in _ACTIONS else item.clause.text


def _typed_messages(project: Project) -> Iterator[tuple[ObservedSession, UserMessage]]:
    """Leave out what a script or a button sent: the same opening, or the same long text, in many sessions."""
    messages = [(session, message) for session in project.sessions for message in session.observed.messages]
    copies = Counter(message.sentences for _, message in messages)
    for session, message in messages:
        is_long = (
            len(message.sentences) > _SHORT_MESSAGE or len(terms_of(" ".join(message.sentences))) > _FEW_TERMS
        )
        if copies[message.sentences] < FEWEST_SESSIONS or not (message.is_first or is_long):
            yield session, message


def _topics(project: Project) -> set[str]:
    """Return the words that name the project's subject, which are those in the paths of its files."""
    in_paths: Counter[str] = Counter()
    for session in project.sessions:
        in_paths.update({term for path in session.observed.edited for term in terms_of(_path_words(path))})
    return {term for term, sessions in in_paths.items() if sessions > 1}


def _path_words(path: str) -> str:
    return re.sub(r"[\W_]|(?<=[a-z])(?=[A-Z])", " ", path)


def _keys(item: Asked, topics: set[str]) -> Iterator[_Key]:
    clause = item.clause
    # For an application's users, "write the docs" is the task itself.
    if chores := [c for c in clause.chores if item.session.observed.client or not c.when]:
        yield from (_Key(_Evidence.CHORE, chore=chore) for chore in chores)
        return
    terms = clause.terms
    for position, term in enumerate(terms):
        if term not in topics or clause.force == STANDING:
            yield _Key(_Evidence.WORD, (term,))
        for other in terms[position + 1 : position + 1 + _PAIR_REACH]:
            if (clause.force == STANDING and clause.is_order) or not topics.issuperset((term, other)):
                yield _Key(_Evidence.PAIR, tuple(sorted((term, other))))


def _convincing(key: _Key, items: list[Asked]) -> list[Asked]:
    """Return the clauses under a key that are one request, or none if the key is only a topic.

    A topic turns up in questions and reports as often as in orders.
    """
    if key.chore or key.evidence in _ACTIONS:
        return items
    standing = [item for item in items if item.clause.force == STANDING]
    if not standing and len({item.clause.text for item in items}) == 1:
        return []  # People vary their words, and a button does not.
    orders = [item for item in items if item.clause.force >= ASKING]
    terse = [item for item in items if _is_terse(key, item.clause)]
    stated = [item for item in standing if _is_whole(item.clause)]
    is_rule = _sessions(stated) >= 2 and len(standing) >= _STANDING_SHARE * len(items)
    is_mostly_orders = len(orders) >= _MOSTLY * len(items)
    if not items[0].session.observed.client:
        return standing if is_rule else []  # What else an application's users repeat is its job.
    if key.evidence is _Evidence.PAIR:
        is_repeated = len(terse) == len(items) or (_sessions(terse) >= 2 and is_mostly_orders)
        return items if is_rule or is_repeated else []
    if _NAME.search(key.terms[0]):
        return items if standing and is_mostly_orders else []
    # A single common word proves little, unless it is nearly all that the user said.
    is_plain_rule = _sessions(item for item in stated if _is_terse(key, item.clause)) >= 2
    return orders if is_rule and is_plain_rule and len(terse) >= _MOSTLY * len(orders) else []


def _sessions(items: Iterable[Asked]) -> int:
    return len({item.session for item in items})


def _by_action(messages: Iterable[tuple[ObservedSession, UserMessage]]) -> dict[_Key, list[Asked]]:
    """Group short follow-ups by the one thing that the agent then did, whatever their words."""
    members: defaultdict[_Key, list[Asked]] = defaultdict(list)
    for session, message in messages:
        clauses = [clause for sentence in message.sentences for clause in clauses_of(sentence)]
        is_follow_up = not message.is_first and sum(len(clause.terms) for clause in clauses) <= _FEW_TERMS
        telling = [clause for clause in clauses if clause.terms]
        if is_follow_up and telling and not any(c.chores for c in clauses) and (key := _action_key(message)):
            members[key].append(Asked(session, message, max(telling, key=lambda clause: clause.force)))
    return members


def _action_key(message: UserMessage) -> _Key | None:
    if not message.edited:
        is_telling = message.ran and _DRIVING_PROGRAMS.isdisjoint(message.ran)
        return _Key(_Evidence.COMMAND, message.ran) if is_telling else None
    if chore := chore_done(message.edited, " ".join(message.sentences)):
        return _Key(_Evidence.CHORE, chore=chore)
    if len(message.edited) == 1 and not _SOURCE_CODE.search(message.edited[0]):
        return _Key(_Evidence.FILE, (base_name(message.edited[0]),))
    return None


def _score(key: _Key, items: Sequence[Asked]) -> float:
    best: dict[ObservedSession, float] = {}
    for session, message, clause in items:
        force = _force(key, clause) * (_OPENING if message.is_first else 1)
        best[session] = max(best.get(session, 0), force)
    return _TRUST.get(key.evidence, 1) * sum(best.values()) if len(best) >= FEWEST_SESSIONS else 0


def _force(key: _Key, clause: Clause) -> float:
    if key.chore and key.chore not in clause.chores:
        return TELLING
    if key.chore or key.evidence in _ACTIONS or _is_terse(key, clause):
        return max(clause.force, ASKING)
    # Two words say little about a long clause.
    return clause.force * math.pow(len(key.terms) / len(clause.terms), 0.25)


def _is_terse(key: _Key, clause: Clause) -> bool:
    """True if the shared words are nearly all that the clause says."""
    return len(clause.terms) <= len(key.terms) + 1 and clause.force > WONDERING and _is_whole(clause)


def _is_whole(clause: Clause) -> bool:
    """False for a fragment of a longer sentence, such as an item of a list."""
    return clause.is_order or len(clause.text) >= len(clause.sentence) / 2


def _advice(project: Project, key: _Key, items: Sequence[Asked], score: float) -> Advice:
    worded = best_wording(items, key.chore)
    by_message: dict[tuple[ObservedSession, Place], Asked] = {}
    for item in worded:
        by_message.setdefault((item.session, item.message.place), item)
    if key.evidence is _Evidence.FILE and is_plain(key.terms[0]):
        fix = last_step(f"update `{key.terms[0]}`", key.terms[0])
    elif key.evidence is _Evidence.COMMAND and is_safe(key.terms) and project.has_worked(key.terms):
        fix = last_step(f"run `{' '.join(key.terms)}`", " ".join(key.terms))
    else:
        fix = fix_for(project, worded, key.chore)
    best = worded[0]
    who = "you" if best.session.observed.client else "users"
    is_named = not best.clause.is_order and best.clause.text.isascii()
    about, subjects = (
        (f"it to {key.chore.name}", ()) if key.chore and is_named else ("{}", (best.clause.text,))
    )
    return Advice(
        AdviceKind.REQUEST,
        f"{who} keep asking {about}",
        subjects,
        [
            session.occurrence(message.place, clause.sentence)
            for session, message, clause in by_message.values()
        ],
        fix,
        weight=score,
    )
