"""Turns the bytes of a captured HTTP body into text, by what they are: headers often say otherwise."""

import base64
import zlib
from typing import Any, NamedTuple

from ctxdbg.capture.recorder.eventstream import read_events
from ctxdbg.errors import InputError, RecordError
from ctxdbg.support.text.json import as_list, as_text, unwrap

LARGEST_BODY = 32 << 20
ALL_BODIES = 256 << 20
"""The limits on what one compressed body, and all in one file, may expand to."""

_COMPRESSED = (b"\x1f\x8b", b"\x78\x9c", b"\x78\xda", b"\x78\x01", b"\x78\x5e")
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_EVENT_TYPE = b":event-type\x07"


class Base64(NamedTuple):
    """A body that is decoded only if it turns out to matter."""

    data: Any


class Decoder:
    """Decodes the bodies of one file, and keeps count of how far they expand."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._expanded = 0

    def decode(self, body: Any) -> Any:
        """Return a binary body's text, or its events if it is a stream of Bedrock's. Others pass."""
        if not isinstance(body, Base64):
            return body
        data = _from_base64(body.data)
        if data.startswith(_COMPRESSED):
            data = self._expand(data)
        if data.startswith(b"\0") and _EVENT_TYPE in data:
            return read_events(data)
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise RecordError("the body is neither text, gzip nor deflate") from None

    def _expand(self, data: bytes) -> bytes:
        try:
            expanded = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(data, LARGEST_BODY + 1)
        except zlib.error:
            raise RecordError("the compressed body is damaged") from None
        self._expanded += len(expanded)
        if len(expanded) > LARGEST_BODY or self._expanded > ALL_BODIES:
            limit = f"{LARGEST_BODY >> 20} MB each or {ALL_BODIES >> 20} MB in all"
            raise InputError(f"{self._path}: compressed bodies expand past the limit of {limit}")
        return expanded


def _from_base64(encoded: Any) -> bytes:
    try:
        # Polly.JS keeps a list of the chunks in which the body arrived.
        return b"".join(base64.b64decode(as_text(chunk)) for chunk in as_list(unwrap(encoded)) or [encoded])
    except ValueError:
        raise RecordError("the body is not valid base64") from None
