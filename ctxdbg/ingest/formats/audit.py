"""Checks any reader's work against the file, so that what was misread is never taken for clean."""

import re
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

# These look at raw text, in which JSON may be escaped any number of times, or printed by Python.
_SPEAKER = (
    r"""(?:role|speaker|sender|author|from|type)[\\"']++\s*+:\s*+[\\"']++(?:user|human|assistant)[\\"']"""
)
_OF_A_CALL = (
    r"""["'](?:model(?:_?(?:id|name))?|usage|request|response|(?:input|prompt)_?tokens)[\\"']++\s*+:"""
)
_SPOKEN = r"""["'](?:content|parts|text|messages?|assistant)\\*+["']"""
_PROMPT = r"""["'](?:prompt|input|messages|parts)[\\"']++\s*+:"""
_INPUT_TOKENS = (
    r'"(?:(?:total_?)?(?:input|prompt)_?token(?:s|_?count)|(?:tokens|usage)":\{(?:"\w++":\d++,)*?"input)'
    r'\\*+":\s*+([1-9]\d{0,8})\b'
)
_DESCRIBES_AN_API = {"openapi", "swagger", "$schema"}

_BYTES_A_TOKEN = 3
_SMALL_TOKENS = 200
_LEAST_STEPS = 4


def mentions_messages(text: str) -> int:
    """Return how many."""
    return len(re.findall(_SPEAKER, text, re.IGNORECASE))


def holds_calls(text: str) -> bool:
    """Say whether a text plainly holds model calls, and not only a prompt's template or an example."""
    signs = (_SPOKEN, _OF_A_CALL) if mentions_messages(text) else (_PROMPT, _INPUT_TOKENS)
    return all(re.search(sign, text, re.IGNORECASE) for sign in signs)


def text_of_records(records: Iterable[Record]) -> str:
    texts = []
    for record in records:
        with suppress(RecordError):  # nested too deeply, which its reader reports
            texts += [dumps(record.value)] if _DESCRIBES_AN_API.isdisjoint(record.value) else []
    return "\n".join(texts)


def nothing_to_check(calls: Sequence[Call]) -> str:
    """Return why no rule could have found a fault in these calls, if that is so."""
    histories = (call.request.snapshot.history for call in calls)
    if not any(message.blocks for history in histories for message in reversed(history)):
        return "no request holds a message"
    if all(call.reply.error and not call.reply.blocks for call in calls):
        status = calls[0].reply.error and calls[0].reply.error.status
        return "every call failed" + (f", the first with HTTP {status}" if status else "")
    return ""


class Audit(Struct):
    """Is shown each call of a file, and reports what is amiss as skipped."""

    source: Source
    format: Format
    sample: Sequence[Record]
    _unread: dict[Block, int] = field(default_factory=dict)
    _seen: set[History] = field(default_factory=set)
    _of_sample: list[Call] = field(default_factory=list)
    _has_usage: bool = False
    _last: dict[str, Call] = field(default_factory=dict)
    _steps: list[tuple[int, int, int]] = field(default_factory=list)
    """From one rebuilt call to the next: the line, the tokens reported as new, and the bytes read."""

    def see(self, call: Call) -> None:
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
            self._of_sample.append(call)

    def finish(self) -> None:
        for block, line in {line: (block, line) for block, line in self._unread.items()}.values():
            keys = excerpt(", ".join(as_dict(structure(block.text))))
            self.source.skip(line, f"a message's text was not found (its keys: {keys})")
        guessed = any(record.embedded for record in self.sample)
        if self.format.generic and self._of_sample and (guessed or not self._has_usage):
            self._compare_with_own_usage(self._of_sample)
        if guessed and not self._seen and not self._has_usage:
            self._misread(self.sample[0].line, "it holds messages, and no call was found")
        self._compare_growth()

    def _measure(self, call: Call) -> None:
        before, self._last[call.labels.agent] = self._last.get(call.labels.agent), call
        if before is None or call.events:
            return
        earlier, later = before.request.snapshot.history, call.request.snapshot.history
        # The answer's tokens may be those of reasoning that nobody is shown.
        new = (
            (call.reply.usage.input or 0) - (before.reply.usage.input or 0) - (before.reply.usage.output or 0)
        )
        if new > _SMALL_TOKENS and later.shared_length(earlier) == len(earlier):
            added = later.since(len(earlier))
            if not any(block.media or block.server_side for message in added for block in message.blocks):
                self._steps.append((call.line, new, _bytes_of(added)))

    def _compare_growth(self) -> None:
        """No text has more tokens than bytes. If it seems to on most steps, their text was not read."""
        short = [(line, tokens, size) for line, tokens, size in self._steps if tokens > size]
        tokens, size = sum(step[1] for step in self._steps), sum(step[2] for step in self._steps)
        if len(short) < max(_LEAST_STEPS, len(self._steps) / 2) or tokens <= size:
            return
        if size_of_file(self.source.path) > tokens * _BYTES_A_TOKEN:  # else the log itself lacks the text
            reason = f"its usage grows by {tokens:,} tokens where only {size:,} bytes of messages were found"
            self._misread(short[0][0], reason)

    def _compare_with_own_usage(self, calls: list[Call]) -> None:
        """A format that only resembles a plain one has figures that its reader passed by."""
        figures = {int(n) for n in re.findall(_INPUT_TOKENS, text_of_records(self.sample), re.IGNORECASE)}
        if not figures:
            return
        snapshots = (call.request.snapshot for call in calls)
        read = sum(len(block.text.encode()) for one in snapshots for block in one.blocks()) // _BYTES_A_TOKEN
        if len(figures) > 2 * len(calls) and all("messages" in record.value for record in self.sample):
            found = plural(len(calls), "call")
            self._misread(calls[0].line, f"it has {len(figures)} counts of input tokens for {found}")
        elif not self._has_usage and max(figures) > 4 * read + 10 * _SMALL_TOKENS:
            reason = f"it records an input of {max(figures):,} tokens, and about {read:,} were found"
            self._misread(calls[0].line, reason)

    def _misread(self, line: int, reason: str) -> None:
        self.source.skip(line, f"much of the file was not understood as {self.format.title}: {reason}")


def _bytes_of(messages: Iterable[Message]) -> int:
    blocks = (block for message in messages for block in message.blocks)
    return sum(len(block.text.encode()) + len(block.signature) for block in blocks)
