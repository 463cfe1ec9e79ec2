"""Makes a call of a recorded request and response. Every log of whole requests goes through here."""

from dataclasses import replace
from typing import Any

from ctxdbg.dialects import clean_url, read_error, read_reply, read_request, read_usage
from ctxdbg.formats.base import Source
from ctxdbg.jsonish import Json
from ctxdbg.model import Call, Labels

_UNLABELLED = Labels()


def read_exchange(
    source: Source,
    line: int,
    request: Json,
    response: Any = None,
    *,
    labels: Labels = _UNLABELLED,
    url: Any = "",
    status: int | None = None,
    error: Any = None,
    usage: Any = None,
    timestamp: float | None = None,
    latency_ms: float | None = None,
) -> Call:
    """`error` and `usage` are for logs that keep them beside the response; the response's own win."""
    reply = read_reply(response, source.store, status)
    if error and (reply.error is None or not response):
        reply = replace(reply, error=read_error(error, status))
    if usage and reply.usage.input is None:
        reply = replace(reply, usage=read_usage(usage))
    url = clean_url(url)
    return Call(
        source.path, line, read_request(request, source.store, url), reply, labels, timestamp, latency_ms, url
    )
