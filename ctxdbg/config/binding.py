"""Turns TOML tables into dataclasses, so that each setting is declared once, by its type."""

import inspect
import math
import re
from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from msgspec import Struct

from ctxdbg.errors import UsageError, did_you_mean

T = TypeVar("T")

_EXPECTED = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
    str: "a string",
}


def bind(shape: type[T], table: Any, where: str = "") -> T:
    """Build a struct, or a rule, from a table. An unknown key or a wrong type is a `UsageError`.

    A class may accept a short form through a `from_scalar` class method, and may refuse
    values by raising ValueError from `__post_init__`.
    """
    try:
        if not isinstance(table, Mapping) and hasattr(shape, "from_scalar"):
            short: T = shape.from_scalar(table)  # type: ignore[attr-defined]
            return short
        return shape(**_arguments(shape, _table(table, where), where))
    except ValueError as error:
        raise UsageError(f"{where}: {error}" if where else str(error)) from None


def _arguments(shape: Any, table: Mapping[str, Any], where: str) -> dict[str, Any]:
    types = get_type_hints(shape)
    fields = inspect.signature(shape).parameters
    arguments = {}
    for key, value in table.items():
        name, place = key.replace("-", "_"), f"{where}.{key}".lstrip(".")
        if name not in fields:
            raise UsageError(f"unknown setting {place}", did_you_mean(name, fields))
        arguments[name] = _convert(types[name], value, place)
    for name, field in fields.items():
        if name not in arguments and field.default is field.empty:
            raise UsageError(f"{where} needs a value for {name}")
    return arguments


def _convert(wanted: Any, value: Any, where: str) -> Any:
    origin, inner = get_origin(wanted), get_args(wanted)
    if wanted is Any:
        return value
    if origin is UnionType:
        return _convert(next(option for option in inner if option is not NoneType), value, where)
    if origin is tuple:
        items = value if isinstance(value, list) else [value]
        return tuple(_convert(inner[0], item, f"{where}[{n}]") for n, item in enumerate(items))
    if origin in (dict, Mapping):
        return {
            _convert(inner[0], key, where): _convert(inner[1], item, f"{where}.{key}")
            for key, item in _table(value, where).items()
        }
    if origin is re.Pattern:
        return _pattern(_scalar(str, value, where), where)
    if issubclass(wanted, Struct) or is_dataclass(wanted):
        return bind(wanted, value, where)
    if issubclass(wanted, Enum):
        return _member(wanted, value, where)
    return _scalar(wanted, value, where)


def _table(value: Any, where: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise UsageError(f"{where} must be a table, not {value!r}")
    return value


def _scalar(wanted: type, value: Any, where: str) -> Any:
    if wanted is float and type(value) is int:
        value = float(value)
    if type(value) is not wanted or (wanted in (int, float) and not 0 <= value < math.inf):  # type: ignore[operator]
        raise UsageError(f"{where} must be {_EXPECTED[wanted]}, not {value!r}")
    return value


def _pattern(source: str, where: str) -> re.Pattern[str]:
    try:
        return re.compile(source, re.MULTILINE)
    except re.error as error:
        raise UsageError(f"{where} is not a regular expression: {error}") from None


def _member(choices: type[Enum], value: Any, where: str) -> Enum:
    try:
        return choices(value)
    except ValueError:
        hint = did_you_mean(str(value), (choice.value for choice in choices))
        raise UsageError(f"{where} cannot be {value!r}", hint) from None
