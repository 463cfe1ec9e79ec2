import pytest

from ctxdbg.capture.proxy.server import serving
from ctxdbg.capture.proxy.upstreams import Upstream
from ctxdbg.capture.recorder.tracefile import TraceWriter
from tests.capture.recorder.conftest import provider

__all__ = ["provider"]


@pytest.fixture
def proxy(provider):
    """The port of a proxy in front of the provider, which records to trace.jsonl."""
    upstream, trace = Upstream.parse(f"{provider.url}/v1"), TraceWriter("trace.jsonl")
    trace.prepare()
    with serving({upstream: 0}, trace) as ports:
        yield ports[upstream]
