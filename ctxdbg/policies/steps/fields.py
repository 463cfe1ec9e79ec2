"""Keeps only the listed fields of a tool's JSON result."""

from typing import Any

from ctxdbg.jsonish import dumps, structure

_ALWAYS_KEPT = frozenset({"error", "errors"})
_KEPT_AT_THE_TOP = frozenset({"status", "status_code", "success", "ok", "total", "count"})


def keep_fields(text: str, fields: tuple[str, ...]) -> str:
    """A field counts at any depth, and `a.b` means `b` inside `a`. A result with none of them stays whole."""
    value = structure(text)
    kept = _picked(value, "", tuple(f".{field}" for field in fields))
    if not kept:
        return text
    if isinstance(value, dict):
        kept = {key: kept.get(key, inner) for key, inner in value.items() if key in kept or _is_outcome(key)}
    return dumps(kept)


def _is_outcome(key: str) -> bool:
    return key in _KEPT_AT_THE_TOP or key in _ALWAYS_KEPT


def _picked(value: Any, path: str, fields: tuple[str, ...]) -> Any:
    if isinstance(value, list):
        rows = [_picked(row, path, fields) for row in value]
        return [row or {} for row in rows] if any(rows) else None
    if not isinstance(value, dict):
        return None
    kept = {}
    for key, inner in value.items():
        if f"{path}.{key}".endswith(fields) or (key in _ALWAYS_KEPT and inner):
            kept[key] = inner
        elif deeper := _picked(inner, f"{path}.{key}", fields):
            kept[key] = deeper
    return kept
