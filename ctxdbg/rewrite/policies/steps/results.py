"""The steps that shape a tool result once, as it arrives."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from ctxdbg.analysis.facts.match.pins import PinMatcher, pinned_in
from ctxdbg.analysis.tools.errors import error_in
from ctxdbg.analysis.tools.noise import clean, opens_source_file
from ctxdbg.config.policy import PolicySettings
from ctxdbg.model import Block
from ctxdbg.rewrite.policies.entries import DraftEditor
from ctxdbg.rewrite.policies.steps.caps import capped
from ctxdbg.support.text.json import dumps, structure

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


def shape_result(
    result: Block,
    tool: str,
    arguments: str,
    settings: PolicySettings,
    pins: Sequence[PinMatcher],
    editor: DraftEditor,
) -> Block:
    text = result.text
    fields = next((names for glob, names in settings.keep_fields.items() if fnmatchcase(tool, glob)), ())
    if fields and error_in(result) is None:
        text = editor.cached(keep_fields, text, fields)
    if settings.strip_noise and not opens_source_file(arguments):
        text = editor.cached(clean, text)
    if settings.cap_results:
        text = editor.cached(capped, text, settings.cap_results, editor.meter)
    if text == result.text:
        return result
    cut = [pin for pin in pinned_in(result.text, pins) if pin not in pinned_in(text, pins)]
    return result._replace(text="\n".join([text, *cut]))
