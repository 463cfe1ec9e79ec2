"""Finds and removes the content of a tool result that is useless to a model."""

import html
import re
import string
from collections import defaultdict
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from ctxdbg.errors import RecordError
from ctxdbg.support.text.json import UNICODE_ESCAPES, Json, as_text, dumps, loads, structure, unescape
from ctxdbg.support.text.regex import lazy_regex


class Noise(StrEnum):
    REQUEST_IDS = "request ids"
    HEADERS = "headers"
    DEBUG = "debug fields"
    BASE64 = "base64"
    BINARY = "binary data"
    TERMINAL_CODES = "terminal codes"
    MARKUP = "HTML markup"
    ESCAPES = r"\uXXXX-escaped text"
    DOUBLE_JSON = "JSON encoded twice"


class Cleaned(NamedTuple):
    text: str
    noise: dict[Noise, str]
    """The text that was removed or rewritten, for each kind of noise."""


_ID_NAME = r"(?:x.)?(?:req(?:uest)?|trace|(?:parent.?)?span|correlation|log).?id|traceparent"
_FIELDS = {
    Noise.REQUEST_IDS: lazy_regex(rf"_*(?:{_ID_NAME})"),
    Noise.HEADERS: lazy_regex(r"_*(?:(?:http|raw|re(?:quest|sponse)).?)?headers|response.?metadata"),
    Noise.DEBUG: lazy_regex(r"_*(?:debug.*|telemetry|timings?|(?:latency|elapsed).?ms)|_trace|_internal"),
}
_FIELD_STEMS = (
    *(b"req", b"trace", b"span", b"correlation", b"logid", b"log_id", b"headers", b"metadata"),
    *(b"debug", b"telemetry", b"timing", b"latency", b"elapsed", b"_internal"),
)
_MIN_REQUEST_ID_LENGTH = 12
"""A shorter id is more likely the number of a customer's request."""
_STATUS_KEY = lazy_regex(
    r"err|status|state\Z|exception|fail|warn|retry.?after|code\Z|\Aok\Z|success|reason|location|authenticate"
    r"|错误|状态",
    re.IGNORECASE,
)
_ERROR_WORDS = lazy_regex(
    r"error|exception|fail|denied|refused|timed? ?out|traceback|fatal|panic|warn|status|not found|unavailable"
    r"|invalid|exceed|expired|unauthori|forbidden|cannot|unable|\bHTTP\S{0,4} [45]\d\d"
    r"|错误|失败|超时|异常|拒绝|无法|状态",
    re.IGNORECASE,
)
_PAGING_KEY = lazy_regex("cursor|token", re.IGNORECASE)

_SURE_HEADER = r"x-[\w-]{1,60}|content-(?:type|length|encoding|security-policy)|set-cookie|cache-control"
_OTHER_HEADER = (
    r"date|server|etag|vary|via|age|expires|pragma|connection|keep-alive|last-modified|transfer-encoding"
    r"|accept-ranges|alt-svc|(?:cf|access-control|strict-transport|referrer)-[\w-]{1,40}"
)
_DEBUG_OPENING = r"\[debug\]|\[?\d[\d:.,TZ/ -]{6,30}\]? \[?debug\b"
_NOISY_LINE = lazy_regex(rf"\n(?=\S)(?i:(?:< )?(?:{_SURE_HEADER}|{_ID_NAME})[:=]|{_DEBUG_OPENING})")
_LINES = {
    kind: lazy_regex(rf"^(?:{pattern})\n?", re.IGNORECASE | re.MULTILINE)
    for kind, pattern in {
        Noise.REQUEST_IDS: rf"(?:{_ID_NAME})[:=] ?\S{{{_MIN_REQUEST_ID_LENGTH},}}+\r?$",
        Noise.HEADERS: rf"(?:< )?(?:{_SURE_HEADER}|{_OTHER_HEADER}): .*",
        Noise.DEBUG: rf"(?:{_DEBUG_OPENING}).*",
    }.items()
}

