"""Taps httpx and httpx2, which have the same interface.

The hook is `send`, which every request passes once, whatever its transport, redirects and authentication.
"""

from __future__ import annotations

import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ..exchange import Exchange
from ..notices import warn_on_error
from ..patching import wrap_method
from .sending import Traces, awaiting_response, begin, reading


def install(traces: Traces, library: Any) -> None:
    _Tap(library, traces).install()


class _Tap:
    def __init__(self, library: Any, traces: Traces) -> None:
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
            with _awaiting_response(exchange):
                response = send(client, request, *args, **kwargs)
            self._follow(exchange, response, self._sync_copy)
            return response

        return wrapper

    def _async_send(self, send: Callable[..., Any]) -> Callable[..., Any]:
        async def wrapper(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            if (exchange := self._begin(request)) is None:
                return await send(client, request, *args, **kwargs)
            with _awaiting_response(exchange):
                response = await send(client, request, *args, **kwargs)
            self._follow(exchange, response, self._async_copy)
            return response

        return wrapper

    def _begin(self, request: Any) -> Exchange | None:
        with warn_on_error("record a call"):
            content = partial(self._content, request)
            return begin(self._traces(), request.method, str(request.url), request.headers.items(), content)
        return None

    def _content(self, request: Any) -> bytes:
        with suppress(self._library.RequestNotRead):
            return self._decompress(request.headers.get("content-encoding"), request.content)
        return b""

    def _follow(self, exchange: Exchange, response: Any, copy: type) -> None:
        with warn_on_error("record a call"):
            if response.is_closed:
                _take_response(exchange, response)
                exchange.finish(whole=True)
            else:
                decode = partial(self._decompress, response.headers.get("content-encoding"))
                exchange.answered(response.status_code, response.headers.get("content-type", ""), decode)
                response.stream = copy(response.stream, exchange)

    def _decompress(self, encoding: str | None, data: bytes) -> bytes:
        """Use the library's decoders, which know brotli and zstd. Of incomplete data, return the start."""
        if not encoding:
            return data
        carrier = self._library.Response(200, headers={"content-encoding": encoding}, content=iter([data]))
        decoded = bytearray()
        with suppress(self._library.DecodingError):
            for piece in carrier.iter_bytes():
                decoded += piece
        return bytes(decoded)


@contextmanager
def _awaiting_response(exchange: Exchange) -> Iterator[None]:
    with awaiting_response(exchange):
        try:
            yield
        except Exception as error:
            if (response := getattr(error, "response", None)) is not None:  # a hook called `raise_for_status`
                with warn_on_error("record a call"):
                    _take_response(exchange, response)
            raise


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
        with reading(self._exchange):
            yield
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
