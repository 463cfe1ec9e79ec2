"""Reads a block of key facts: a list, bullets, JSON or a Python repr."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

from ctxdbg.analysis.facts import weight
from ctxdbg.analysis.facts.extract.dialogue import DialogueContext
from ctxdbg.analysis.facts.extract.statements import find_statements
from ctxdbg.analysis.facts.lexicon import NEGATION, concepts, mostly_chinese
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.scan import plain
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.model import replace
from ctxdbg.support.text.json import as_dict, as_text, structure, unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sections import section_content

_MOST_ENTRIES = 2_000
_LONGEST_ENTRY = 500
_LONGEST_LEAD = 200
_FACTS_KEY = lazy_regex(r"(?:key|pinned)[ _-]?facts|关键事实", re.IGNORECASE)
_BULLET = lazy_regex(r"^\s{0,12}(?:[-*•·]|\d{1,3}[.)、](?!\d))\s{0,4}")
_SEPARATOR = lazy_regex(r"[\n;；|]|(?<=。)|(?<=[a-z\d)]{2}\.) ")
_LABELLED = lazy_regex(r"([^:=\d]{1,40}?) ?(?::(?!//)|=) ?(.+)")
_CHANGE_NOTE = lazy_regex(
    r" ?\((?:changed|was|previously|updated|raised|原|之前|由|从)[^()]{0,200}\)", re.IGNORECASE
)
_STATING = lazy_regex(
    r"[:：=是为要]|\b(?:is|are|has|wants?|needs?|prefers?|likes?|uses?|must)\b", re.IGNORECASE
)
_ABOUT_ASSISTANT = lazy_regex(r"(?:the )?assistant |助手", re.IGNORECASE)
_CONTENT_KEYS = ("fact", "text", "content", "value")
_UNSET = ("", "none", "null", "unknown", "n/a", "tbd", "无", "未知")


class KeyFact(NamedTuple):
    label: str
    """`budget` in `budget: 5000`. A later entry with the same label is an update."""
    text: str

    @property
    def current(self) -> str:
        """The entry without its "(changed from 5000)"."""
        return _CHANGE_NOTE.sub("", self.text)


def split_entries(section: str) -> list[KeyFact]:
    content = section_content(section)
    parsed = structure(content.removeprefix("```json").strip("`"))
    return _entries(_flattened(parsed, "") if parsed is not None else _listed(unescape(content)))


def checkpoint_entries(summary: str) -> list[KeyFact]:
    """Return the key facts of a summary that is a JSON checkpoint: `{"goal": …, "key_facts": […]}`."""
    opening = summary.find("{", 0, _LONGEST_LEAD)
    fields = as_dict(structure(summary[opening : summary.rfind("}") + 1])) if opening >= 0 else {}
    return _entries(_flattened([fields[key] for key in fields if _FACTS_KEY.fullmatch(str(key))], ""))


def _entries(lines: Iterable[str]) -> list[KeyFact]:
    entries = []
    for line in islice(lines, _MOST_ENTRIES):
        text = _BULLET.sub("", line[:_LONGEST_ENTRY]).strip()
        labelled = _LABELLED.fullmatch(plain(text))
        empty = (labelled[2] if labelled else text).lower() in _UNSET or text.endswith((":", "："))
        if not empty and not _ABOUT_ASSISTANT.match(text):
            entries.append(KeyFact(labelled[1].lower() if labelled else "", text))
    return entries


def entry_statements(text: str, today: date | None = None) -> list[Statement]:
    """Return the values of an entry or a pin. If it has none, return its whole text as one phrase."""
    current = KeyFact("", text).current
    labelled = _LABELLED.fullmatch(plain(current))
    words = f"{labelled[1].replace('_', ' ').lower()}: {labelled[2]}" if labelled else current
    flag = labelled and labelled[2].lower() in ("true", "false", "yes", "no")
    statements = [] if flag else find_statements(words, DialogueContext(today))
    negated = NEGATION.search(words.lower()) is not None
    # An entry that rules out a file or a brand says more than the name, so it is kept as a phrase.
    kinds = {statement.kind for statement in statements} - {
        FactKind.NAME if negated or not labelled else None
    }
    if kinds - {FactKind.IDENTIFIER if negated else None}:
        return [replace(statement, text=text) for statement in statements]
    content = labelled[1 if flag else 2] if labelled else words
    forms = frozenset(concepts(NEGATION.sub(" ", content.lower()), mostly_chinese(content)))
    value = content if labelled and not flag else current
    return [Statement(FactKind.PHRASE, value, text, forms, negated=negated)] if forms else []


def _listed(content: str) -> list[str]:
    """Return the entries of a list. Skip the lines around its bullets, and sentences that state nothing."""
    if bullets := [line for line in content.splitlines() if _BULLET.match(line)]:
        return bullets
    lines = (line.strip() for line in islice(_SEPARATOR.split(content), _MOST_ENTRIES))
    return [line for line in lines if not line.endswith((".", "。")) or _states_something(line)]


def _states_something(sentence: str) -> bool:
    if _STATING.search(sentence) or find_statements(sentence, DialogueContext()):
        return True
    return weight.weigh(sentence) >= weight.LIKELY


def _flattened(value: Any, label: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item, "" if len(value) > 1 else label)
    elif isinstance(value, dict):
        if key := next((key for key in _CONTENT_KEYS if key in value), None):
            yield from _flattened(value[key], as_text(value.get("key") or value.get("name")) or label)
        else:
            for key, item in value.items():
                yield from _flattened(item, key)
    else:
        yield f"{label}: {as_text(value)}" if label else as_text(value)
