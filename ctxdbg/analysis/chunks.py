"""Splits retrieved text into chunks, and reads the source and the date of each."""

import re
from itertools import islice, pairwise
from typing import Any, NamedTuple

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.support.text.json import Json, as_dict, as_text, first, structure, unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sections import section_content

_TEXT_KEYS = ("text", "content", "page_content", "pageContent", "chunk", "snippet", "passage", "body", "内容")
_SOURCE_KEYS = (
    "source",
    "url",
    "uri",
    "file",
    "file_name",
    "filename",
    "path",
    "doc_id",
    "document_id",
    "doc",
)
_NAME_KEYS = ("来源", "出处", "title", "标题", "id")
_TIME_KEY = lazy_regex(
    r"date|time|updated|modified|created|published|version|^(?:ts|year|rev)$|时间|日期|版本"
)
_FETCH_KEY = lazy_regex("retriev|fetch|access|检索")
_EDGE_LENGTH = 300
_MAX_CHUNKS = 2_000  # The rest of a section is ignored.

_INTRODUCTION = lazy_regex(r"\A(?:[^\n]{1,200}[:：]\s{1,8}(?=\S)(?<=\n))?")
# A chunk can contain lists and labels too, so a pattern splits the text only if the text starts with it.
_OPENERS = (
    lazy_regex(
        r"^ {0,4}(?:[\[【](?:[^\W\d]{1,10}[ _-]?)?\d{1,3}[\]】]"
        r"|(?:#{1,4} )?(?:doc(?:ument)?|chunk|passage|source|result|文档|片段|资料) ?#?\d{1,3}\b)",
        re.IGNORECASE | re.MULTILINE,
    ),
    lazy_regex(r"^[-*• ]{0,4}[\[(（【]?(?:source|来源|出处) ?[:：=]", re.IGNORECASE | re.MULTILINE),
    lazy_regex(r"^[\[【][^\]】\n]{1,200}[\]】]", re.MULTILINE),
    lazy_regex(r"^[-*•] ", re.MULTILINE),
    lazy_regex(r"^\d{1,3}(?:\. |[、)])", re.MULTILINE),
)
_DIVIDERS = (
    lazy_regex(r"<(?:document|doc|chunk|passage|result)(?: [^<>\n]{0,300})?>", re.IGNORECASE),
    lazy_regex(r"^(?:-{3,80}|={3,80})\r?$", re.MULTILINE),
    lazy_regex(r"(?<=\n\n)(?=\S)"),
)
_SOURCE = lazy_regex(
    r"(?:\b(?:source|src|url|file|doc_id)|来源|出处)(?:[\"']? ?[:：=]|>) ?[\"']?"
    r"([^\n\"'<>\[\]()（）【】|,，;；]{1,200})"
    r"|(https?://[^\s\"'<>)\]]{1,200})"
    r"|(?<![\w./-])([\w./-]{1,100}\.(?:md|pdf|html?|txt|docx?|rst|csv|json|xlsx))\b"
    r"|《([^》\n]{1,60})》|\A\W{0,4}\[(?!\d{1,3}\])([^\]\n,|]{2,80})",
    re.IGNORECASE,
)
_DATE = r"(?<!\d)(?:19|20)\d\d(?:[-/.年]\d\d?(?:[-/.月]\d\d?)?|年)"
_STAMP = lazy_regex(
    r"(?:date|time|updated|modified|published|as of|时间|日期|更新|发布)"
    rf"[^\d\n]{{0,8}}({_DATE}|(?:19|20)\d\d\b)"
    rf"|(?:(?<![a-z])(?:v|version|rev)|版本)[\"':：= ]{{0,3}}(\d{{1,4}}(?:\.\d{{1,4}}){{0,3}})"
    rf"|[\[(（【|,，] ?({_DATE}) ?[\])）】|]",
    re.IGNORECASE,
)
_ANY_TIME = lazy_regex(
    rf"{_DATE}|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{{0,6}}[ \d,]{{1,5}}\d{{4}}", re.I
)
_AFTER_SOURCE = lazy_regex(r" (?:\w{1,12} ?[:：=]|v\d|(?:19|20)\d\d[-/年])")
_FRAME = lazy_regex(
    r"</?\w[^<>\n]{0,300}>|\A\s{0,4}(?:[-=]{3,80}|[\[【]\w{0,10} ?\d{1,3}[\]】]|[-*•] "
    r"|\d{1,3}[.、)] )"
)
_NUMBER = lazy_regex(r"\d{1,18}")


class Chunk(NamedTuple):
    text: str
    source: str = ""
    stamp: str = ""
    """The date or version that it is labelled with."""
    dated: bool = False
    """True if it has a stamp or mentions a date."""

    @property
    def age(self) -> tuple[int, ...]:
        """A key that sorts stamps of the same format from old to new."""
        return tuple(map(int, _NUMBER.findall(self.stamp)))


@memoized
def chunks(_analysis: Analysis, section: str) -> tuple[Chunk, ...]:
    content = section_content(section)
    if (data := structure(content)) is not None:
        parsed = list(map(_from_data, _entries(data)[:_MAX_CHUNKS]))
    else:
        parsed = list(map(_from_text, pieces_of(unescape(content))[:_MAX_CHUNKS]))
    return tuple(chunk for chunk in parsed if chunk.text)


def _entries(data: Json | list[Any]) -> list[Any]:
    if isinstance(data, list):
        return data
    if first(data, *_TEXT_KEYS):
        return [data]
    return next((value for value in data.values() if isinstance(value, list)), [data])


def _from_data(entry: Any) -> Chunk:
    if not isinstance(entry, dict):
        return _from_text(as_text(entry))
    fields = as_dict(first(entry, "metadata", "meta")) | entry
    longest = max((value for value in entry.values() if isinstance(value, str)), key=len, default="")
    inner = _from_text(as_text(first(entry, *_TEXT_KEYS) or longest))
    times = [
        (key, as_text(value)) for key, value in fields.items() if value and _TIME_KEY.search(key.lower())
    ]
    stamp = next((value for key, value in times if not _FETCH_KEY.search(key.lower())), inner.stamp)
    source = as_text(first(fields, *_SOURCE_KEYS, *_NAME_KEYS)) or inner.source
    return Chunk(inner.text, source, stamp[:_EDGE_LENGTH], bool(times) or inner.dated)


def pieces_of(content: str) -> list[str]:
    content = _INTRODUCTION.sub("", content, count=1)
    for pattern in (*(opener for opener in _OPENERS if opener.match(content)), *_DIVIDERS):
        if starts := [match.start() for match in islice(pattern.finditer(content), _MAX_CHUNKS + 1)]:
            return [content[start:end] for start, end in pairwise([0, *starts, len(content)])]
    return [content]


def _from_text(piece: str) -> Chunk:
    piece = piece.strip()
    ends = piece if len(piece) <= 2 * _EDGE_LENGTH else f"{piece[:_EDGE_LENGTH]}\n{piece[-_EDGE_LENGTH:]}"
    source = _AFTER_SOURCE.split(_captured(_SOURCE, ends), 1)[0].strip()
    stamp = _captured(_STAMP, ends)
    return Chunk(_FRAME.sub("", piece).strip(), source, stamp, bool(stamp or _ANY_TIME.search(ends)))


def _captured(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.search(text)
    return next(filter(None, match.groups())) if match else ""
