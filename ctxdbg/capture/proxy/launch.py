"""The two ways to run the proxy: around a program, or by itself until it is stopped."""

import os
import signal
import threading
from collections.abc import Sequence
from pathlib import Path

from ctxdbg.capture.proxy.network import route_to
from ctxdbg.capture.proxy.server import serving
from ctxdbg.capture.proxy.side_effects import side_effects
from ctxdbg.capture.proxy.upstreams import LOOPBACK, Upstream
from ctxdbg.capture.proxy.variables import VARIABLES, BaseUrl, plan_redirection, redirected
from ctxdbg.capture.recorder.launch import print_summary, run_program
from ctxdbg.capture.recorder.notices import print_notice
from ctxdbg.capture.recorder.tracefile import TraceWriter
from ctxdbg.errors import UsageError

_HINT_FOR_RECORD = f"""\
--proxy sees only the calls of a program that takes its base URL from
{", ".join(VARIABLES[:-1])} or {VARIABLES[-1]}.
For any other, start ctxdbg proxy --upstream URL, and give the program its address."""
_HINT_FOR_PROXY = "Check that the program's base URL is the proxy's address."


def run_proxied(command: Sequence[str], path: Path) -> int:
    """Run a program and say what was recorded. Return its exit status, or minus the signal that ended it."""
    plan = plan_redirection(os.environ, command)
    base_urls = {name: base for name, base in plan.base_urls.items() if _can_reach(name, base)}
    added = [name for name, base in base_urls.items() if base.is_added]
    for warning in (*plan.warnings, *side_effects(command, added)):
        print_notice(warning)
    trace = TraceWriter(path)
    if not trace.prepare():
        return run_program(command, None)
    with serving({base.upstream: 0 for base in base_urls.values()}, trace) as ports:
        status = run_program(command, redirected(os.environ, base_urls, ports))
    print_summary(trace, path, _HINT_FOR_RECORD)
    return status


def _can_reach(name: str, base: BaseUrl) -> bool:
    """If we cannot take the program's own route to a server, we leave its calls unrecorded."""
    try:
        route_to(base.url.origin())
    except UsageError as error:
        print_notice(f"{name} is left as it is, and its calls are not recorded: {error}")
        return False
    return True


def run_proxy(upstream: Upstream, port: int, path: Path) -> None:
    if upstream.origin in (f"http://{LOOPBACK}:{port}", f"http://localhost:{port}"):
        raise UsageError("the upstream is the proxy itself", "Choose another --port.")
    trace = TraceWriter(path)
    if not trace.prepare():
        raise UsageError("the proxy was not started")
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with serving({upstream: port}, trace) as ports:
        address = f"http://{LOOPBACK}:{ports[upstream]}{upstream.prefix}"
        print_notice(f"forwarding {address} to {upstream.origin}{upstream.prefix}. Ctrl-C stops it.")
        while not stopped.wait(0.2):  # a signal that another thread takes would not end an endless wait
            pass
    print_summary(trace, path, _HINT_FOR_PROXY)
