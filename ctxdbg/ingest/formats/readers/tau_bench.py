"""The results of tau-bench: one run of a task in each record."""

from collections.abc import Iterator, Sequence

from ctxdbg.errors import RecordError
from ctxdbg.ingest.formats.base import Format, Score, Source
from ctxdbg.ingest.formats.conversations import read_conversation
from ctxdbg.ingest.formats.transcript import RunNames, Transcript, members
from ctxdbg.model import Call, Missing
from ctxdbg.support.text.json import Json, as_text


def score(sample: Sequence[Json]) -> Score:
    return Score.CERTAIN if any(record.keys() >= {"task_id", "traj"} for record in sample) else Score.NO


def read(source: Source) -> Iterator[Call]:
    names = RunNames(source)
    for run in source.records:
        with source.skipping_faults(run.line):
            name = f"task{as_text(run.value.get('task_id'))}-trial{as_text(run.value.get('trial')) or 0}"
            transcript = Transcript(source, names.next(name), missing=Missing.TOOLS)
            calls = list(read_conversation(transcript, members(source, run, "traj")))
            if not calls:
                raise RecordError("the run has no assistant message")
            yield from calls


FORMAT = Format("tau-bench", "a tau-bench result file", score, read)
