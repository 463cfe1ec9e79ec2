"""Turns the records of a format of one's own into those of a request log, by the configured paths."""

from typing import Any

from ctxdbg.config.fields import FieldPaths
from ctxdbg.ingest.dialects import is_request
from ctxdbg.ingest.records import Record
from ctxdbg.model import replace
from ctxdbg.support.text.json import dig, structure

_ENVELOPE_KEYS = {"session": "session_id", "time": "timestamp", "user": "user_id"}


def mapped(record: Record, paths: FieldPaths) -> Record:
    found = {
        _ENVELOPE_KEYS.get(name, name): at_path(record.value, path) for name, path in paths.given().items()
    }
    known = {key: value for key, value in found.items() if value is not None}
    if isinstance(prompt := known.get("request"), str) and not _is_body(prompt):
        known["request"] = [{"role": "user", "content": prompt}]
    return replace(record, value=record.value | known, text="")


def _is_body(text: str) -> bool:
    """Tell a request or a list of messages that is stored as JSON text from a prompt that is one string."""
    value = structure(text)
    return is_request(value) or isinstance(dig(value, 0), dict)


def at_path(value: Any, path: str) -> Any:
    """Follow a dotted path, also into JSON that is stored as text, and through keys that hold dots."""
    steps = path.split(".")
    while steps and value is not None:
        value = structure(value) if isinstance(value, str) else value
        if isinstance(value, dict):
            taken = next((n for n in range(len(steps), 1, -1) if ".".join(steps[:n]) in value), 1)
            value, steps = value.get(".".join(steps[:taken])), steps[taken:]
        else:
            position = steps.pop(0)
            value = dig(value, int(position)) if position.removeprefix("-").isdecimal() else None
    return value
