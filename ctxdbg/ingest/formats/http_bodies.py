"""Decodes a captured HTTP body. It detects compression from the bytes, because headers are often wrong."""

import base64
from typing import Any, NamedTuple

from ctxdbg.capture.recorder.clients.urllib3 import decompress
from ctxdbg.capture.recorder.eventstream import read_events
from ctxdbg.errors import InputError, RecordError
from ctxdbg.support.text.json import as_list, as_text, unwrap

LARGEST_BODY = 32 << 20
ALL_BODIES = 256 << 20
"""The limits on the decompressed size of one body, and of all bodies in a file."""

_UNREADABLE = "the body is damaged, or is not text, gzip, deflate, zstd or brotli"
_ZSTD_START = b"\x28\xb5\x2f\xfd"
_GZIP_START = b"\x1f\x8b"
_ZLIB_STARTS = (b"\x78\x9c", b"\x78\xda", b"\x78\x01", b"\x78\x5e")
_EVENT_TYPE = b":event-type\x07"


class Base64(NamedTuple):
    """A body in base64. It is decoded only when it is needed."""

    data: Any


class Decoder:
    """Decodes the bodies of one file, and counts their decompressed size."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._expanded = 0

    def decode(self, body: Any) -> Any:
        """Return a `Base64` body as text, or as events if it is a Bedrock stream. Return others unchanged."""
        if not isinstance(body, Base64):
            return body
        data = _from_base64(body.data)
        if encoding := _encoding_of(data):
            data = self._expand(encoding, data)
        if _is_event_stream(data):
            return read_events(data)
        if not _is_text(data):
            raise RecordError(_UNREADABLE)
        return data.decode("utf-8-sig")

    def _expand(self, encoding: str, data: bytes) -> bytes:
        import urllib3

        if not (expanded := decompress(urllib3, encoding, data, LARGEST_BODY)):
            raise RecordError(_UNREADABLE)
        self._expanded += len(expanded)
        if len(expanded) > LARGEST_BODY or self._expanded > ALL_BODIES:
            limit = f"{LARGEST_BODY >> 20} MB each or {ALL_BODIES >> 20} MB in total"
            raise InputError(f"{self._path}: the decompressed bodies exceed the limit of {limit}")
        return expanded


def _encoding_of(data: bytes) -> str | None:
    for encoding, starts in (("gzip", _GZIP_START), ("deflate", _ZLIB_STARTS), ("zstd", _ZSTD_START)):
        if data.startswith(starts):
            return encoding
    return None if _is_event_stream(data) or _is_text(data) else "br"  # Brotli has no signature.


def _is_event_stream(data: bytes) -> bool:
    return data.startswith(b"\0") and _EVENT_TYPE in data


def _is_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _from_base64(encoded: Any) -> bytes:
    try:
        # Polly.JS keeps a list of the chunks in which the body arrived.
        return b"".join(base64.b64decode(as_text(chunk)) for chunk in as_list(unwrap(encoded)) or [encoded])
    except ValueError:
        raise RecordError("the body is not valid base64") from None
