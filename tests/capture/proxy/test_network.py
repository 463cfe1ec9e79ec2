"""Routes are only computed here. Every connection goes to a mock on loopback."""

import asyncio
import shutil
import ssl
import subprocess

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

from ctxdbg.capture.proxy.network import route_to
from ctxdbg.capture.proxy.server import serving
from ctxdbg.capture.proxy.upstreams import Upstream
from ctxdbg.capture.recorder.tracefile import TraceWriter
from ctxdbg.errors import UsageError

GATE = "http://gate.example:3128"


@pytest.mark.parametrize(
    ("environment", "origin", "expected"),
    [
        ({}, "https://llm.example", None),
        ({"ALL_PROXY": GATE}, "https://llm.example", GATE),
        ({"ALL_PROXY": "socks5://other.example", "https_proxy": GATE}, "https://llm.example", GATE),
        ({"https_proxy": "gate.example:3128"}, "https://llm.example", GATE),
        ({"https_proxy": GATE, "no_proxy": "10.0.0.0/8"}, "https://10.1.2.3", None),
        ({"https_proxy": GATE, "no_proxy": "10.0.0.0/8"}, "https://11.1.2.3", GATE),
        ({"https_proxy": GATE, "no_proxy": "a.test, *.example"}, "https://llm.example", None),
        ({"https_proxy": GATE, "no_proxy": "llm.example:8443"}, "https://llm.example:8443", None),
    ],
)
def test_the_route_is_the_programs(monkeypatch, environment, origin, expected):
    monkeypatch.delenv("NO_PROXY")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert route_to(URL(origin)) == (expected and URL(expected))


def test_a_socks_proxy_is_never_bypassed(monkeypatch):
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.setenv("ALL_PROXY", "socks5://gate.example:1080")
    with pytest.raises(UsageError, match="not an HTTP proxy"):
        route_to(URL("https://llm.example"))


def through_the_proxy(handler, call, tls=None):
    async def run():
        application = web.Application()
        application.router.add_route("*", "/v1/other", handler)
        server = TestServer(application)
        await server.start_server(ssl=tls)
        upstream = Upstream(str(server.make_url("").origin()))
        with serving({upstream: 0}, TraceWriter("trace.jsonl")) as ports:
            async with server, aiohttp.ClientSession(max_field_size=1 << 17) as client:
                return await call(client, f"http://127.0.0.1:{ports[upstream]}/v1/other")

    return asyncio.run(run())


async def with_a_long_header(_request):
    return web.Response(headers={"x-long": "a" * 100_000})


async def fetch(client, url):
    async with client.get(url) as response:
        return response.status, len(response.headers.get("x-long", ""))


def test_a_long_header_passes():
    assert through_the_proxy(with_a_long_header, fetch) == (200, 100_000)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.parametrize(
    ("name", "status"), [("NODE_EXTRA_CA_CERTS", 200), ("CURL_CA_BUNDLE", 200), ("OTHER", 502)]
)
def test_the_programs_certificates_are_trusted_and_no_others(monkeypatch, name, status):
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=mock"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    subprocess.run(["openssl", "req", *options.split(), *files.split()], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("ca.pem", "key.pem")
    monkeypatch.setenv(name, "ca.pem")
    assert through_the_proxy(with_a_long_header, fetch, tls)[0] == status


def test_a_websocket_that_is_no_model_call_passes():
    async def echo(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_str(request.headers["authorization"] + await socket.receive_str())
        await socket.close(code=4000)
        return socket

    async def talk(client, url):
        async with client.ws_connect(url, headers={"authorization": "made-up"}) as socket:
            await socket.send_str(" hello")
            return await socket.receive_str(), (await socket.receive()).data

    assert through_the_proxy(echo, talk) == ("made-up hello", 4000)
