"""Reads the Agent Trajectory Interchange Format (ATIF), which Harbor writes for the agents that it runs."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from ctxdbg.errors import RecordError
from ctxdbg.ingest.dialects import read_message, read_usage
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.injected import as_summary
from ctxdbg.ingest.formats.logged_messages import make_message
from ctxdbg.ingest.formats.transcript import RunNames, Transcript, as_tool_output, list_items, read_choice
from ctxdbg.ingest.records import Record
from ctxdbg.model import MAIN, Call, Event, Labels, Message, Missing, Reply, Role, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, as_time, dicts, dig, first
from ctxdbg.support.text.regex import lazy_regex

_CONTINUED_SESSION = lazy_regex(r"-cont-\d+$")
_CONTINUED_FILE = lazy_regex(r"\.cont-(\d{1,9})\.")


def _is_trajectory(record: Json) -> bool:
    return str(record.get("schema_version")).startswith("ATIF-")


def read(source: Source) -> Iterator[Call]:
    names = RunNames(source)
    for run in source.records:
        with source.skipping_faults(run.line):
            if "steps" not in run.value:
                raise RecordError("the trajectory has no steps")
            session = _CONTINUED_SESSION.sub("", as_text(run.value.get("session_id")))
            labels = Labels(session) if session else names.next()
            # Trials of different agents often reuse a session id, but they are separate runs.
            agent = as_text(dig(run.value, "agent", "name"))
            yield from _trajectory(source, run, replace(labels, run=agent, agent=MAIN))


def join(calls: list[Call]) -> list[Call]:
    """Put the continuation files after the first file. By name, they would sort before it."""
    return sorted(calls, key=lambda call: list(map(int, _CONTINUED_FILE.findall(call.path))))


def _trajectory(source: Source, run: Record, labels: Labels) -> Iterator[Call]:
    agent = as_dict(run.value.get("agent"))
    steps = list(list_items(source, run, "steps"))
    transcript = Transcript(source, labels, model=as_text(agent.get("model_name")))
    transcript.set_tools(agent.get("tool_definitions"))
    if not transcript.tools and any(step.value.get("tool_calls") for step in steps):
        transcript.missing |= Missing.TOOLS
    if steps and steps[0].value.get("source") != "system":
        transcript.missing |= Missing.INSTRUCTIONS
    if dig(agent, "extra", "continuation_index"):
        transcript.events = frozenset({Event.COMPACTED})
    for step in steps:
        with source.skipping_faults(step.line):
            yield from _step(transcript, step)
    absent = "The run continues in another file, which is not in this folder."
    _add_companion(source, run.value.get("continued_trajectory_ref"), absent)
    for number, inner in enumerate(list_items(source, run, "subagent_trajectories"), start=1):
        name = f"{as_text(dig(inner.value, 'agent', 'name')) or 'agent'}-{number}"
        name = name if labels.agent == MAIN else f"{labels.agent}/{name}"
        yield from _trajectory(source, inner, replace(labels, agent=name, parent_agent=labels.agent))


def _step(transcript: Transcript, record: Record) -> Iterator[Call]:
    step, time = record.value, as_time(record.value.get("timestamp"))
    results = dicts(dig(step, "observation", "results"))
    for result in results:
        for reference in dicts(result.get("subagent_trajectory_ref")):
            absent = "A sub-agent's trajectory is not in this folder, so its calls are not shown."
            _add_companion(transcript.source, reference.get("trajectory_path"), absent)
    if dig(step, "extra", "context_management", "boundary") == "replace":
        prompt = takewhile(lambda message: message.role is Role.SYSTEM, transcript.history)
        contents = filter(None, (result.get("content") for result in results))
        summaries = (as_summary(make_message(Role.USER, content)) for content in contents)
        transcript.restart([*prompt, *summaries], Event.COMPACTED)
        return
    message = _message(step, results)
    if message.role is Role.ASSISTANT and not step.get("is_copied_context"):
        usage = read_usage(step.get("metrics"))
        usage = replace(usage, cache_read=as_count(dig(step, "metrics", "cached_tokens")))
        transcript.model = as_text(step.get("model_name")) or transcript.model
        yield transcript.answer(record.line, [message], Reply(usage=usage), time)
    else:
        transcript.add(as_summary(message) if _is_handoff(transcript, step) else message, time=time)
    transcript.add(*(_result(result) for result in results if first(result, "content", "source_call_id")))


def _is_handoff(transcript: Transcript, step: Json) -> bool:
    """True for the summary after a compaction. It is the user message that follows the task statement."""
    if Event.COMPACTED not in transcript.events or step.get("source") != "user":
        return False
    last_user = next((message for message in reversed(transcript.history) if message.role is Role.USER), None)
    return (last_user is not None) == bool(step.get("is_copied_context"))


def _message(step: Json, results: list[Json]) -> Message:
    # If no result names a call, the calls were parsed from text, and their ids were never sent.
    paired = not results or any(result.get("source_call_id") for result in results)
    calls = [
        {
            "id": call.get("tool_call_id") if paired else "",
            "name": call.get("function_name"),
            "args": call.get("arguments"),
        }
        for call in dicts(step.get("tool_calls"))
    ]
    return read_message(
        {
            "role": read_choice(step, "source", ("system", "user", "agent")),
            "content": step.get("message"),
            "reasoning_content": step.get("reasoning_content"),
            "tool_calls": calls,
        }
    )


def _result(result: Json) -> Message:
    if call_id := result.get("source_call_id"):
        return read_message({"role": "tool", "tool_call_id": call_id, "content": result.get("content")})
    return as_tool_output(read_message({"content": result.get("content")}))


def _add_companion(source: Source, reference: object, note_if_absent: str) -> None:
    """Also read a file that the trace refers to. For safety, look for it only in the trace's folder."""
    if not reference:
        return
    if file := source.file_beside(Path(as_text(reference)).name):
        source.companions.append(file)
    else:
        source.note(note_if_absent)


FORMAT = Format("atif", "an ATIF trajectory", score_if_any(Score.CERTAIN, _is_trajectory), read, join)
