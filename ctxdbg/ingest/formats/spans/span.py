"""A span, in terms that no tracing tool owns."""

from enum import IntEnum

from msgspec import Struct

from ctxdbg.model import Call, Labels


class SpanDetail(IntEnum):
    """How well a span holds a call's input."""

    NONE = 0
    TEXT = 1
    MESSAGES = 2


class Span(Struct, eq=False):
    line: int
    trace: str = ""
    id: str = ""
    parent: str = ""
    start: float | None = None
    end: float | None = None
    labels: Labels = Labels()
    """What this span itself says. The spans below it inherit that."""
    delegates: bool = False
    """A tool or an agent: model calls below it are not the same call as one above it."""
    documents: tuple[str, ...] = ()
    """What a retriever found."""
    call: Call | None = None
    """Set for a model call, even if its input was not recorded."""
    detail: SpanDetail = SpanDetail.NONE
    fault: str = ""
    """Why the input that was recorded cannot be read."""
    remedy: str = ""
    """How to make this span's tool record message content."""
