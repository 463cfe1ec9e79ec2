"""Listens in on httpx and httpx2, which have the same interface.

The hook is `send`, which every request passes once, whatever its transport, redirects and authentication.
"""

from __future__ import annotations

import json
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

from .credentials import SafeRequest
from .endpoints import is_model_call, is_model_path
from .exchange import Exchange
from .notices import shielded
from .patching import when_imported, wrap_method
from .tracefile import TraceWriter

_LIBRARIES = ("httpx", "httpx2")

# A transport may hand its request on to a second client. That is still one call.
_sending: ContextVar[bytes | None] = ContextVar("ctxdbg_sending", default=None)


def tap_clients(traces: Callable[[], list[TraceWriter]]) -> None:
    """From now on, write each model call to the files that `traces` gives when the call starts."""
    for name in _LIBRARIES:
        when_imported(name, lambda library: _Tap(library, traces).install())


class _Tap:
    def __init__(self, library: Any, traces: Callable[[], list[TraceWriter]]) -> None:
        self._library = library
        self._traces = traces
        # The library checks a stream against its own base classes.
        self._sync_copy = type("RecordedStream", (_SyncCopy, library.SyncByteStream), {})
        self._async_copy = type("RecordedStream", (_AsyncCopy, library.AsyncByteStream), {})

    def install(self) -> None:
        wrap_method(self._library.Client, "send", self._sync_send)
        wrap_method(self._library.AsyncClient, "send", self._async_send)

    def _sync_send(self, send: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            if (exchange := self._begin(request)) is None:
                return send(client, request, *args, **kwargs)
            with _awaiting_response(exchange, request):
                response = send(client, request, *args, **kwargs)
            self._follow(exchange, response, self._sync_copy)
            return response

        return wrapper

    def _async_send(self, send: Callable[..., Any]) -> Callable[..., Any]:
        async def wrapper(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            if (exchange := self._begin(request)) is None:
                return await send(client, request, *args, **kwargs)
            with _awaiting_response(exchange, request):
                response = await send(client, request, *args, **kwargs)
            self._follow(exchange, response, self._async_copy)
            return response

        return wrapper

    def _begin(self, request: Any) -> Exchange | None:
        with shielded("record a call"):
            traces = self._traces()
            if not (traces and request.method == "POST" and is_model_path(request.url.path)):
                return None
            body = self._json_body(request)
            if is_model_call(request.url.path, body) and request.content != _sending.get():
                return Exchange(traces, SafeRequest(str(request.url), request.headers.items(), body))
        return None

    def _json_body(self, request: Any) -> Any:
        # An upload that is streamed cannot be read without taking it from the program.
        with suppress(self._library.RequestNotRead, ValueError):
            return json.loads(self._decompress(request.headers.get("content-encoding"), request.content))
        return None

    def _follow(self, exchange: Exchange, response: Any, copy: type) -> None:
        with shielded("record a call"):
            if response.is_closed:
                _take_response(exchange, response)
                exchange.finish(whole=True)
            else:
                decode = partial(self._decompress, response.headers.get("content-encoding"))
                exchange.answered(response.status_code, response.headers.get("content-type", ""), decode)
                response.stream = copy(response.stream, exchange)

    def _decompress(self, encoding: str | None, data: bytes) -> bytes:
        """Use the library's decoders, which know brotli and zstd. Of cut-off data, return what they can."""
        if not encoding:
            return data
        carrier = self._library.Response(200, headers={"content-encoding": encoding}, content=iter([data]))
        decoded = bytearray()
        with suppress(self._library.DecodingError):
            for piece in carrier.iter_bytes():
                decoded += piece
        return bytes(decoded)


@contextmanager
def _awaiting_response(exchange: Exchange, request: Any) -> Iterator[None]:
    outer = _sending.get()
    _sending.set(request.content)
    try:
        yield
    except BaseException as error:
        if (response := getattr(error, "response", None)) is not None:  # a hook called `raise_for_status`
            with shielded("record a call"):
                _take_response(exchange, response)
        exchange.finish(error)
        raise
    finally:
        _sending.set(outer)


def _take_response(exchange: Exchange, response: Any) -> None:
    exchange.answered(response.status_code, response.headers.get("content-type", ""))
    with suppress(RuntimeError):  # `ResponseNotRead`: it was closed unread
        exchange.received(response.content)


class _Copy:
    """Passes a response's chunks on as the program asks for them, and keeps a copy."""

    def __init__(self, stream: Any, exchange: Exchange) -> None:
        self._stream = stream
        self._exchange = exchange
        weakref.finalize(self, exchange.finish)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_stream"), name)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # Being cancelled, interrupted or closed is the program's choice, and no failure of the call.
            self._exchange.finish(error if isinstance(error, Exception) else None)
            raise
        self._exchange.finish(whole=True)


class _SyncCopy(_Copy):
    def __iter__(self) -> Iterator[bytes]:
        with self._reading():
            for chunk in self._stream:
                self._exchange.received(chunk)
                yield chunk

    def close(self) -> None:
        self._exchange.finish()
        self._stream.close()


class _AsyncCopy(_Copy):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = self._stream.__aiter__()
        try:
            with self._reading():
                async for chunk in chunks:
                    self._exchange.received(chunk)
                    yield chunk
        finally:
            if hasattr(chunks, "aclose"):
                await chunks.aclose()

    async def aclose(self) -> None:
        self._exchange.finish()
        await self._stream.aclose()
