"""Passes one request to its upstream and the answer back, both unchanged, and records a model call."""

from collections.abc import Mapping
from functools import partial
from urllib.request import getproxies, proxy_bypass

import aiohttp
import urllib3
from aiohttp import web
from yarl import URL

from ctxdbg.capture.proxy.upstreams import LOOPBACK, Upstream
from ctxdbg.capture.recorder.clients.sending import begin
from ctxdbg.capture.recorder.clients.urllib3 import decompress
from ctxdbg.capture.recorder.endpoints import is_model_path
from ctxdbg.capture.recorder.exchange import Exchange
from ctxdbg.capture.recorder.notices import shielded
from ctxdbg.capture.recorder.tracefile import TraceWriter

LARGEST_CALL = 256 << 20
"""Bytes. A model call is held in memory to be recorded; any other request is streamed through."""

_LOCAL_NAMES = (LOOPBACK, "localhost", "[::1]")
_OF_ONE_HOP = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "host", "expect"}
_OURS = ("x-ctxdbg-", "proxy-")


def open_client() -> aiohttp.ClientSession:
    """A client that adds, decodes and remembers nothing, and waits as long as the program does."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(sock_connect=30),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        auto_decompress=False,
    )


class Forwarder:
    def __init__(self, client: aiohttp.ClientSession, upstream: Upstream, trace: TraceWriter) -> None:
        self._client, self._upstream, self._trace = client, upstream, trace
        self._company_proxy = _company_proxy(URL(upstream.origin))

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if refusal := _refusal(request):
            return refusal
        if request.headers.get("expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        url, exchange = self._upstream.url_for(request.raw_path), None
        body: bytes | aiohttp.StreamReader | None = request.content if request.body_exists else None
        if request.method == "POST" and is_model_path(url.path):
            body = await request.clone(client_max_size=LARGEST_CALL).read()
            with shielded("record a call"):
                content = partial(decompress, urllib3, request.headers.get("content-encoding"), body)
                exchange = begin([self._trace], request.method, str(url), request.headers.items(), content)
        try:
            return await self._forward(request, url, body, exchange)
        finally:
            if exchange:
                exchange.finish()  # if it is not written yet, the program has hung up

    async def _forward(
        self, request: web.BaseRequest, url: URL, body: object, exchange: Exchange | None
    ) -> web.StreamResponse:
        try:
            answer = await self._client.request(
                request.method,
                url,
                headers=_passed_on(request.headers),
                data=body,
                allow_redirects=False,
                proxy=self._company_proxy,
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            if exchange:
                exchange.finish(error)
            return _error(502, f"ctxdbg cannot reach {self._upstream.origin}: {type(error).__name__}")
        async with answer:
            return await _relay(request, answer, exchange)


async def _relay(
    request: web.BaseRequest, answer: aiohttp.ClientResponse, exchange: Exchange | None
) -> web.StreamResponse:
    if exchange:
        decode = partial(decompress, urllib3, answer.headers.get("content-encoding"))
        exchange.answered(answer.status, answer.headers.get("content-type", ""), decode)
    response = web.StreamResponse(
        status=answer.status, reason=answer.reason, headers=_passed_on(answer.headers)
    )
    try:
        await response.prepare(request)
        async for chunk in answer.content.iter_any():
            if exchange:
                exchange.received(chunk)
            await response.write(chunk)
        await response.write_eof()
    except (aiohttp.ClientError, ConnectionError) as error:
        if request.transport and not request.transport.is_closing():
            # The upstream broke off. A tidy ending would pass half an answer off as a whole one.
            request.transport.close()
            if exchange:
                exchange.finish(error)
    else:
        if exchange:
            exchange.finish(whole=True)
    return response


def _refusal(request: web.BaseRequest) -> web.Response | None:
    # A web page can make its own name point at loopback, but cannot change the Host that it sends.
    host = request.headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    if (name if port.isdecimal() else host) not in _LOCAL_NAMES or not request.raw_path.startswith("/"):
        return _error(
            403, "ctxdbg answers only to 127.0.0.1 and localhost, and forwards only to its upstream"
        )
    if "websocket" in request.headers.get("upgrade", "").lower():
        return _error(426, "ctxdbg cannot record a WebSocket; use HTTP")  # on this status Codex does so
    if (
        request.method == "POST"
        and is_model_path(request.path)
        and (request.content_length or 0) > LARGEST_CALL
    ):
        return _error(413, f"ctxdbg records calls of up to {LARGEST_CALL >> 20} MB")
    return None


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"type": "ctxdbg_proxy", "message": message}}, status=status)


def _passed_on(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    dropped = _OF_ONE_HOP | {name.strip().lower() for name in headers.get("connection", "").split(",")}
    return [
        (name, value)
        for name, value in headers.items()
        if name.lower() not in dropped and not name.lower().startswith(_OURS)
    ]


def _company_proxy(origin: URL) -> str | None:
    """The one that the program would have used. aiohttp's `trust_env` would also add keys from `.netrc`."""
    host = origin.host or ""
    return None if host in (*_LOCAL_NAMES, "::1") or proxy_bypass(host) else getproxies().get(origin.scheme)
