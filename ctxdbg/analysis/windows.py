"""How much room a turn had."""

import re
from collections import Counter
from functools import cache
from http import HTTPStatus
from itertools import pairwise
from typing import NamedTuple

from ctxdbg.config import Config
from ctxdbg.ingest.threads.recordings import recordings
from ctxdbg.model import Client, Failure, Session, Thread, Trace, Turn, Window
from ctxdbg.support.text.json import as_count
from ctxdbg.tokens.models import configured_for, output_room, window_of

_OVERFLOW = re.compile(
    r"maximum context length|context_length_exceeded|prompt is too long|input is too long"
    r"|exceeds? (?:the )?(?:available )?context (?:window|limit|size)|input token count .{0,30}exceeds"
    r"|longer than the (?:maximum model|context) length|range of input length should be"
    r"|maximum prompt length|exceeded model token limit|reduce the length of the messages"
    r"|max_new_tokens` must be <=|超过.{0,12}(?:最大|上下文)长度",
    re.IGNORECASE,
)
_LATER_OVERFLOW = re.compile(
    r"current length is \d+ while limit is|too many (?:input |prompt )?tokens(?!, please wait)"
    r"|(?:input|prompt) too long|maximum input length|input tokens exceed|too large for model"
    r"|exceeds? (?:the )?(?:model's )?(?:max(?:imum)? )?(?:context|input) (?:length|tokens)"
    r"|context (?:window|length|size) (?:has been |was |is )?exceeded|exceed_context_size"
    r"|ran out of room in the model's context",
    re.IGNORECASE,
)
"""Wordings that the first revision of `window-pressure` did not know. Rate limits use some of them too."""
_RATE_LIMIT = re.compile(r"rate.?limit|throttl|quota|per (?:min|hour|day)|\bTP[MD]\b", re.IGNORECASE)
_SLIGHTLY_OVER = 1.1
_CODEX_COMPACTS_AT = 0.9 / 0.95
"""Codex compacts at 90% of a model's window, and states 95% of it as its own."""
_NUMBER = r"(\d[\d,]{2,12})"
_STATED_LIMIT = re.compile(
    rf"maximum (?:context|model|prompt) length (?:is|of) {_NUMBER}|(?:>|must be <=) {_NUMBER}"
    rf"|tokens allowed \(?{_NUMBER}"
    rf"|context size \({_NUMBER}|should be \[1, ?{_NUMBER}|(?:token limit:|configured limit of) {_NUMBER}"
    rf"|(?:limit is|max input tokens:|maximum input length is) {_NUMBER}",
    re.IGNORECASE,
)


class _Limit(NamedTuple):
    size: int | None
    output_room: int = 0


def is_overflow(error: Failure | None) -> bool:
    return overflow_revision(error) > 0


def overflow_revision(error: Failure | None) -> int:
    """Return the revision of `window-pressure` that reads an error as an overflow, or 0 if it is none."""
    if error is None:
        return 0
    words = f"{error.type} {error.message[:2000]}"
    if _OVERFLOW.search(words):
        return 1
    limited = error.status == HTTPStatus.TOO_MANY_REQUESTS or _RATE_LIMIT.search(words)
    return 2 if _LATER_OVERFLOW.search(words) and not limited else 0


class WindowEvidence(NamedTuple):
    """What a recording shows of a model's window."""

    stated: int | None = None
    largest_answered: int = 0


class TraceIndex:
    """What one session needs to know of the others in its recording.

    Another recording may have run on another server, so it says nothing of this one's windows.
    """

    def __init__(self, trace: Trace) -> None:
        self._windows: dict[Session, dict[str, WindowEvidence]] = {}
        for recording in recordings(trace):
            by_model: dict[str, WindowEvidence] = {}
            for session in recording:
                self._windows[session] = by_model
                for turn in session.turns_by_thread():
                    by_model[turn.model] = _with_reply(by_model.get(turn.model, WindowEvidence()), turn)

    def window_evidence(self, turn: Turn) -> WindowEvidence:
        return self._windows[turn.session].get(turn.model, WindowEvidence())


def _with_reply(evidence: WindowEvidence, turn: Turn) -> WindowEvidence:
    reply = turn.call.reply
    stated = _stated_limit(reply.error) if reply.error and is_overflow(reply.error) else None
    return WindowEvidence(stated or evidence.stated, max(evidence.largest_answered, reply.usage.input or 0))


