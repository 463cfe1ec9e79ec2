"""Finds a stable prefix that misses the cache only because no cache marker closes it."""

import re
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.cost.cache import cache_use, idle_seconds, lifetime, shown_cached
from ctxdbg.analysis.cost.cache_terms import cache_terms
from ctxdbg.analysis.cost.prefix import reuse
from ctxdbg.model import Api, Turn

_MOSTLY = 0.5
_HAS_A_CACHE = re.compile(r"claude(?!-(?:v?2|instant|3-sonnet))|opus|haiku|fable|mythos|^sonnet|nova")
"""Bedrock serves many models that take no markers."""


class MarkFault(Enum):
    NONE = auto()
    TOO_LATE = auto()
    TOO_EARLY = auto()


class Unmarked(NamedTuple):
    fault: MarkFault
    lost: int


def unmarked_prefix(analysis: Analysis, turn: Turn) -> Unmarked | None:
    terms = cache_terms(turn)
    if not terms.needs_marks or not _HAS_A_CACHE.search(turn.model.lower()) or not _shows_marks(turn):
        return None
    shared = reuse(analysis, turn)
    if shared is None or turn.call.reply.error or shared.source.call.reply.error:
        return None
    use, source = cache_use(analysis, turn), shared.source
    read = max(use.expected_read, use.cached or 0)
    if read >= _MOSTLY * use.cacheable or use.cacheable - read < terms.minimum:
        return None
    if (idle_seconds(source, turn) or 0) > (lifetime(source) or 0):
        return None  # The entry would have expired anyway.
    if turn.previous and not shared.parting and shown_cached(source) >= _MOSTLY * use.cacheable:
        return None  # The prefix was in the cache, so this is a rebuild.
    marks = [mark.position for mark in source.call.request.cache_marks]
    if not marks or not turn.call.request.cache_marks:
        return Unmarked(MarkFault.NONE, use.cacheable - read)
    if shared.parting and shared.parting.message in marks and use.cached is None:
        return None  # A marker's position names only its message, so it may stand ahead of the change.
    too_late = shared.parting is not None and max(marks) >= shared.parting.message
    return Unmarked(MarkFault.TOO_LATE if too_late else MarkFault.TOO_EARLY, use.cacheable - read)


def _shows_marks(turn: Turn) -> bool:
    """A gateway may add markers, and a tracing library may leave them out. The usage then shows it."""
    request, usage = turn.call.request, turn.call.reply.usage
    if request.cache_marks:
        return True
    if usage.cache_read or usage.cache_write:
        return False
    return usage.cache_read == 0 or request.api in (Api.ANTHROPIC, Api.BEDROCK)
