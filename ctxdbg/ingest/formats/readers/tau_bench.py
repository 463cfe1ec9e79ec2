"""Reads the results of tau-bench. Each record is one run of a task."""

from collections.abc import Iterator

from ctxdbg.errors import RecordError
from ctxdbg.ingest.formats.base import Format, Score, Source, score_if_any
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.transcript import RunNames, Transcript, list_items
from ctxdbg.model import Call, Missing
from ctxdbg.support.text.json import Json, as_text


def _is_run(record: Json) -> bool:
    return record.keys() >= {"task_id", "traj"}


def read(source: Source) -> Iterator[Call]:
    names = RunNames(source)
    for run in source.records:
        with source.skipping_faults(run.line):
            name = f"task{as_text(run.value.get('task_id'))}-trial{as_text(run.value.get('trial')) or 0}"
            transcript = Transcript(source, names.next(name), missing=Missing.TOOLS)
            calls = list(read_conversation(transcript, list_items(source, run, "traj")))
            if not calls:
                raise RecordError("the run has no assistant message")
            yield from calls


FORMAT = Format("tau-bench", "a tau-bench result file", score_if_any(Score.CERTAIN, _is_run), read)
