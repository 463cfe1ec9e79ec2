"""Finds the size of each turn's context window."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from http import HTTPStatus
from itertools import pairwise
from typing import NamedTuple

from ctxdbg.config import Config
from ctxdbg.ingest.threads.membership import is_unique_id, session_label
from ctxdbg.model import Call, Client, Failure, Session, Thread, Turn, Window
from ctxdbg.support.text.json import as_count
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.tokens.models import configured_for, output_room, window_of

_OVERFLOW = lazy_regex(
    r"maximum context length|context_length_exceeded|prompt is too long|input is too long"
    r"|exceeds? (?:the )?(?:available )?context (?:window|limit|size)|input token count .{0,30}exceeds"
    r"|longer than the (?:maximum model|context) length|range of input length should be"
    r"|maximum prompt length|exceeded model token limit|reduce the length of the messages"
    r"|max_new_tokens` must be <=|超过.{0,12}(?:最大|上下文)长度",
    re.IGNORECASE,
)
_OVERFLOW_OR_RATE_LIMIT = lazy_regex(
    r"current length is \d+ while limit is|too many (?:input |prompt )?tokens(?!, please wait)"
    r"|(?:input|prompt) too long|maximum input length|input tokens exceed|too large for model"
    r"|exceeds? (?:the )?(?:model's )?(?:max(?:imum)? )?(?:context|input) (?:length|tokens)"
    r"|context (?:window|length|size) (?:has been |was |is )?exceeded|exceed_context_size"
    r"|ran out of room in the model's context",
    re.IGNORECASE,
)
_RATE_LIMIT = lazy_regex(r"rate.?limit|throttl|quota|per (?:min|hour|day)|\bTP[MD]\b", re.IGNORECASE)
_SLIGHTLY_OVER = 1.1
_CODEX_COMPACTS_AT = 0.9 / 0.95
"""Codex compacts at 90% of a model's window, and logs 95% of it as its window."""
_NUMBER = r"(\d[\d,]{2,12})"
_STATED_LIMIT = lazy_regex(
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
    if error is None:
        return False
    text = f"{error.type} {error.message[:2000]}"
    if _OVERFLOW.search(text):
        return True
    rate_limited = error.status == HTTPStatus.TOO_MANY_REQUESTS or _RATE_LIMIT.search(text)
    return bool(_OVERFLOW_OR_RATE_LIMIT.search(text)) and not rate_limited


class WindowEvidence(NamedTuple):
    """What a set of calls shows about a model's window."""

    stated: tuple[int, int] = (0, 0)
    """The order of the last overflow error that names a limit, and that limit."""
    largest_answered: int = 0

    def moved_by(self, calls: int) -> "WindowEvidence":
        """Correct the order of a call that was numbered within a slice of its file."""
        order, limit = self.stated
        return self._replace(stated=(order + calls, limit)) if limit else self

    def combined(self, other: "WindowEvidence") -> "WindowEvidence":
        largest = max(self.largest_answered, other.largest_answered)
        return WindowEvidence(max(self.stated, other.stated), largest)


WindowSamples = dict[tuple[str, str], WindowEvidence]
"""By server and model."""


def server_of(call: Call) -> str:
    """Return a key that is equal for calls that probably ran on the same server, with the same windows.

    Normally this is the file, because another file may come from another server. Sessions with unique ids can
    be spread over many files, so they use the host. For a coding agent's log it is the session.
    """
    if call.request.rebuilt and call.request.client:
        return call.labels.session or call.path
    return "".join(call.url.split("/")[2:3]) if is_unique_id(session_label(call)) else call.path


def window_samples(calls: Iterable[Call]) -> WindowSamples:
    samples: WindowSamples = {}
    for call in calls:
        reply = call.reply
        limit = _stated_limit(reply.error) if reply.error and is_overflow(reply.error) else None
        evidence = WindowEvidence((call.order, limit) if limit else (0, 0), reply.usage.input or 0)
        add_samples(samples, {(server_of(call), call.request.model or reply.model): evidence})
    return samples


def add_samples(samples: WindowSamples, more: WindowSamples) -> None:
    for key, evidence in more.items():
        samples[key] = evidence.combined(samples.get(key, WindowEvidence()))


class Windows:
    """Uses, in this order: the configuration, the client's log, overflow errors, and the model tables."""

    def __init__(self, samples: WindowSamples, config: Config) -> None:
        self._samples = samples
        self._evidence_for = cache(self._gather_evidence)
        self._config = config
        self._limit_of = cache(self._find_limit)
        self._compacted_at = cache(_compacted_at)

    def of(self, turn: Turn) -> Window | None:
        config = self._config
        given = config.window or _requested(turn)
        if not (given or configured_for(turn.model, config.windows)) and (
            client_window := self._client_window(turn)
        ):
            return client_window
        size, extra_room = (
            (given, 0) if given else self._limit_of(turn.model, self._evidence_for(turn.session, turn.model))
        )
        if size is None:
            # Only the effective window is known. The room for the reply is somewhere above it.
            if config.effective_window is None:
                return None
            return Window(config.effective_window, config.effective_window, config.output_reserve or 0)
        reserve = config.output_reserve
        if reserve is None:
            asked = turn.call.request.output_limit or 0
            # A client that wants no output limit asks for the whole window, so nothing is reserved.
            reserve = max(asked - extra_room, 0) if asked < size else 0
        return Window(size, min(size, config.effective_window or size), reserve)

    def _gather_evidence(self, session: Session, model: str) -> WindowEvidence:
        evidence = WindowEvidence()
        for server in {server_of(turn.call) for turn in session.turns_by_thread()}:
            evidence = evidence.combined(self._samples.get((server, model), WindowEvidence()))
        return evidence

    def _client_window(self, turn: Turn) -> Window | None:
        """Return the window that the client uses. It already leaves room for the reply."""
        stated, config = turn.call.request.window, self._config
        if not (size := stated or self._compacted_at(turn.session).get(turn.model)):
            return None
        effective = min(size, config.effective_window or size)
        return Window(size, effective, config.output_reserve or 0, compacts=not stated)

    def _find_limit(self, model: str, evidence: WindowEvidence) -> _Limit:
        if size := configured_for(model, self._config.windows):
            return _Limit(size)
        if stated := evidence.stated[1]:
            extra_room = output_room(model)
            return _Limit(stated, extra_room if extra_room and stated == window_of(model, {}) else 0)
        size = window_of(model, {})
        # If the model accepted more than its listed window, it ran with a larger window of unknown size.
        return _Limit(size if size and size >= evidence.largest_answered else None, output_room(model))


def will_compact(turn: Turn, tokens: int, window: Window, config: Config) -> bool:
    """True if a coding agent is expected to compact in time. Never true if the user set the window."""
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
    """For each model, return the size at which the client compacted, unless it also grew well past it."""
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
    match = _STATED_LIMIT.search(error.message[:2000])
    return int(next(filter(None, match.groups())).replace(",", "")) if match else None
