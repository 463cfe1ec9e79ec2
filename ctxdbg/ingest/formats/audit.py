"""Checks a reader's result against the file, so that a misread file is never reported as clean."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec import Struct, field

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import is_unread
from ctxdbg.ingest.formats.base import Format, Source
from ctxdbg.ingest.records import Record
from ctxdbg.ingest.records.locations import size_of_file
from ctxdbg.model import Block, Call, History, Kind, Message
from ctxdbg.support.text.display import excerpt, plural
from ctxdbg.support.text.json import as_dict, dumps, structure
from ctxdbg.support.text.regex import lazy_regex

# These patterns search raw text. The JSON in it may be escaped several times, or be a Python repr.
_MESSAGE_ROLE = lazy_regex(
    r"""(?i)(?:role|speaker|sender|author|from|type)[\\"']++\s*+:\s*+[\\"']++(?:user|human|assistant)[\\"']"""
)
_CALL_KEY = lazy_regex(
    r"""(?i)["'](?:model(?:_?(?:id|name))?|usage|request|response|(?:input|prompt)_?tokens)[\\"']++\s*+:"""
)
_CONTENT_KEY = lazy_regex(r"""(?i)["'](?:content|parts|text|messages?|assistant)\\*+["']""")
_PROMPT_KEY = lazy_regex(r"""(?i)["'](?:prompt|input|messages|parts)[\\"']++\s*+:""")
_INPUT_TOKENS = lazy_regex(
    r'(?i)"(?:(?:total_?)?(?:input|prompt)_?token(?:s|_?count)|(?:tokens|usage)":\{(?:"\w++":\d++,)*?"input)'
    r'\\*+":\s*+([1-9]\d{0,8})\b'
)
_API_SCHEMA_KEYS = {"openapi", "swagger", "$schema"}

_BYTES_PER_TOKEN = 3
_SMALL_TOKENS = 200
_FEWEST_STEPS = 4


def count_messages(text: str) -> int:
    return len(_MESSAGE_ROLE.findall(text))


def contains_calls(text: str) -> bool:
    """True if a text clearly contains model calls, and not just a prompt template or an example."""
    patterns = (_CONTENT_KEY, _CALL_KEY) if count_messages(text) else (_PROMPT_KEY, _INPUT_TOKENS)
    return all(pattern.search(text) for pattern in patterns)


def text_of_records(records: Iterable[Record]) -> str:
    texts = []
    for record in records:
        with suppress(RecordError):  # The record is nested too deeply. Its reader reports that.
            texts += [dumps(record.value)] if _API_SCHEMA_KEYS.isdisjoint(record.value) else []
    return "\n".join(texts)


def nothing_to_check(calls: Sequence[Call]) -> str:
    """Return the reason why no rule can check these calls, or an empty string if rules can."""
    histories = (call.request.snapshot.history for call in calls)
    if not any(message.blocks for history in histories for message in reversed(history)):
        return "no request contains a message"
    if all(call.reply.error and not call.reply.blocks for call in calls):
        status = calls[0].reply.error and calls[0].reply.error.status
        return "every call failed" + (f", the first with HTTP {status}" if status else "")
    return ""


class Audit(Struct):
    """Looks at each call of a file, and reports signs of misreading as skipped lines."""

    source: Source
    format: Format
    sample: Sequence[Record]
    _unread: dict[Block, int] = field(default_factory=dict)
    _seen: set[History] = field(default_factory=set)
    _sample_calls: list[Call] = field(default_factory=list)
    _has_usage: bool = False
    _last: dict[str, Call] = field(default_factory=dict)
    _steps: list[tuple[int, int, int]] = field(default_factory=list)
    """For each step between two rebuilt calls: the line, the new tokens reported, and the new bytes read."""

    def add(self, call: Call) -> None:
        history = call.request.snapshot.history
        while history.length and history not in self._seen:
            self._seen.add(history)
            for block in history.last.blocks:
                if block.kind is Kind.OTHER and is_unread(block):
                    self._unread.setdefault(block, call.line)
            history = history.before
        if call.reply.usage.input is not None:
            self._has_usage = True
            if call.request.rebuilt:
                self._measure(call)
        if call.line <= self.sample[-1].line:
            self._sample_calls.append(call)

    def finish(self) -> None:
        for block, line in {line: (block, line) for block, line in self._unread.items()}.values():
            keys = excerpt(", ".join(as_dict(structure(block.text))))
            self.source.skip(line, f"could not find the text of a message (its keys: {keys})")
        guessed = any(record.embedded for record in self.sample)
        if self.format.generic and self._sample_calls and (guessed or not self._has_usage):
            self._compare_with_logged_counts(self._sample_calls)
        if guessed and not self._seen and not self._has_usage:
            self._report_misread(self.sample[0].line, "it contains messages, but no call was found")
        self._compare_growth()

    def _measure(self, call: Call) -> None:
        before, self._last[call.labels.agent] = self._last.get(call.labels.agent), call
        if before is None or call.events:
            return
        earlier, later = before.request.snapshot.history, call.request.snapshot.history
        # Subtract the answer's tokens too, because they may include hidden reasoning.
        usage, earlier_usage = call.reply.usage, before.reply.usage
        new_tokens = (usage.input or 0) - (earlier_usage.input or 0) - (earlier_usage.output or 0)
        if new_tokens > _SMALL_TOKENS and later.shared_length(earlier) == len(earlier):
            added = later.since(len(earlier))
            if not any(block.media or block.server_side for message in added for block in message.blocks):
                self._steps.append((call.line, new_tokens, _bytes_of(added)))

    def _compare_growth(self) -> None:
        """A text cannot have more tokens than bytes. If most steps seem to, we failed to read their text."""
        short = [(line, tokens, size) for line, tokens, size in self._steps if tokens > size]
        tokens, size = sum(step[1] for step in self._steps), sum(step[2] for step in self._steps)
        if len(short) < max(_FEWEST_STEPS, len(self._steps) / 2) or tokens <= size:
            return
        # A smaller file cannot contain the text, so nothing was misread.
        if size_of_file(self.source.path) > tokens * _BYTES_PER_TOKEN:
            reason = f"the input grows by {tokens:,} tokens, but only {size:,} bytes of messages were found"
            self._report_misread(short[0][0], reason)

    def _compare_with_logged_counts(self, calls: list[Call]) -> None:
        """Detect an unknown format that looks like a generic one, by token counts that we did not read."""
        counts = set(map(int, _INPUT_TOKENS.findall(text_of_records(self.sample))))
        if not counts:
            return
        blocks = (block for call in calls for block in call.request.snapshot.blocks())
        tokens_read = sum(len(block.text.encode()) for block in blocks) // _BYTES_PER_TOKEN
        if len(counts) > 2 * len(calls) and all("messages" in record.value for record in self.sample):
            reason = f"it has {len(counts)} input token counts, but only {plural(len(calls), 'call')}"
            self._report_misread(calls[0].line, reason)
        elif not self._has_usage and max(counts) > 4 * tokens_read + 10 * _SMALL_TOKENS:
            reason = f"it reports {max(counts):,} input tokens, but only about {tokens_read:,} were found"
            self._report_misread(calls[0].line, reason)

    def _report_misread(self, line: int, reason: str) -> None:
        self.source.skip(line, f"much of the file could not be read as {self.format.title}: {reason}")


def _bytes_of(messages: Iterable[Message]) -> int:
    blocks = (block for message in messages for block in message.blocks)
    return sum(len(block.text.encode()) + len(block.signature) for block in blocks)
