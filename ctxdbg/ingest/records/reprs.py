"""Parses dicts that Python has printed, such as `{'role': 'user'}`. No code is evaluated."""

import ast
import warnings
from typing import Any

from ctxdbg.support.text.json import Json, dicts, dumps, loads
from ctxdbg.support.text.regex import lazy_regex

LONGEST_REPR = 8 << 20

_START = lazy_regex(r"\[?\{'")
_TEXT_OR_OBJECT = lazy_regex(r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")|<(?:[^<>]++|<[^<>]*+>)*+>""")


def printed_objects(line: str) -> tuple[int, list[Json]]:
    """Parse a dict, or a list of dicts, that runs to the end of the line. Return its start and the dicts."""
    start = _START.search(line) if len(line) <= LONGEST_REPR else None
    if not start:
        return 0, []
    source = _TEXT_OR_OBJECT.sub(lambda match: match[1] or "None", line[start.start() :].rstrip())
    try:
        with warnings.catch_warnings(action="ignore"):
            value = loads(dumps(_value(ast.parse(source, mode="eval").body)))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return 0, []
    return start.start(), dicts(value if isinstance(value, list) else [value])


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant() | ast.UnaryOp():
            return ast.literal_eval(node)
        case ast.Dict(keys=keys, values=values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return list(map(_value, items))
        case ast.Call(args=[], keywords=fields):  # An SDK object, such as ChatCompletion(id='…').
            return {field.arg: _value(field.value) for field in fields}
        case _:
            return None
