"""One model call, from its request to its line in the trace."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from . import eventstream
from .credentials import SafeRequest
from .frameworks import Labels
from .notices import warn_on_error
from .tracefile import TraceWriter, to_json

Json = dict[str, Any]

_STREAM_START = re.compile(r"\s*(?:data:|event:|id:|:|\{.*\}\r?\n)")
# Clients hang up at the last event without reading on to the end of the body.
_LAST_EVENT = re.compile(
    rb'data: ?\[DONE\]|"message_?[sS]top"|"response\.(?:completed|incomplete|failed)"|"done": ?true'
)
_QUOTED_LENGTH = 500

unfinished: set[Exchange] = set()


class Exchange:
    def __init__(self, traces: Iterable[TraceWriter], request: SafeRequest, labels: Labels) -> None:
        self._traces = {trace.path: trace for trace in traces}
        self._request = request
        self._labels = labels
        self._started_at = time.time()
        self._clock_at_start = self._clock_at_last_byte = time.perf_counter()
        self._status: int | None = None
        self._content_type = ""
        self._chunks: list[bytes] = []
        self._decode: Callable[[bytes], bytes] = bytes
        unfinished.add(self)

    def is_for(self, body: Any) -> bool:
        return bool(body == self._request.sent)

    def answered(self, status: int, content_type: str, decode: Callable[[bytes], bytes] = bytes) -> None:
        """Note the head of the response. `decode` undoes the compression of the chunks to come."""
        self._status, self._content_type, self._decode = status, content_type, decode
        self._clock_at_last_byte = time.perf_counter()

    def received(self, chunk: bytes) -> None:
        if self._traces:
            self._chunks.append(chunk)
            self._clock_at_last_byte = time.perf_counter()

    def finish(self, error: BaseException | None = None, *, whole: bool = False) -> None:
        """Write the call as far as it got. Only the first time counts."""
        if self in unfinished:
            for trace in list(self._traces.values()):
                self.write_to(trace, error, whole=whole)

    def write_to(
        self, trace: TraceWriter, error: BaseException | None = None, *, whole: bool = False
    ) -> None:
        # One atomic step decides who writes, whichever threads and finalizers get here together.
        if (writer := self._traces.pop(trace.path, None)) is None:
            return
        if not self._traces:
            unfinished.discard(self)
        with warn_on_error("record a call"):
            writer.append(self._request.mask_line(to_json(self._envelope(error, whole))))

    def _envelope(self, error: BaseException | None, whole: bool) -> Json:
        # A stream that the program dropped may be noticed long after its last byte.
        ended = time.perf_counter() if error or self._status is None else self._clock_at_last_byte
        envelope: Json = {
            **self._labels,
            "timestamp": _iso_time(self._started_at),
            "latency_ms": round((ended - self._clock_at_start) * 1000),
            "url": self._request.url,
            "request": self._request.body,
        }
        content = self._decode(b"".join(self._chunks))
        if self._status is not None:
            envelope |= {"status": self._status, **self._response(content, self._status >= 400, whole)}
        if error:
            message = self._request.mask_error(str(error))
            envelope["error"] = {"type": type(error).__name__, "message": message or type(error).__name__}
        elif not whole and not _LAST_EVENT.search(content):
            envelope["abandoned"] = True
        return envelope

    def _response(self, content: bytes, refused: bool, whole: bool) -> Json:
        if self._content_type.startswith(eventstream.CONTENT_TYPE):
            return {"response": eventstream.read_events(content)} if content else {}
        text = content.decode("utf-8-sig", errors="replace")
        if refused:
            text = self._request.mask_error(text)
        with suppress(ValueError, RecursionError):
            return {"response": json.loads(text)}
        if refused:
            return {"response": text}
        if "event-stream" in self._content_type or _STREAM_START.match(text):
            return {"response_sse": text}
        if not whole:
            return {}
        # As `response`, a proxy's login page would be read as the model's answer.
        message = f"not JSON: {self._request.mask_error(text)[:_QUOTED_LENGTH]}"
        return {"error": {"type": "InvalidResponse", "message": message}}


def _iso_time(seconds: float) -> str:
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{int(seconds % 1 * 1e6):06}Z"
