"""Reads what Python prints for a dict. Nothing is evaluated."""

import ast
import re
import warnings
from typing import Any

from ctxdbg.support.text.json import Json, dicts, dumps, loads

LONGEST_REPR = 8 << 20

_START = r"\[?\{'"
_TEXT_OR_OBJECT = r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")|<(?:[^<>]++|<[^<>]*+>)*+>"""


def printed_objects(line: str) -> tuple[int, list[Json]]:
    """Return where on the line a dict, or a list of them, starts, and the dicts if they fill its rest."""
    start = re.search(_START, line) if len(line) <= LONGEST_REPR else None
    if not start:
        return 0, []
    source = re.sub(_TEXT_OR_OBJECT, lambda found: found[1] or "None", line[start.start() :].rstrip())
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
        case ast.Call(args=[], keywords=fields):  # an SDK's object: ChatCompletion(id='…', choices=[…])
            return {field.arg: _value(field.value) for field in fields}
        case _:
            return None
