"""What all taps share: the start of a call, and its end."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

from ..credentials import SafeRequest
from ..endpoints import is_model_call, is_model_path
from ..exchange import Exchange
from ..labels import current_labels, labels_in_headers
from ..tracefile import TraceWriter

Traces = Callable[[], list[TraceWriter]]
Headers = Iterable[tuple[Any, Any]]

# A client may retry, or hand its request on to a second client. That is still one call.
_sending: ContextVar[Exchange | None] = ContextVar("ctxdbg_sending", default=None)


def begin(
    traces: list[TraceWriter], method: str, url: str, headers: Headers, content: Callable[[], str | bytes]
) -> Exchange | None:
    """Return None for a request that is no model call. `content` is asked only where it may be one."""
    path = urlsplit(url).path
    if not (traces and method.upper() == "POST" and is_model_path(path)):
        return None
    body: Any = None
    with suppress(ValueError, RecursionError):
        body = json.loads(content())
    outer = _sending.get()
    if not is_model_call(path, body) or (outer and outer.is_for(body)):
        return None
    named = [(_as_text(name), _as_text(value)) for name, value in headers]
    return Exchange(traces, SafeRequest(url, named, body), labels_in_headers(named) | current_labels())


@contextmanager
def awaiting_response(exchange: Exchange) -> Iterator[None]:
    outer = _sending.get()
    _sending.set(exchange)
    try:
        yield
    except BaseException as error:
        exchange.finish(error)
        raise
    finally:
        _sending.set(outer)


@contextmanager
def reading(exchange: Exchange) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Being cancelled, interrupted or closed is the program's choice, and no failure of the call.
        exchange.finish(error if isinstance(error, Exception) else None)
        raise


def in_memory(body: Any) -> str | bytes:
    """An upload that is streamed cannot be read without taking it from the program."""
    body = body.getvalue() if hasattr(body, "getvalue") else body
    return bytes(body) if isinstance(body, bytearray) else body if isinstance(body, (str, bytes)) else b""


def _as_text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
