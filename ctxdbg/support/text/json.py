"""JSON as logs really hold it: lone surrogates, NaN, wrong types, Python reprs."""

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

_DEEPEST = 250
TOO_DEEP = f"JSON is nested too deeply (the limit is {_DEEPEST} levels)"
_LONGEST_REPR = 1_000_000
_SURROGATE = lazy_regex("[\ud800-\udfff]")
_SURROGATE_ESCAPE = lazy_regex(r"\\u[dD][89a-fA-F]")
_UNICODE_ESCAPES = lazy_regex(r"(?:\\u[0-9a-fA-F]{4})+")
_DECODER = json.JSONDecoder()


def loads(data: str | bytes) -> Any:
    """Parse JSON, or raise ValueError. Lone surrogates become U+FFFD, so no later layer meets one."""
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
    """Return the object or list that a text spells as JSON or as a Python repr, else None.

    One that is nested too deeply gives None too, so whatever this returns can be walked and written.
    """
    try:
        value = any_structure(text)
        _refuse_if_too_deep(value, text)
    except RecordError:
        return None
    return value


def spelled_value(text: str) -> Any:
    """Return the JSON value that a text spells, or else the text, as also where it is nested too deeply."""
    try:
        value = loads(text)
        _refuse_if_too_deep(value, text)
    except (ValueError, RecordError):
        return text
    return value


def _refuse_if_too_deep(value: Any, text: str) -> None:
    if text.count("[") + text.count("{") > _DEEPEST:
        dumps(value)


def any_structure(text: str) -> Json | list[Any] | None:
    """As `structure`, for a reader that must report what is too deep. Raises `RecordError` for that."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return None
    try:
        parsed: Json | list[Any] = loads(text)
    except ValueError:
        return _python_literal(text)
    return parsed


def _python_literal(text: str) -> Json | list[Any] | None:
    if len(text) > _LONGEST_REPR:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            value = loads(dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def unescape(text: str) -> str:
    r"""Turn `\uXXXX` escapes inside a text into the characters that they stand for."""
    if "\\u" not in text:
        return text
    return _UNICODE_ESCAPES.sub(lambda run: without_surrogates(json.loads(f'"{run[0]}"')), text)


def unwrap(value: Any) -> Any:
    """Return what a JSON string holds, as loggers often store bodies; any other value as it is."""
    if isinstance(value, str) and (inner := any_structure(value)) is not None:
        return inner
    return value


def first(mapping: Json, *keys: str) -> Any:
    """Return the value of the first of these spellings that is present and not null."""
    for key in keys:
        if (value := mapping.get(key)) is not None:
            return value
    return None


def dig(value: Any, *keys: str | int) -> Any:
    """Follow keys and list positions; None where the path breaks off."""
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
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_count(value: Any) -> int | None:
    """Return a whole number from 0 up, also where it was written as a string."""
    number = as_number(value)
    return int(number) if number is not None and 0 <= number < 2**53 else None


def as_time(value: Any) -> float | None:
    """Return epoch seconds from ISO text or from a number of seconds, or of their thousandths."""
    if (number := as_number(value)) is not None:
        while number > 1e11:  # no trace is from the year 5000: these are ms, µs or ns
            number /= 1000
        return number if number >= 0 else None
    try:
        moment = datetime.fromisoformat(as_text(value).strip().removesuffix(" UTC"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
