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
from ctxdbg.capture.recorder.launch import run_program, sum_up
from ctxdbg.capture.recorder.notices import tell
from ctxdbg.capture.recorder.tracefile import TraceWriter
from ctxdbg.errors import UsageError

_AROUND_A_PROGRAM = f"""\
--proxy sees only the calls of a program that takes its base URL from
{", ".join(VARIABLES[:-1])} or {VARIABLES[-1]}.
For any other, start ctxdbg proxy --upstream URL, and give the program its address."""
_BY_ITSELF = "Was the proxy's address the program's base URL?"


def run_proxied(command: Sequence[str], path: Path) -> int:
    """Run a program and say what was recorded. Return its exit status, or minus the signal that ended it."""
    plan = plan_redirection(os.environ, command)
    base_urls = {name: base for name, base in plan.base_urls.items() if _can_reach(name, base)}
    added = [name for name, base in base_urls.items() if base.is_added]
    for warning in (*plan.warnings, *side_effects(command, added)):
        tell(warning)
    trace = TraceWriter(path)
    if not trace.prepare():
        return run_program(command, None)
    with serving({base.upstream: 0 for base in base_urls.values()}, trace) as ports:
        status = run_program(command, redirected(os.environ, base_urls, ports))
    sum_up(trace, path, _AROUND_A_PROGRAM)
    return status


def _can_reach(name: str, base: BaseUrl) -> bool:
    """A call that we cannot send by the program's own route is better left unrecorded."""
    try:
        route_to(base.url.origin())
    except UsageError as error:
        tell(f"{name} is left as it is, and its calls are not recorded: {error}")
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
        tell(f"forwarding {address} to {upstream.origin}{upstream.prefix}. Ctrl-C stops it.")
        while not stopped.wait(0.2):  # a signal that another thread takes would not end an endless wait
            pass
    sum_up(trace, path, _BY_ITSELF)