class Windows:
    """The configuration comes first, then what the client states or does, then overflow errors and tables."""

    def __init__(self, index: TraceIndex, config: Config) -> None:
        self._index = index
        self._config = config
        self._limit_of = cache(self._find_limit)
        self._compacted_at = cache(_compacted_at)

    def of(self, turn: Turn) -> Window | None:
        config = self._config
        given = config.window or _requested(turn)
        if not (given or configured_for(turn.model, config.windows)) and (own := self._of_client(turn)):
            return own
        size, beside = (given, 0) if given else self._limit_of(turn.model, self._index.window_evidence(turn))
        if size is None:
            # The effective window is then all that we know; the reply's room lies somewhere above it.
            if config.effective_window is None:
                return None
            return Window(config.effective_window, config.effective_window, config.output_reserve or 0)
        reserve = config.output_reserve
        if reserve is None:
            asked = turn.call.request.output_limit or 0
            # Clients that want no limit ask for the whole window, and servers then give what is left.
            reserve = max(asked - beside, 0) if asked < size else 0
        return Window(size, min(size, config.effective_window or size), reserve)

    def _of_client(self, turn: Turn) -> Window | None:
        """A client's working window already leaves room for the reply."""
        stated, config = turn.call.request.window, self._config
        if not (size := stated or self._compacted_at(turn.session).get(turn.model)):
            return None
        effective = min(size, config.effective_window or size)
        return Window(size, effective, config.output_reserve or 0, compacts=not stated)

    def _find_limit(self, model: str, evidence: WindowEvidence) -> _Limit:
        if size := configured_for(model, self._config.windows):
            return _Limit(size)
        if stated := evidence.stated:
            beside = output_room(model)
            return _Limit(stated, beside if beside and stated == window_of(model, {}) else 0)
        size = window_of(model, {})
        # A model that answered more than its listed window ran with a larger one, of a size we don't know.
        return _Limit(size if size and size >= evidence.largest_answered else None, output_room(model))


def listed_window(turn: Turn, window: Window, config: Config) -> Window | None:
    """Return the window without what was learned from the client: what a rule's revision 1 went by."""
    if not window.compacts and window.size != turn.call.request.window:
        return window
    size = config.window or window_of(turn.model, config.windows) or config.effective_window
    return Window(size, min(size, config.effective_window or size), window.reserve) if size else None


def will_compact(turn: Turn, tokens: int, window: Window, config: Config) -> bool:
    """A coding agent of this size makes room by itself. A window that the user has set is theirs to keep."""
    if config.window or config.effective_window:
        return False
    if turn.call.request.client is not Client.CODEX or tokens < _CODEX_COMPACTS_AT * window.size:
        return True
    return bool(before_self_compactions(turn.thread))


def before_self_compactions(thread: Thread) -> list[Turn]:
    """Return the turns after which the client compacted by itself."""
    pairs = pairwise(thread.turns)
    return [before for before, turn in pairs if turn.call.compaction and turn.call.compaction.automatic]


def _compacted_at(session: Session) -> dict[str, int]:
    """Return, by model, the size at which the client compacted by itself, unless it also went past it."""
    triggers: Counter[str] = Counter()
    largest: Counter[str] = Counter()
    for turn in session.turns_by_thread():
        largest[turn.model] = max(largest[turn.model], turn.call.reply.usage.input or 0)
        if (compaction := turn.call.compaction) and compaction.automatic:
            before = turn.previous or turn
            last = turn.previous and turn.previous.call.reply.usage.input
            triggers[before.model] = max(triggers[before.model], last or 0, compaction.tokens_before or 0)
    return {
        model: max(tokens, largest[model])
        for model, tokens in triggers.items()
        if largest[model] <= _SLIGHTLY_OVER * tokens
    }


def _requested(turn: Turn) -> int | None:
    options = turn.call.request.settings.get("options")
    return (as_count(options.get("num_ctx")) or None) if isinstance(options, dict) else None


def _stated_limit(error: Failure) -> int | None:
    found = _STATED_LIMIT.search(error.message[:2000])
    return int(next(filter(None, found.groups())).replace(",", "")) if found else None
