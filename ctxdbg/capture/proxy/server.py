"""Listens on loopback, with one port for each upstream, in a thread of its own."""

import asyncio
import logging
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, contextmanager

from aiohttp import web
from yarl import URL

from ctxdbg.capture.proxy.forwarding import LONGEST_HEADER, Forwarder, open_client
from ctxdbg.capture.proxy.network import route_to, trusted_certificates
from ctxdbg.capture.proxy.upstreams import LOOPBACK, Upstream
from ctxdbg.capture.recorder.tracefile import TraceWriter
from ctxdbg.errors import UsageError

_BACKLOG = 1_024
_GRACE_SECONDS = 0.2


@contextmanager
def serving(ports: Mapping[Upstream, int], trace: TraceWriter) -> Iterator[dict[Upstream, int]]:
    """Forward and record while the block runs. Port 0 takes a free one; the block is given those in use."""
    routes = {upstream: route_to(URL(upstream.origin)) for upstream in ports}
    with ExitStack() as stack:
        sockets = {upstream: stack.enter_context(_listen(port)) for upstream, port in ports.items()}
        loop, stop = asyncio.new_event_loop(), asyncio.Event()
        serve = _serve(sockets, routes, trusted_certificates(), trace, stop)
        thread = threading.Thread(target=loop.run_until_complete, args=(serve,))
        in_use = {upstream: listener.getsockname()[1] for upstream, listener in sockets.items()}
        thread.start()
        try:
            yield in_use
        finally:
            loop.call_soon_threadsafe(stop.set)
            thread.join()
            loop.close()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port), backlog=_BACKLOG)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise UsageError(f"cannot listen on port {port}: {reason}", "Choose another with --port.") from None


async def _serve(
    sockets: Mapping[Upstream, socket.socket],
    routes: Mapping[Upstream, URL | None],
    certificates: ssl.SSLContext,
    trace: TraceWriter,
    stop: asyncio.Event,
) -> None:
    silent = logging.Logger("ctxdbg.proxy", logging.CRITICAL)  # aiohttp quotes a bad request, keys and all
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(open_client(certificates))
        for upstream, listener in sockets.items():
            server = web.Server(
                Forwarder(client, upstream, routes[upstream], trace).handle,
                handler_cancellation=True,
                auto_decompress=False,
                access_log=None,
                logger=silent,
                max_line_size=LONGEST_HEADER,
                max_field_size=LONGEST_HEADER,
            )
            runner = web.ServerRunner(server, shutdown_timeout=_GRACE_SECONDS)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.SockSite(runner, listener, backlog=_BACKLOG).start()
        await stop.wait()
