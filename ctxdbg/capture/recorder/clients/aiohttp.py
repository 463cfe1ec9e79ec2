"""Taps aiohttp's client. Every request passes `_request`, whichever method the program calls."""

from __future__ import annotations

import json
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

from ..exchange import Exchange
from ..notices import warn_on_error
from ..patching import wrap_method
from .sending import Traces, awaiting_response, begin, in_memory, reading

_READS = ("read", "readany", "readline", "readuntil", "readexactly", "readchunk")
_ITERATORS = ("iter_any", "iter_chunked", "iter_chunks")


def install(traces: Traces, library: Any) -> None:
    def tapped(request: Callable[..., Any]) -> Callable[..., Any]:
        async def wrapper(session: Any, method: str, str_or_url: Any, **options: Any) -> Any:
            exchange = None
            with warn_on_error("record a call"):
                headers = [*session.headers.items(), *dict(options.get("headers") or ()).items()]
                url = str(session._build_url(str_or_url))
                exchange = begin(traces(), method, url, headers, partial(_content, options))
            if exchange is None:
                return await request(session, method, str_or_url, **options)
            with awaiting_response(exchange):
                try:
                    response = await request(session, method, str_or_url, **options)
                except library.ClientResponseError as error:  # `raise_for_status` was set
                    exchange.answered(error.status, "")
                    raise
            with warn_on_error("record a call"):
                exchange.answered(response.status, response.headers.get("content-type", ""))
                response.content = _Copy(response.content, exchange)
            return response

        return wrapper

    wrap_method(library.ClientSession, "_request", tapped)


def _content(options: dict[str, Any]) -> str | bytes:
    if options.get("json") is not None:
        return json.dumps(options["json"], default=str)
    data = options.get("data")
    return in_memory(getattr(data, "_value", data))  # a `Payload` wraps its bytes


class _Copy:
    """Stands in for a response's `StreamReader`, and keeps a copy of what the program reads."""

    def __init__(self, stream: Any, exchange: Exchange) -> None:
        self._stream, self._exchange = stream, exchange
        weakref.finalize(self, exchange.finish)

    def __getattr__(self, name: str) -> Any:
        stream = object.__getattribute__(self, "_stream")
        if name in _ITERATORS:  # they only call the reads of whatever they are given
            return partial(getattr(type(stream), name), self)
        return partial(self._read, getattr(stream, name)) if name in _READS else getattr(stream, name)

    def __aiter__(self) -> Any:
        return type(self._stream).__aiter__(self)

    def read_nowait(self, n: int = -1) -> Any:
        return self._kept(self._stream.read_nowait(n))

    def set_exception(self, *args: Any, **kwargs: Any) -> None:
        """The response is being closed."""
        self._exchange.finish()
        self._stream.set_exception(*args, **kwargs)

    async def _read(self, read: Any, *args: Any, **kwargs: Any) -> Any:
        with reading(self._exchange):
            return self._kept(await read(*args, **kwargs))

    def _kept(self, data: Any) -> Any:
        self._exchange.received(data[0] if isinstance(data, tuple) else data)
        if self._stream.at_eof():
            self._exchange.finish(whole=True)
        return data
