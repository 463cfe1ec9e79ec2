"""Reads SWE-agent's trajectories. They have the whole history, and often the exact input of each step."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import read_message
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import as_injected
from ctxdbg.ingest.formats.transcript import RunNames, Transcript, as_tool_output, calls_tools, list_items
from ctxdbg.ingest.records import Record
from ctxdbg.model import Call, History, Message, Missing, Role
from ctxdbg.support.text.json import Json, as_text, dicts, dig, first, unwrap


class _Answer(NamedTuple):
    raw: Json
    message: Message
    seen: History


def _is_trajectory(record: Json) -> bool:
    return record.keys() >= {"trajectory", "history", "info"}


def read(source: Source) -> Iterator[Call]:
    names = RunNames(source)
    for run in source.records:
        with source.skipping_faults(run.line):
            if "trajectory" not in run.value:
                raise RecordError("the record has no trajectory")
            model = as_text(dig(unwrap(run.value.get("replay_config")), "agent", "model", "name"))
            yield from _calls(Transcript(source, names.next(), model=model), run)


def _calls(transcript: Transcript, run: Record) -> Iterator[Call]:
    source = transcript.source
    answers: deque[_Answer] = deque()
    for raw, message in _messages(entry.value for entry in list_items(source, run, "history")):
        if message.role is Role.ASSISTANT and not raw.get("is_demo"):
            answers.append(_Answer(raw, message, transcript.history))
        if calls_tools(message):
            transcript.missing = Missing.TOOLS
        transcript.add(message)
    whole = transcript.history
    for step in list_items(source, run, "trajectory"):
        with source.skipping_faults(step.line):
            transcript.history = answers[0].seen if answers else whole
            if answers and _is_answer_of(step.value, answers[0].raw):
                answer = answers.popleft().message
            else:  # A malformed answer is requested again, and is not added to the history.
                answer = read_message({"role": "assistant", "content": step.value.get("response")})
            if sent := _sent(step.value):
                transcript.history = source.store.history(sent)
            yield transcript.answer(step.line, [answer])


def _is_answer_of(step: Json, message: Json) -> bool:
    action = as_text(step.get("action")).strip()
    same_action = bool(action) and action == as_text(message.get("action")).strip()
    return same_action or message.get("content") == step.get("response")


def _sent(step: Json) -> list[Message]:
    """Return the step's logged input, in which old outputs are shortened. `messages` also has the answer."""
    messages = [message for _, message in _messages(dicts(first(step, "query", "messages")))]
    if "query" not in step:
        while messages and messages.pop().role is not Role.ASSISTANT:
            pass
    return messages


def _messages(entries: Iterable[Json]) -> Iterator[tuple[Json, Message]]:
    started = False
    for raw in entries:
        message = read_message({"tool_call_id": dig(raw, "tool_call_ids", 0)} | raw)
        if raw.get("is_demo"):
            message = as_injected(message)
        elif message.role is Role.USER and started:
            message = as_tool_output(message)
        elif message.role is Role.ASSISTANT:
            started = True
        yield raw, message


FORMAT = Format("swe-agent", "a SWE-agent trajectory", score_if_any(Score.CERTAIN, _is_trajectory), read)