TERMINAL_CODE = lazy_regex(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[(][A-Z]|[=>78])")

_CONTROL = lazy_regex(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_NOT_CONTROL = bytes(byte for byte in range(256) if not _CONTROL.match(chr(byte)))
_BINARY_RUN = lazy_regex(r"[\x00-\x06\x0e-\x1a\x1c-\x1f\ufffd](?s:.*)[\x00-\x06\x0e-\x1a\x1c-\x1f\ufffd]")
_MIN_UNPRINTABLE = 0.1

_MIN_BLOB_LENGTH = 200
_BLOB_ALPHABET = (string.ascii_letters + string.digits + "+/_-\r\n").encode()
_BLOB_MASK = bytes(byte in _BLOB_ALPHABET for byte in range(256))
_BLOB = lazy_regex(r"(?<![\w+/-])[\w+/-]{60,}+(?:\r?\n[\w+/-]{60,}+)*+={0,2}", re.ASCII)
_BIOLOGICAL_SEQUENCE = lazy_regex(r"[AC-IK-NP-TVWY\r\n]+")

_SOURCE_FILE = lazy_regex(
    r"\w\.(?:x?html?|xml|svg|vue|svelte|astro|[jt]sx?|php|erb|j2|jinja2?|hbs|ejs|mdx?|markdown|rst)\b|README"
)
_MARKDOWN = lazy_regex(r"^(?:#{1,6} \S|```)", re.MULTILINE)
_DOCUMENT = lazy_regex(r"<(?:!doctype|html|body)\b", re.IGNORECASE)
_PREAMBLE = 500
_TAGS = (
    "!doctype|html|head|body|meta|link|title|div|span|p|a|ul|ol|li|table|thead|tbody|tr|td|th|h[1-6]|br|hr|img"
    "|b|i|em|strong|small|nav|header|footer|main|section|article|aside|form|input|button|label|select|option"
    "|pre|code|blockquote|figure|iframe|noscript|font|center"
)
_PAGE_OPENING = lazy_regex(rf"^[ \t]{{0,8}}<(?:{_TAGS})[\s>]", re.IGNORECASE | re.MULTILINE)
_MARKUP = lazy_regex(
    r"<(script|style|svg)\b(?:[^<]++|<(?!/?\1))*+</\1>|<!--(?:(?!-->|<!--).)*+-->"
    rf"|</?(?:{_TAGS})(?:[\s/][^<>]*+)?>",
    re.IGNORECASE | re.DOTALL,
)


def opens_source_file(arguments: str) -> bool:
    """True if a call opens a source file. Markup is then the content, and not noise as on a web page."""
    return "://" not in arguments and _SOURCE_FILE.search(arguments) is not None


def clean(text: str) -> str:
    """Return a result without its noise. Errors and statuses stay, also inside a noisy field."""
    return cleaned(text).text


def cleaned(text: str) -> Cleaned:
    cleaner = _Cleaner()
    result = cleaner.result(text)
    noise = {kind: " ".join(pieces) for kind, pieces in cleaner.removed.items()}
    return Cleaned(result if noise else text, noise)


class _Cleaner:
    def __init__(self) -> None:
        self.removed: defaultdict[Noise, list[str]] = defaultdict(list)

    def result(self, text: str) -> str:
        if "\\u" in text and (escapes := UNICODE_ESCAPES.findall(text)):
            self.removed[Noise.ESCAPES] = escapes
        opening = text.lstrip()[:1]
        if opening in ("{", "[", '"') and _worth_parsing(text):
            with suppress(ValueError, RecordError, RecursionError):
                if (value := loads(text) if opening == '"' else structure(text)) is not None:
                    return as_text(self._value(value))
        return self._text(text)

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self._fields(value)
        if isinstance(value, list):
            return [
                self._fields(item, row=True) if isinstance(item, dict) else self._value(item)
                for item in value
            ]
        if not isinstance(value, str):
            return value
        if '"' in value and (inner := structure(value)):
            self.removed[Noise.DOUBLE_JSON].append(dumps(value))
            return self._value(inner)
        return self._text(value)

    def _fields(self, fields: Json, *, row: bool = False) -> Json:
        kept = {}
        ids = [key for key in fields if key.lower().endswith("id")] if row else []
        for key, value in fields.items():
            # Keep a row's only id. It identifies the row, even if it is named `request_id`.
            if ids != [key] and (kind := _kind_of_field(key, value)):
                details = _error_details(key, value)
                if details != value:
                    self.removed[kind].append(dumps({key: _without(value, details)}))
                if details is not None:
                    kept[key] = details
            else:
                needed = isinstance(value, str) and _PAGING_KEY.search(key)
                kept[key] = value if needed else self._value(value)
        return kept

    def _text(self, text: str) -> str:
        text = unescape(text)
        if text.encode(errors="ignore").translate(None, _NOT_CONTROL):
            text = _BINARY_RUN.sub(self._binary, text)
        if "\x1b" in text:
            text = TERMINAL_CODE.sub(lambda code: self._remove(Noise.TERMINAL_CODES, code[0]), text)
        if _may_hold_blob(text):
            text = _BLOB.sub(self._blob, text)
        if _NOISY_LINE.search(f"\n{text}"):
            text = self._lines(text)
        if _is_web_page(text):
            text = " ".join(html.unescape(_MARKUP.sub(self._markup, text)).split())
        return text

    def _lines(self, text: str) -> str:
        def replacement(line: re.Match[str]) -> str:
            return line[0] if _ERROR_WORDS.search(line[0]) else self._remove(kind, line[0])

        for kind in _LINES:
            text = _LINES[kind].sub(replacement, text)
        return text

    def _binary(self, run: re.Match[str]) -> str:
        """Replace binary data, but keep a NUL-separated list such as `find -print0` prints."""
        data = run[0]
        unprintable = len(_CONTROL.findall(data)) + data.count("\ufffd")
        if len(data) < _MIN_BLOB_LENGTH or unprintable < _MIN_UNPRINTABLE * len(data) or _is_list(data):
            return data
        return self._remove(Noise.BINARY, data, f"[{len(data):,} characters of binary data]")

    def _blob(self, run: re.Match[str]) -> str:
        blob, start = run[0], run[0][:_MIN_BLOB_LENGTH]
        is_base64 = len(blob) >= _MIN_BLOB_LENGTH and sum(map(str.isupper, start)) > len(start) / 7
        if not is_base64 or _BIOLOGICAL_SEQUENCE.fullmatch(blob):
            return blob
        return self._remove(Noise.BASE64, blob, f"[{len(blob):,} characters of base64]")

    def _markup(self, tag: re.Match[str]) -> str:
        if tag[0].startswith("<!--") and _ERROR_WORDS.search(tag[0]):
            return tag[0]
        return self._remove(Noise.MARKUP, tag[0], " ")

    def _remove(self, kind: Noise, piece: str, replacement: str = "") -> str:
        self.removed[kind].append(piece)
        return replacement


def _worth_parsing(text: str) -> bool:
    """A quick test for possible noise. Most results have none, and parsing them is much slower."""
    if "\\" in text or "<" in text or "'{" in text or _may_hold_blob(text):
        return True
    lowered = text.encode(errors="ignore").lower()
    return any(stem in lowered for stem in _FIELD_STEMS)


def _is_web_page(text: str) -> bool:
    """True for an HTML page. Source code may contain markup too, but does not start or end with it."""
    opening = "<" in text[:_PREAMBLE] and _PAGE_OPENING.search(text, 0, _PREAMBLE)
    if not opening or "</" not in text:
        return False
    if _MARKDOWN.search(text) and not _DOCUMENT.search(text, 0, _PREAMBLE):
        return False  # This is a README with an HTML header.
    return not text[: opening.start()].strip() or text.rstrip().endswith(">")


def _is_list(data: str) -> bool:
    """True if a single kind of control character is used as a separator."""
    return "\0\0" not in data and "\ufffd" not in data and len(set(_CONTROL.findall(data))) == 1


def _may_hold_blob(text: str) -> bool:
    """A quick test for a long run of base64. It needs to look only at every eighth character."""
    return b"\1" * (_MIN_BLOB_LENGTH // 8) in text[::8].encode(errors="replace").translate(_BLOB_MASK)


def _kind_of_field(key: str, value: Any) -> Noise | None:
    kind = next((kind for kind, names in _FIELDS.items() if names.fullmatch(key.lower())), None)
    if kind is Noise.REQUEST_IDS:
        return kind if isinstance(value, str) and len(value) >= _MIN_REQUEST_ID_LENGTH else None
    if kind is Noise.HEADERS:  # A list of names would be the header of a table.
        return kind if isinstance(value, dict) else None
    return None if isinstance(value, bool) else kind


def _error_details(key: str, value: Any) -> Any:
    """Return the parts of a noisy field that report an error or a status, or None."""
    if _STATUS_KEY.search(key):
        return value
    if isinstance(value, dict):
        kept = {name: _error_details(name, item) for name, item in value.items()}
        kept = {name: item for name, item in kept.items() if item is not None}
        if kept:  # Keep the message that explains the status.
            kept |= {name: value[name] for name in ("message", "msg", "detail") if name in value}
        return kept or None
    if isinstance(value, list):
        return [item for item in (_error_details("", item) for item in value) if item is not None] or None
    return value if isinstance(value, str) and _ERROR_WORDS.search(value) else None


def _without(value: Any, details: Any) -> Any:
    """Return the part of a noisy field that is dropped."""
    if isinstance(value, dict) and details:
        return {
            key: _without(item, details.get(key)) for key, item in value.items() if item != details.get(key)
        }
    if isinstance(value, list) and details:
        return [item for item in value if _error_details("", item) is None]
    return value
