"""Reads and writes the messy JSON of real logs: lone surrogates, NaN, wrong types and Python reprs."""

import ast
import json
import math
import warnings
from datetime import UTC, datetime
from typing import Any

import orjson

from ctxdbg.errors import RecordError
from ctxdbg.support.text.regex import lazy_regex

Json = dict[str, Any]

_MAX_DEPTH = 250
TOO_DEEP = f"JSON is nested too deeply (the limit is {_MAX_DEPTH} levels)"
_MAX_REPR_LENGTH = 1_000_000
_SURROGATE = lazy_regex("[\ud800-\udfff]")
_SURROGATE_ESCAPE = lazy_regex(r"\\u[dD][89a-fA-F]")
UNICODE_ESCAPES = lazy_regex(r"(?:\\u[0-9a-fA-F]{4})+")
_DECODER = json.JSONDecoder()


def loads(data: str | bytes) -> Any:
    """Parse JSON, or raise ValueError. Lone surrogates become U+FFFD, so later layers never see one."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        text = (data if isinstance(data, str) else data.decode()).strip()
    value, end = load_at(text, 0)
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def load_at(text: str, start: int) -> tuple[Any, int]:
    """Parse the JSON value that begins at `start`; return it and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        if _SURROGATE_ESCAPE.search(text, start, end):
            value = json.loads(without_surrogates(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise RecordError(TOO_DEEP) from None
    return value, end


def without_surrogates(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def dumps(value: Any, *, sort_keys: bool = False) -> str:
    """Write compact JSON, with non-ASCII text as it is."""
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS if sort_keys else 0).decode()
    except orjson.JSONEncodeError as error:
        if "ecursion" in str(error):
            raise RecordError(TOO_DEEP) from None
    # Integers past 64 bits, and the sets, bytes and non-text keys that a Python repr can hold.
    return without_surrogates(
        json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str, skipkeys=True)
    )


def structure(text: str) -> Json | list[Any] | None:
    """Parse an object or a list from JSON or a Python repr. Return None for any other text.

    A value that is nested too deeply also gives None, so the result is always safe to walk and to dump.
    """
    try:
        value = any_structure(text)
        _refuse_if_too_deep(value, text)
    except RecordError:
        return None
    return value


def json_or_text(text: str) -> Any:
    """Parse a text as JSON. Return the text itself if it is not JSON or is nested too deeply."""
    try:
        value = loads(text)
        _refuse_if_too_deep(value, text)
    except (ValueError, RecordError):
        return text
    return value


def _refuse_if_too_deep(value: Any, text: str) -> None:
    if text.count("[") + text.count("{") > _MAX_DEPTH:
        dumps(value)


def any_structure(text: str) -> Json | list[Any] | None:
    """Like `structure`, but raise `RecordError` if the value is nested too deeply."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return None
    try:
        parsed: Json | list[Any] = loads(text)
    except ValueError:
        return _python_literal(text)
    return parsed


def _python_literal(text: str) -> Json | list[Any] | None:
    if len(text) > _MAX_REPR_LENGTH:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            value = loads(dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def unescape(text: str) -> str:
    r"""Decode the `\uXXXX` escapes in a text."""
    if "\\u" not in text:
        return text
    return UNICODE_ESCAPES.sub(lambda run: without_surrogates(json.loads(f'"{run[0]}"')), text)


def unwrap(value: Any) -> Any:
    """Parse a string that holds JSON, because loggers often store bodies so. Leave other values alone."""
    if isinstance(value, str) and (inner := any_structure(value)) is not None:
        return inner
    return value


def first(mapping: Json, *keys: str) -> Any:
    """Return the value of the first key that is present and not null."""
    for key in keys:
        if (value := mapping.get(key)) is not None:
            return value
    return None


def dig(value: Any, *keys: str | int) -> Any:
    """Follow a path of keys and list indexes. Return None if a step is missing."""
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
            value = value[key]
        else:
            return None
    return value


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def dicts(value: Any) -> list[Json]:
    """Return the objects in a list, and nothing for any other value."""
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_text(value: Any) -> str:
    """Return a string as it is, null as empty, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else dumps(value)


def as_number(value: Any) -> float | None:
    if isinstance(value, bool) or not isinstance(value, (int, float, str)):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_count(value: Any) -> int | None:
    """Return a non-negative integer, also if it was written as a string."""
    number = value if value is None or type(value) is int else as_number(value)
    return int(number) if number is not None and 0 <= number < 2**53 else None


def as_time(value: Any) -> float | None:
    """Return epoch seconds from ISO text, or from a number in s, ms, µs or ns."""
    is_date = isinstance(value, str) and ":" in value  # Trying these as numbers first would be slow.
    if not is_date and (number := as_number(value)) is not None:
        while number > 1e11:  # In seconds, this would be after the year 5000.
            number /= 1000
        return number if number >= 0 else None
    try:
        moment = datetime.fromisoformat(as_text(value).strip().removesuffix(" UTC"))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
