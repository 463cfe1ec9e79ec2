"""Groups the things that the user asks for again and again.

Each clause gets several keys: a known chore, a word, a pair of words, or what the agent did next.
A key scores the force of its best clause in each session. The best keys take their clauses first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.pipeline.advice.chores import Chore, chore_done
from ctxdbg.pipeline.advice.clauses import (
    ASKING,
    CORRECTING,
    FEW_TERMS,
    TELLING,
    WONDERING,
    clauses_of,
    terms_of,
)
from ctxdbg.pipeline.advice.items import Advice, AdviceKind
from ctxdbg.pipeline.advice.project import FEWEST_SESSIONS, ObservedSession, Occurrence, Project
from ctxdbg.pipeline.advice.remedies import is_safe
from ctxdbg.pipeline.advice.standing_lines import Asked, best_wording, fix_for, last_step
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import base_name, is_plain


class _Evidence(Enum):
    """What the clauses under a key have in common."""

    CHORE = auto()
    COMMAND = auto()
    FILE = auto()
    WORDS = auto()


class _Key(NamedTuple):
    evidence: _Evidence
    terms: tuple[str, ...] = ()
    chore: Chore | None = None


_LEAST_SCORE = 1.75
_TRUST_IN_A_CHORE = 1.5
_TRUST_IN_A_TOPIC = 0.7
_OPENING = 0.7
"""A session's first message is mostly its task, and a later one more often a correction."""
_PAIR_REACH = 3
_SHORT_MESSAGE = 2
_FITS_A_LINE = 50
_OTHER_TERMS = 2
"""A clause is about a key if it has no more other words than this."""
_MOSTLY = 0.6
_FEWEST_ORDERS = 0.4
_NAME = lazy_regex(r"\w[_-]\w|\d{4}")
"""A word such as `design-notes` or a port's number names one thing, also in a long clause."""
_SOURCE_CODE = lazy_regex(
    r"\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|vue|svelte|s?css|html)$"
)
_GENERAL_PROGRAMS = {"git", "gh", "glab", "rm", "mv", "cp", "mkdir"}
"""An agent runs these after any kind of request."""


def recurring_requests(project: Project) -> Iterator[Advice]:
    members: defaultdict[_Key, list[Asked]] = defaultdict(list)
    for asked in _typed_clauses(project):
        for item in asked:
            for key in _keys(item):
                members[key].append(item)
        if action := _action_key(asked):
            members[action].append(max(asked, key=lambda item: (bool(item.clause.terms), item.clause.force)))
    topics = _topics(project)
    groups = {key: _convincing(key, items) for key, items in members.items() if len(items) >= FEWEST_SESSIONS}
    scores = {key: _score(key, items, topics) for key, items in groups.items() if items}
    taken: set[tuple[ObservedSession, int, str]] = set()
    for key in sorted(scores, key=lambda key: -scores[key]):
        free = [item for item in groups[key] if _identity(key, item) not in taken]
        if (score := _score(key, free, topics)) >= _LEAST_SCORE and len(free) >= _MOSTLY * len(groups[key]):
            taken.update(
                (i.session, i.message.place.line, text) for i in free for text in ("", i.clause.text)
            )
            yield _advice(project, key, free, score)


def _identity(key: _Key, item: Asked) -> tuple[ObservedSession, int, str]:
    """A short message is one request, unless it lists chores. A long one may hold several."""
    is_one = item.size <= FEW_TERMS and not key.chore
    return item.session, item.message.place.line, "" if is_one else item.clause.text


def _typed_clauses(project: Project) -> Iterator[list[Asked]]:
    """Yield the clauses of each message. A script sends the same opening or long text many times."""
    messages = [(session, message) for session in project.sessions for message in session.observed.messages]
    copies = Counter(message.sentences for _, message in messages)
    for session, message in messages:
        clauses = [clause for sentence in message.sentences for clause in clauses_of(sentence)]
        size = sum(len(clause.terms) for clause in clauses)
        is_long = len(message.sentences) > _SHORT_MESSAGE or size > FEW_TERMS
        if clauses and (copies[message.sentences] < FEWEST_SESSIONS or not (message.is_first or is_long)):
            yield [Asked(session, message, clause, size) for clause in clauses]


def _topics(project: Project) -> set[str]:
    """Return the words that name the project's subject, which are those in the paths of its files."""
    in_paths: Counter[str] = Counter()
    for session in project.sessions:
        words = re.sub(r"[\W_]|(?<=[a-z])(?=[A-Z])", " ", " ".join(session.observed.edited))
        in_paths.update(terms_of(words))
    return {term for term, sessions in in_paths.items() if sessions > 1}


def _keys(item: Asked) -> Iterator[_Key]:
    clause = item.clause
    # For an application's users, "write the docs" is the task itself.
    if chores := [c for c in clause.chores if item.session.observed.client or not c.when]:
        yield from (_Key(_Evidence.CHORE, chore=chore) for chore in chores)
        return
    for position, term in enumerate(clause.terms):
        yield _Key(_Evidence.WORDS, (term,))
        for other in clause.terms[position + 1 : position + 1 + _PAIR_REACH]:
            yield _Key(_Evidence.WORDS, tuple(sorted((term, other))))
    if clause.forbids and len(clause.terms) == 1:
        yield _Key(_Evidence.WORDS, ("no", *clause.terms))


