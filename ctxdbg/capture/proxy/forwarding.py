"""Passes one request to its upstream and the answer back, both unchanged, and records a model call."""

import ssl
from collections.abc import Mapping
from functools import partial

import aiohttp
import urllib3
from aiohttp import web
from yarl import URL

from ctxdbg.capture.proxy.upstreams import LOCAL_HOSTS, Upstream
from ctxdbg.capture.proxy.websockets import relay_socket
from ctxdbg.capture.recorder.clients.sending import begin
from ctxdbg.capture.recorder.clients.urllib3 import decompress
from ctxdbg.capture.recorder.endpoints import is_model_path
from ctxdbg.capture.recorder.exchange import Exchange
from ctxdbg.capture.recorder.notices import warn_on_error
from ctxdbg.capture.recorder.tracefile import TraceWriter

LARGEST_CALL = 256 << 20
"""Bytes. A model call is held in memory to be recorded; any other request is streamed through."""
LONGEST_HEADER = 1 << 20

_HOP_BY_HOP = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "host", "expect"}
_NOT_FORWARDED = ("x-ctxdbg-", "proxy-")


def open_client(certificates: ssl.SSLContext) -> aiohttp.ClientSession:
    """Return a client that adds no header, decodes nothing, keeps no cookie and has no read timeout."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=certificates),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(sock_connect=30),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        auto_decompress=False,
        max_line_size=LONGEST_HEADER,
        max_field_size=LONGEST_HEADER,
    )


class Forwarder:
    def __init__(
        self, client: aiohttp.ClientSession, upstream: Upstream, route: URL | None, trace: TraceWriter
    ) -> None:
        self._client, self._upstream, self._route, self._trace = client, upstream, route, trace

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if refusal := _refusal(request, self._upstream):
            return refusal
        if _is_websocket(request):
            return await self._forward_socket(request)
        if request.headers.get("expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        url, exchange = self._upstream.url_for(request.raw_path), None
        body: bytes | aiohttp.StreamReader | None = request.content if request.body_exists else None
        if request.method == "POST" and is_model_path(url.path):
            body = await request.clone(client_max_size=LARGEST_CALL).read()
            with warn_on_error("record a call"):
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
                headers=_forwarded_headers(request.headers),
                data=body,
                allow_redirects=False,
                proxy=self._route,
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            if exchange:
                exchange.finish(error)
            return self._unreachable(error)
        async with answer:
            return await _relay(request, answer, exchange)

    async def _forward_socket(self, request: web.BaseRequest) -> web.StreamResponse:
        headers = [
            pair
            for pair in _forwarded_headers(request.headers)
            if not pair[0].lower().startswith("sec-websocket-")
        ]
        protocols = request.headers.get("sec-websocket-protocol", "").replace(",", " ").split()
        url = self._upstream.url_for(request.raw_path)
        try:
            upstream = await self._client.ws_connect(
                url, headers=headers, protocols=protocols, proxy=self._route, max_msg_size=0
            )
        except aiohttp.WSServerHandshakeError as error:
            return _error(error.status, f"{self._upstream.origin} refused the WebSocket")
        except (aiohttp.ClientError, TimeoutError) as error:
            return self._unreachable(error)
        return await relay_socket(request, upstream)

    def _unreachable(self, error: Exception) -> web.Response:
        is_untrusted = isinstance(error, aiohttp.ClientConnectorCertificateError)
        reason = (
            "its certificate is not trusted; set SSL_CERT_FILE to the certificate of its issuer"
            if is_untrusted
            else type(error).__name__
        )
        return _error(502, f"ctxdbg cannot reach {self._upstream.origin}: {reason}")


async def _relay(
    request: web.BaseRequest, answer: aiohttp.ClientResponse, exchange: Exchange | None
) -> web.StreamResponse:
    if exchange:
        decode = partial(decompress, urllib3, answer.headers.get("content-encoding"))
        exchange.answered(answer.status, answer.headers.get("content-type", ""), decode)
    response = web.StreamResponse(
        status=answer.status, reason=answer.reason, headers=_forwarded_headers(answer.headers)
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
            # The upstream broke off. A clean ending would make half an answer look complete.
            request.transport.close()
            if exchange:
                exchange.finish(error)
    else:
        if exchange:
            exchange.finish(whole=True)
    return response


def _refusal(request: web.BaseRequest, upstream: Upstream) -> web.Response | None:
    # A web page can make its own name point at loopback, but cannot change the Host that it sends.
    host = request.headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    is_local = (name if port.isdecimal() else host).strip("[]") in LOCAL_HOSTS
    if not is_local or not request.raw_path.startswith("/"):
        return _error(
            403, "ctxdbg answers only to 127.0.0.1 and localhost, and forwards only to its upstream"
        )
    if upstream.is_wrong_for(request.headers, request.query):
        return _error(
            421,
            f"ctxdbg did not forward this call to {upstream.origin}, as it is meant for another provider."
            " Export that provider's base URL (for Azure, AZURE_OPENAI_ENDPOINT), and record again.",
        )
    if _is_websocket(request) and is_model_path(request.path):
        return _error(426, "ctxdbg cannot record a WebSocket; use HTTP")  # Codex then switches to HTTP.
    if (
        request.method == "POST"
        and is_model_path(request.path)
        and (request.content_length or 0) > LARGEST_CALL
    ):
        return _error(413, f"ctxdbg records calls of up to {LARGEST_CALL >> 20} MB")
    return None


def _is_websocket(request: web.BaseRequest) -> bool:
    return "websocket" in request.headers.get("upgrade", "").lower()


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"type": "ctxdbg_proxy", "message": message}}, status=status)


def _forwarded_headers(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    dropped = _HOP_BY_HOP | {name.strip().lower() for name in headers.get("connection", "").split(",")}
    return [
        (name, value)
        for name, value in headers.items()
        if name.lower() not in dropped and not name.lower().startswith(_NOT_FORWARDED)
    ]
