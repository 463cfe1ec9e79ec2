"""Turns a request that the user keeps making into a standing instruction, in the user's own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ctxdbg.pipeline.advice.chores import AT_THE_END, Chore, chores_in
from ctxdbg.pipeline.advice.clauses import CORRECTING, Clause, clauses_of, terms_of, without_courtesy
from ctxdbg.pipeline.advice.items import Fix
from ctxdbg.pipeline.advice.observations import UserMessage
from ctxdbg.pipeline.advice.project import ObservedSession, Project
from ctxdbg.pipeline.advice.remedies import is_safe
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import base_name, is_plain
from ctxdbg.support.text.similarity import has_chinese

_COMMITS = lazy_regex(r"\bcommit|提交", re.IGNORECASE)
_BEFORE_COMMIT = ("Before you commit", "每次提交之前")
_LAST_STEP = lazy_regex(
    r"(?:run|update|delete|clean|rebuild|regenerate|restart|bump)\b(?!.* (?:in|inside|with|through|from) )"
    r"|更新|同步",
    re.IGNORECASE,
)
_POINTS_BACK = lazy_regex(r"\b(?:it|this|these|those|them)\b|^\w+ that\b|[这那它]")
"""Such a word means nothing outside its session."""
_FILLER = lazy_regex(r" (?:for (?:that|this) )?please\b")
_LABELLED_NAME = lazy_regex(r"\b([A-Z][a-z]+): ?([A-Z][a-z]+)\b")
_PLAIN_OPENING = lazy_regex(r"[A-Za-z][a-z'’]*+(?:[ ,]|$)")
"""Any other word keeps its case. It may be a file's name, or a secret that is recognised by its prefix."""
_SAME_LINE = 0.7
_ASIDE = 0.3
"""A word that fewer of the other requests hold than this share belongs to one task only."""


class Asked(NamedTuple):
    session: ObservedSession
    message: UserMessage
    clause: Clause
    size: int
    """The number of terms in the whole message."""


def best_wording(items: Sequence[Asked], chore: Chore | None) -> list[Asked]:
    """Put first the clause that is an order, and says what the others say and little else."""
    shared = Counter(term for item in items for term in item.clause.terms)

    def merit(item: Asked) -> tuple[bool, float]:
        clause = item.clause
        typical = sum((shared[term] - 1) / (len(items) - 1) - _ASIDE for term in clause.terms)
        firmness = 0 if chore and chore.when else clause.force / 2
        is_vague = not chore and _POINTS_BACK.search(clause.text) is not None
        form = clause.is_order + clause.forbids / 2 - is_vague - len(clause.text) / 200
        return chore in clause.chores, form + firmness + typical

    return sorted(items, key=merit, reverse=True)


def last_step(step: str, name: str) -> Fix:
    return Fix(f"{AT_THE_END[0]}, {step}.", is_stated_in=lambda line: name in line)


def fix_for(project: Project, worded: Sequence[Asked], chore: Chore | None) -> Fix:
    clause = worded[0].clause
    if chore:
        return Fix(
            _line_for_chore(project, worded, chore), is_stated_in=lambda line: chore in chores_in(line)
        )
    terms = set(clause.terms)
    return Fix(
        _sentence(AT_THE_END if _LAST_STEP.match(clause.text) else None, _whole_rule(clause)),
        is_stated_in=lambda line: len(terms.intersection(terms_of(line))) >= _SAME_LINE * len(terms),
    )


def _whole_rule(clause: Clause) -> str:
    """Keep both halves of a correction such as "don't do this, use that"."""
    clauses = clauses_of(clause.sentence)
    is_one_rule = len(clauses) == 2 and all(c.terms and c.force == CORRECTING for c in clauses)
    return without_courtesy(clause.sentence) if is_one_rule else clause.text


def _line_for_chore(project: Project, worded: Sequence[Asked], chore: Chore) -> str:
    clause, when = worded[0].clause, chore.when
    is_instruction = chore in clause.chores and (clause.is_order or (clause.force == CORRECTING and not when))
    # "Add tests" says less than the chore's name does, but "update NEWS.md" says more.
    is_bare = clause.text.isascii() and all(term in chore.name for term in clause.terms)
    others = {term for item in worded[1:] for term in item.clause.terms}
    is_typical = not clause.text.isascii() or not others.isdisjoint(clause.terms)
    text = clause.text if is_instruction and is_typical and not is_bare else chore.name
    with_commit = sum(bool(_COMMITS.search(item.clause.sentence)) for item in worded)
    if when == AT_THE_END and with_commit >= len(worded) / 2:
        when = _BEFORE_COMMIT
    if chore.name.startswith("run ") and (command := _usual_command(project, worded)):
        text += f" (`{command}`)"
    return _sentence(when, _with_real_file_name(text, worded) + _usual_name(text, worded))


def _with_real_file_name(text: str, worded: Sequence[Asked]) -> str:
    """People type `news.md` for `NEWS.md`."""
    names = {base_name(path).lower(): base_name(path) for item in worded for path in item.message.edited}
    files = {typed: f"`{name}`" for typed, name in names.items() if "." in name and is_plain(name)}
    return " ".join(files.get(word.lower().lstrip("@"), word) for word in text.split(" "))


def _usual_name(text: str, worded: Sequence[Asked]) -> str:
    """Return a name that most of the requests add, such as the board on which to file an issue."""
    sessions: defaultdict[str, set[ObservedSession]] = defaultdict(set)
    for item in worded:
        for label, name in _LABELLED_NAME.findall(" ".join(item.message.sentences)):
            sessions[f"{label}: {name}"].add(item.session)
    needed = max(2, len({item.session for item in worded}) / 2)
    return next((f" ({name})" for name in sessions if len(sessions[name]) >= needed and name not in text), "")


def _usual_command(project: Project, worded: Sequence[Asked]) -> str:
    commands = Counter(ran for _, ran in {(item.session, item.message.ran) for item in worded} if ran)
    proven = (ran for ran, sessions in commands.most_common() if sessions >= 2 and project.has_worked(ran))
    return next((" ".join(ran) for ran in proven if is_safe(ran)), "")


def _sentence(when: tuple[str, str] | None, text: str) -> str:
    text = _FILLER.sub("", text)
    if has_chinese(text):
        return f"{when[1]}：{text}。" if when else f"{text}。"
    if _PLAIN_OPENING.match(text):
        text = (text[0].lower() if when else text[0].upper()) + text[1:]
    return f"{when[0]}, {text}." if when else f"{text}."
