"""Amazon's binary event stream, in which Bedrock sends a streamed answer."""

from __future__ import annotations

import base64
import json
import re
import struct
from typing import Any

CONTENT_TYPE = "application/vnd.amazon.eventstream"

_PRELUDE = struct.Struct(">II4x")  # the frame's size, its headers' size, a checksum
_CHECKSUM_SIZE = 4
# A header is a name, the type byte 7 for a string, a two-byte length and the value.
_KIND_HEADER = re.compile(rb":(?:event|exception)-type\x07(..)", re.DOTALL)


def read_events(data: bytes) -> list[Any]:
    """Return the events as botocore gives them. A frame that is cut off is left out."""
    events = []
    start = 0
    while start + _PRELUDE.size <= len(data):
        size, headers_size = _PRELUDE.unpack_from(data, start)
        headers_start, end = start + _PRELUDE.size, start + size
        payload_start = headers_start + headers_size
        if not payload_start < end <= len(data):
            break
        events.append(_event(data[headers_start:payload_start], data[payload_start : end - _CHECKSUM_SIZE]))
        start = end
    return events


def _event(headers: bytes, payload: bytes) -> Any:
    match = _KIND_HEADER.search(headers)
    kind = headers[match.end() :][: int.from_bytes(match[1], "big")].decode() if match else "error"
    try:
        value = json.loads(payload)
        # InvokeModel wraps the model's own events.
        return json.loads(base64.b64decode(value["bytes"])) if kind == "chunk" else {kind: value}
    except (ValueError, LookupError, TypeError):
        return {kind: {"message": payload.decode(errors="replace")}}
