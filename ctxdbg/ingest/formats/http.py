"""Finds the model calls in captured HTTP traffic. It never reads a header, cookie or query string."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import api_of_url, clean_url, is_request
from ctxdbg.ingest.formats.base import Source, read_exchange
from ctxdbg.ingest.formats.http_bodies import Decoder
from ctxdbg.model import Call, Labels, replace
from ctxdbg.support.text.json import Json, as_dict, as_text, dig, unwrap
from ctxdbg.support.text.regex import lazy_regex

_NO_GENERATION = lazy_regex(r"(?i)(count[-_]?tokens|input_tokens|tokenize|embeddings|moderations)/?$")
_OTHER_METHODS = ("GET", "HEAD", "OPTIONS", "DELETE", "PUT", "PATCH", "CONNECT")
_MODEL_IN_PATH = lazy_regex(r"/invoke(-with-response-stream)?$")
_CLAUDE_CODE_SESSION = lazy_regex(r"_session_([0-9a-f-]{36})$")


class Capture(Struct):
    line: int
    url: Any
    method: Any
    request: Any
    response: Any = None
    status: int | None = None
    timestamp: float | None = None
    latency_ms: float | None = None
    error: Any = None


def read_captures(source: Source, captures: Iterable[Capture]) -> Iterator[Call]:
    """Yield the model calls and ignore other traffic. A model call that cannot be read is reported."""
    decoder = Decoder(source.path)
    for capture in captures:
        with source.skipping_faults(capture.line):
            if body := _model_request(capture, decoder):
                call = read_exchange(
                    source,
                    capture.line,
                    body,
                    _response(source, capture, decoder),
                    labels=Labels(session=_session(body)),
                    url=capture.url,
                    status=capture.status or None,
                    error=capture.error,
                    timestamp=capture.timestamp,
                    latency_ms=capture.latency_ms,
                )
                yield _without_query(call, capture)


def _model_request(capture: Capture, decoder: Decoder) -> Json | None:
    url = clean_url(capture.url)
    if as_text(capture.method).upper() in _OTHER_METHODS or _NO_GENERATION.search(url):
        return None
    is_model_url = api_of_url(url) is not None
    try:
        body = unwrap(decoder.decode(capture.request))
    except RecordError:
        if is_model_url:
            raise
        return None
    body = as_dict(body)
    if "contents" in as_dict(body.get("request")):  # Gemini Code Assist wraps the request.
        body = body["request"] | {"model": body.get("model")}
    if is_model_url and not is_request(body):
        raise RecordError("the request went to a model's API, but its body cannot be read")
    names_model = is_model_url or "model" in body or _MODEL_IN_PATH.search(url)
    return body if is_request(body) and names_model else None


def _response(source: Source, capture: Capture, decoder: Decoder) -> Any:
    try:
        return decoder.decode(capture.response) or None
    except RecordError as error:
        source.skip(capture.line, f"the call was read without its reply: {error}")
        return None


def _without_query(call: Call, capture: Capture) -> Call:
    """Remove the query string from an error. A proxy's error page can repeat it, with the API key in it."""
    error, query = call.reply.error, as_text(capture.url).partition("?")[2]
    if not error or not query or query not in error.message:
        return call
    error = replace(error, message=error.message.replace(query, ""))
    return replace(call, reply=replace(call.reply, error=error))


def _session(body: Json) -> str:
    """Read Claude Code's session id from the user id, which is JSON or, in older versions, ends with it."""
    user = as_text(dig(body, "metadata", "user_id"))
    match = _CLAUDE_CODE_SESSION.search(user)
    return match[1] if match else as_text(dig(unwrap(user), "session_id"))
