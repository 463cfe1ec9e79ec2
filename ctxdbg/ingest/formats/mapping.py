"""Converts the records of a custom format into request log records, with the paths in `[fields]`."""

from collections.abc import Iterator
from typing import Any

from ctxdbg.config.fields import FieldPaths
from ctxdbg.ingest.dialects import is_request
from ctxdbg.ingest.formats.base import Source
from ctxdbg.ingest.records import Record
from ctxdbg.model import replace
from ctxdbg.support.text.json import dig, structure

_ENVELOPE_KEYS = {"session": "session_id", "time": "timestamp", "user": "user_id"}


def map_records(records: Iterator[Record], source: Source, paths: FieldPaths) -> Iterator[Record]:
    unseen = paths.given()
    for record in records:
        unseen = {name: path for name, path in unseen.items() if at_path(record.value, path) is None}
        yield _map_record(record, paths)
    # If no record has the request's path, the paths are meant for other files.
    if "request" not in unseen:
        unseen.pop("error", None)
        for name, path in unseen.items():
            source.warnings.append(f"fields.{name} is {path}, but no record has it.")


def _map_record(record: Record, paths: FieldPaths) -> Record:
    values = ((name, at_path(record.value, path)) for name, path in paths.given().items())
    known = {_ENVELOPE_KEYS.get(name, name): value for name, value in values if value is not None}
    if isinstance(prompt := known.get("request"), str) and not _is_body(prompt):
        known["request"] = [{"role": "user", "content": prompt}]
    return replace(record, value=record.value | known, text="")


def _is_body(text: str) -> bool:
    """True if the text is the JSON of a request or of a list of messages, and not a plain prompt."""
    value = structure(text)
    return is_request(value) or isinstance(dig(value, 0), dict)


def at_path(value: Any, path: str) -> Any:
    """Follow a dotted path. It can go into JSON that is stored as text, and a key may contain dots."""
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
