"""Reports the record types and tables that a reader does not know, if they contain text or usage.

Programs add new ones in every release. Without this, `check` would pass a log that was only partly read.
"""

import fnmatch
import re
from collections.abc import Iterator
from typing import Any

from ctxdbg.ingest.formats.base import Source
from ctxdbg.ingest.records.containers import sample_rows, table_names
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.json import as_count, as_text
from ctxdbg.support.text.regex import lazy_regex

_TEXT_KEY = lazy_regex(r"(?i)(?:content|(?<!con)text|prompt|summary|messages?|output|instructions)$")
_USAGE_KEY = lazy_regex(r"usage|tokens|token_?count", re.IGNORECASE)
_SENTENCE = lazy_regex(r"[^\W\d]\W? \S{1,40} [^\W\d]|[\u3040-\u9fff]{4}")
_PATH = lazy_regex(r"(?:[/~]|[A-Za-z]:\\|file:)[^\n]*")


class KnownTypes:
    """The record types or tables that a reader uses, or ignores on purpose. `*` matches any text."""

    def __init__(self, names: str) -> None:
        self._pattern = lazy_regex("|".join(map(fnmatch.translate, names.split())))

    def __contains__(self, name: str) -> bool:
        return self._pattern.match(name) is not None

    def check(self, source: Source, line: int, kind: Any, record: Any) -> None:
        """Report a record that the reader did not use, unless its type is known or it has no content."""
        name = as_text(kind)
        if name not in self and (content := _content_of(record)):
            source.skip(line, f"a record of the unknown type {quote(name, 40)} contains {content}")

    def check_tables(self, source: Source) -> None:
        for name in table_names(source.path):
            if name not in self and (content := _content_of(sample_rows(source.path, name))):
                source.skip(1, f"the unknown table {quote(name, 40)} contains {content}")


def texts_in(record: Any) -> list[str]:
    """Return the strings that may have been sent to a model. Names, ids and paths are left out."""
    return [
        value
        for keys, value in _leaves(record)
        if isinstance(value, str) and value.strip()
        if _TEXT_KEY.search(keys) or (_SENTENCE.search(value) and not _PATH.fullmatch(value))
    ]


def _content_of(record: Any) -> str:
    if texts_in(record):
        return "text"
    has_usage = any(as_count(value) and _USAGE_KEY.search(keys) for keys, value in _leaves(record))
    return "token usage" if has_usage else ""


def _leaves(value: Any, keys: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each scalar value with the last two keys of its path, such as `usage.input`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{keys.rpartition('.')[2]}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, keys)
    else:
        yield keys, value