def _action_key(asked: Sequence[Asked]) -> _Key | None:
    """Name the one thing that the agent did after a short follow-up, whatever its words were."""
    message, size = asked[0].message, asked[0].size
    if message.is_first or not 0 < size <= FEW_TERMS or any(item.clause.chores for item in asked):
        return None
    if not message.edited:
        is_telling = message.ran and _GENERAL_PROGRAMS.isdisjoint(message.ran)
        return _Key(_Evidence.COMMAND, message.ran) if is_telling else None
    if chore := chore_done(message.edited, " ".join(message.sentences)):
        return _Key(_Evidence.CHORE, chore=chore)
    if len(message.edited) == 1 and not _SOURCE_CODE.search(message.edited[0]):
        return _Key(_Evidence.FILE, (base_name(message.edited[0]),))
    return None


def _convincing(key: _Key, items: list[Asked]) -> list[Asked]:
    """Return the clauses under a key that are one request, or none if its words are only a topic.

    A topic mostly turns up in passing: in long messages, in questions and in reports.
    """
    if key.chore:
        return items
    if len({item.clause.text for item in items}) == 1 and not _corrects(items[0]):
        return []  # Identical wording suggests a button or a script, because people vary their words.
    if key.evidence is not _Evidence.WORDS:
        return items
    about = [item for item in items if _is_about(key, item)]
    corrections = _sessions(item for item in about if _corrects(item))
    if not items[0].session.observed.client:
        # An application's users repeat requests because that is its purpose. Only corrections count.
        about = [item for item in about if item.clause.force > WONDERING and not item.message.is_first]
        if corrections < _MOSTLY * _sessions(items):
            return []
    orders = _sessions(item for item in about if item.clause.is_order or _corrects(item))
    if not any(_is_terse(key, item) and (item.clause.is_order or _corrects(item)) for item in about):
        return []  # Each of them is mostly about its own task, so none can stand as a rule.
    needed = 2 if corrections or _NAME.search(key.terms[0]) else FEWEST_SESSIONS
    is_specific = len(key.terms) > 1 or _NAME.search(key.terms[0])
    # A single common word proves less, so more of its uses have to fit.
    share = _sessions(about) / _sessions(items) if is_specific else len(about) / len(items)
    return about if orders >= max(needed, _FEWEST_ORDERS * _sessions(about)) and share >= _MOSTLY else []


def _corrects(item: Asked) -> bool:
    return item.clause.force == CORRECTING and (item.clause.is_order or item.size <= FEW_TERMS)


def _is_about(key: _Key, item: Asked) -> bool:
    clause = item.clause
    if _NAME.search(key.terms[0]) or (len(key.terms) > 1 and (_corrects(item) or item.size <= FEW_TERMS)):
        return True
    return _is_terse(key, item) and (
        item.size <= FEW_TERMS or _corrects(item) or (clause.is_order and len(key.terms) > 1)
    )


def _is_terse(key: _Key, item: Asked) -> bool:
    return len(item.clause.terms) <= len(key.terms) + _OTHER_TERMS


def _sessions(items: Iterable[Asked]) -> int:
    return len({item.session for item in items})


def _score(key: _Key, items: Sequence[Asked], topics: set[str]) -> float:
    best: dict[ObservedSession, float] = {}
    for session, message, clause, _ in items:
        force = clause.force
        if key.evidence is not _Evidence.WORDS:
            force = TELLING if key.chore and key.chore not in clause.chores else max(force, ASKING)
        best[session] = max(best.get(session, 0), force * (_OPENING if message.is_first else 1))
    is_topic = key.evidence is _Evidence.WORDS and topics.issuperset(key.terms)
    trust = _TRUST_IN_A_CHORE if key.chore else _TRUST_IN_A_TOPIC if is_topic else 1
    return trust * sum(best.values()) if len(best) >= FEWEST_SESSIONS else 0


def _occurrence(item: Asked) -> Occurrence:
    is_long = sum(map(len, item.message.sentences)) > _FITS_A_LINE
    return item.session.occurrence(
        item.message.place, item.clause.sentence, item.clause.text if is_long else ""
    )


def _advice(project: Project, key: _Key, items: Sequence[Asked], score: float) -> Advice:
    worded = best_wording(items, key.chore)
    by_message: dict[tuple[ObservedSession, int], Asked] = {}
    for item in worded:
        by_message.setdefault((item.session, item.message.place.line), item)
    if key.evidence is _Evidence.FILE and is_plain(key.terms[0]):
        fix = last_step(f"update `{key.terms[0]}`", key.terms[0])
    elif key.evidence is _Evidence.COMMAND and is_safe(key.terms) and project.has_worked(key.terms):
        fix = last_step(f"run `{' '.join(key.terms)}`", " ".join(key.terms))
    else:
        fix = fix_for(project, worded, key.chore)
    who, best = "you" if worded[0].session.observed.client else "users", worded[0].clause
    title = f"{who} keep saying {{}}"
    subjects: tuple[str, ...] = (best.text,)
    if key.chore and not best.is_order and best.text.isascii():
        title, subjects = f"{who} keep asking it to {key.chore.name}", ()
    occurrences = list(map(_occurrence, by_message.values()))
    return Advice(AdviceKind.REQUEST, title, subjects, occurrences, fix, weight=score)
