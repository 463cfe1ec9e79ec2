"""Reads the messages of OpenCode 1. Each message has a list of typed parts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block, text_blocks
from ctxdbg.ingest.dialects.media import media_block
from ctxdbg.ingest.dialects.usage import sum_counts
from ctxdbg.ingest.formats.injected import as_injected, as_summary
from ctxdbg.ingest.formats.logged_messages import (
    make_answer,
    make_result,
    reply_of,
    usage_plus_cache,
    was_refused,
)
from ctxdbg.ingest.formats.record_types import KnownTypes
from ctxdbg.ingest.formats.transcript import Transcript
from ctxdbg.ingest.records import Record
from ctxdbg.model import Block, Call, Compaction, Event, Kind, Message, Origin, Reply, Role
from ctxdbg.support.text.json import Json, as_dict, as_text, as_time, dicts, dig

TEXT_FILES = ("text/plain", "application/x-directory")

_SUMMARY_QUESTION = "What did we do so far?"
_KNOWN_PARTS = KnownTypes(
    "text file compaction reasoning tool step-start step-finish snapshot patch agent subtask retry"
)


class SessionReader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._starts: dict[str, int] = {}
        """The position in the history at which each message begins, by its id."""
        self._clearings: defaultdict[float, set[str]] = defaultdict(set)
        """For each time, the call ids of the results that were replaced by a placeholder at that time."""
        self._request: Json = {}
        """The part that requested a summary."""

    def read(self, records: Iterable[Record]) -> Iterator[Call]:
        for record in records:
            info, parts = as_dict(record.value.get("info")), dicts(record.value.get("parts"))
            with self._transcript.source.skipping_faults(record.line):
                self._starts[as_text(info.get("id"))] = len(self._transcript.history)
                self._transcript.add(time=as_time(dig(info, "time", "created")))
                for part in parts:
                    _KNOWN_PARTS.check(self._transcript.source, record.line, part.get("type"), part)
                if info.get("role") == "assistant":
                    yield from self._answer(record.line, info, parts)
                elif blocks := [block for part in parts for block in _user_blocks(part)]:
                    self._request = next((part for part in parts if part.get("type") == "compaction"), {})
                    self._transcript.add(Message(Role.USER, tuple(blocks)))

    def _answer(self, line: int, info: Json, parts: list[Json]) -> Iterator[Call]:
        transcript = self._transcript
        for time in [time for time in self._clearings if time <= (transcript.time or 0)]:
            cleared = self._clearings.pop(time)
            transcript.clear_results(lambda _, block: block.call_id in cleared)  # noqa: B023 - used at once
        before = transcript.history
        for step in _steps(parts):
            reply = _reply(info, step)
            message = make_answer(block for part in step for block in _model_blocks(part))
            if message.blocks or reply.usage.input or was_refused(reply):
                yield transcript.answer(line, [message], reply, as_time(dig(info, "time", "completed")))
                transcript.add(*(self._result(part) for part in step if part.get("type") == "tool"))
        added = transcript.history.since(len(before))
        has_answer = any(block.kind is not Kind.REASONING for message in added for block in message.blocks)
        if not has_answer or dig(info, "error", "name") not in (None, "MessageAbortedError"):
            transcript.history = before
        elif info.get("summary") is True and not info.get("error"):
            self._compact(list(before), added)

    def _result(self, part: Json) -> Message:
        state, call_id = as_dict(part.get("state")), as_text(part.get("callID"))
        if cleared := as_time(dig(state, "time", "compacted")):
            self._clearings[cleared].add(call_id)
        failed = state.get("status") != "completed"
        output = state.get("error", "[Tool execution was interrupted]") if failed else state.get("output")
        result = make_result(output, call_id, part.get("tool"), failed=failed)
        files = dicts(state.get("attachments"))
        media = [_media(Role.TOOL, file)._replace(call_id=call_id) for file in files]
        return result._replace(blocks=(*result.blocks, *media))

    def _compact(self, before: list[Message], summary: list[Message]) -> None:
        """Restart the context at the summary request. The newest earlier messages may follow the summary."""
        start = self._starts.get(as_text(self._request.get("tail_start_id")), len(before))
        kept = [*before[-1:], *map(as_summary, summary)]
        self._transcript.restart([*kept, *before[start:-1]], Event.COMPACTED)
        self._transcript.compaction = Compaction(self._request.get("auto") is True)
        self._starts = {name: at - start + len(kept) for name, at in self._starts.items() if at >= start}


def _steps(parts: list[Json]) -> list[list[Json]]:
    """Split a message into model calls. Early versions keep a whole tool loop in one message."""
    steps: list[list[Json]] = [[]]
    for part in parts:
        if part.get("type") == "step-start" and any(
            earlier.get("type") == "step-finish" for earlier in steps[-1]
        ):
            steps.append([])
        steps[-1].append(part)
    return steps


def _reply(info: Json, step: list[Json]) -> Reply:
    end = next((part for part in step if part.get("type") == "step-finish"), info)
    tokens, cache = as_dict(end.get("tokens")), as_dict(dig(end, "tokens", "cache"))
    counts = (tokens.get("input"), cache.get("read"), cache.get("write"))
    # `output` includes the reasoning only in some versions, so calculate it from the total.
    output = max(sum_counts(tokens.get("output")), sum_counts(tokens.get("total")) - sum_counts(*counts))
    usage = usage_plus_cache(counts[0], output, *counts[1:])
    error = dig(info, "error", "data", "message") or dig(info, "error", "name")
    return reply_of(info.get("modelID"), usage, end.get("reason") or info.get("finish"), error=error)


def _user_blocks(part: Json) -> Sequence[Block]:
    match part.get("type"):
        case "text" if not part.get("ignored"):
            message = Message(Role.USER, tuple(text_blocks(Role.USER, as_text(part.get("text")))))
            return (as_injected(message) if part.get("synthetic") else message).blocks
        case "file" if part.get("mime") not in TEXT_FILES:
            return [_media(Role.USER, part)]  # The content of a text file follows as a synthetic text part.
        case "compaction":
            return [Block(Kind.TEXT, Role.USER, _SUMMARY_QUESTION, origin=Origin.PROGRAM)]
    return []


def _model_blocks(part: Json) -> list[Block]:
    match part.get("type"):
        case "text":
            return text_blocks(Role.ASSISTANT, as_text(part.get("text")))
        case "reasoning":
            signature = dig(part, "metadata", "anthropic", "signature")
            return [reasoning_block("reasoning", part.get("text"), signature)]
        case "tool":
            return [call_block(part.get("tool"), dig(part, "state", "input"), part.get("callID"))]
    return []


def _media(role: Role, file: Json) -> Block:
    is_image = as_text(file.get("mime")).startswith("image/")
    return media_block(role, "image" if is_image else "document", as_text(file.get("url")))
