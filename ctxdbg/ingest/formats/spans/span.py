"""A span, in a form that is the same for all tracing tools."""

from enum import IntEnum

from msgspec import Struct

from ctxdbg.model import Call, Labels


class SpanDetail(IntEnum):
    """How much of a call's input a span contains."""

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
    """The labels from this span alone. Its child spans inherit them."""
    delegates: bool = False
    """True for a tool or agent span. Model spans above and below it are never the same call."""
    documents: tuple[str, ...] = ()
    """The documents that a retriever returned."""
    call: Call | None = None
    """Set for a model call, even if its input was not recorded."""
    detail: SpanDetail = SpanDetail.NONE
    fault: str = ""
    """Why the recorded input cannot be read."""
    remedy: str = ""
    """How to make the tracing tool record message content."""
