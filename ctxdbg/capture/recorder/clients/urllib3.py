"""Taps urllib3, and with it requests and botocore."""

from __future__ import annotations

import io
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ..exchange import Exchange
from ..notices import warn_on_error
from ..patching import wrap_method
from .sending import Traces, awaiting_response, begin, in_memory, reading

_PIECE_BYTES = 1 << 14


def install(traces: Traces, library: Any) -> None:
    def tapped(urlopen: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(
            pool: Any, method: str, url: str, body: Any = None, headers: Any = None, *args: Any, **kwargs: Any
        ) -> Any:
            exchange = None
            with warn_on_error("record a call"):
                sent = (pool.headers if headers is None else headers).items()
                exchange = begin(traces(), method, _whole_url(pool, url), sent, partial(in_memory, body))
            if exchange is None:
                return urlopen(pool, method, url, body, headers, *args, **kwargs)
            with awaiting_response(exchange):
                response = urlopen(pool, method, url, body, headers, *args, **kwargs)
            with warn_on_error("record a call"):
                _Copy(library, exchange, response).follow(preloaded=kwargs.get("preload_content", True))
            return response

        return wrapper

    wrap_method(library.HTTPConnectionPool, "urlopen", tapped)


def decompress(library: Any, encoding: str | None, data: bytes, limit: int = 1 << 30) -> bytes:
    """Use the library's decoders, which know brotli and zstd. Of incomplete data, return the start.

    Decoding stops once more than `limit` bytes have come out.
    """
    if not encoding:
        return data
    carrier = library.HTTPResponse(io.BytesIO(data), {"content-encoding": encoding}, preload_content=False)
    decoded = bytearray()
    with suppress(library.exceptions.DecodeError):
        while len(decoded) <= limit and (piece := getattr(carrier, "read1", carrier.read)(_PIECE_BYTES)):
            decoded += piece
    return bytes(decoded)


def _whole_url(pool: Any, url: str) -> str:
    """urllib3 passes only the path, except for a request that goes through a proxy."""
    port = "" if pool.port in (None, 80, 443) else f":{pool.port}"
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    return f"{pool.scheme}://{host}{port}{url}" if url.startswith("/") else url


class _Copy:
    """Keeps a copy of what the program reads from one response."""

    def __init__(self, library: Any, exchange: Exchange, response: Any) -> None:
        self._library, self._exchange, self._response = library, exchange, response
        self._busy = False

    def follow(self, *, preloaded: bool) -> None:
        response = self._response
        self._keep(response.data or b"" if preloaded else b"", None)
        if preloaded:
            self._exchange.finish(whole=True)
            return
        weakref.finalize(response, self._exchange.finish)
        # Every other way of reading goes through these.
        response.read = partial(self._read, response.read, to_the_end=True)
        if hasattr(response, "read1"):
            response.read1 = partial(self._read, response.read1, to_the_end=False)
        response.read_chunked = partial(self._read_chunked, response.read_chunked)
        response.stream = partial(self._stream, response.stream)
        response.close = partial(self._close, response.close)

    def _read(self, read: Any, *args: Any, to_the_end: bool, **kwargs: Any) -> Any:
        given = dict(zip(("amt", "decode_content"), args), **kwargs)
        with reading(self._exchange), self._inside():
            data = read(*args, **kwargs)
        self._keep(data or b"", given.get("decode_content"))
        everything = given.get("amt") is None or given["amt"] < 0
        if (to_the_end and everything) or (not data and self._response.closed):
            self._exchange.finish(whole=True)
        return data

    def _read_chunked(self, read: Any, amt: Any = None, decode_content: Any = None) -> Iterator[bytes]:
        chunks = read(amt, decode_content=decode_content)
        while True:
            with reading(self._exchange), self._inside():
                chunk = next(chunks, None)
            if chunk is None:
                break
            self._keep(chunk, bool(decode_content))
            yield chunk
        self._exchange.finish(whole=True)

    def _stream(self, stream: Any, *args: Any, **kwargs: Any) -> Iterator[bytes]:
        with reading(self._exchange):
            yield from stream(*args, **kwargs)
        self._exchange.finish(whole=True)

    def _close(self, close: Any) -> None:
        if not self._busy:
            self._exchange.finish()
        close()

    @contextmanager
    def _inside(self) -> Iterator[None]:
        """The library closes a broken response before it raises the error that we want to record."""
        self._busy = True
        try:
            yield
        finally:
            self._busy = False

    def _keep(self, data: bytes, decoded: bool | None) -> None:
        response, headers = self._response, self._response.headers
        decoded = response.decode_content if decoded is None else decoded
        decode = partial(decompress, self._library, None if decoded else headers.get("content-encoding"))
        self._exchange.answered(response.status, headers.get("content-type", ""), decode)
        self._exchange.received(data)
