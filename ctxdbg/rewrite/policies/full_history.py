"""Gives a recorded turn back the history that its application had already trimmed or summarised.

A policy that replaces older turns takes the place of that trimming, so it has to see what it saw.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctxdbg.analysis import Analysis, Step
from ctxdbg.ingest.threads.evidence import has_answers
from ctxdbg.model import Event, Kind, Message, Op, Part, Partition, Role, Thread, Turn
from ctxdbg.rewrite.policies.entries import Editor, is_history
from ctxdbg.support.text.sections import section_content


class _Past(NamedTuple):
    slots: list[Message | None]
    """The conversation in order: a message that was dropped, or None for one that is still sent."""
    summaries: frozenset[Part]
    """The application's stand-ins for what was dropped."""


def recorded_messages(turn: Turn) -> list[Message]:
    instructions = turn.snapshot.instructions
    return [Message(Role.SYSTEM, instructions)] * bool(instructions) + list(turn.snapshot.history)


def full_histories(analysis: Analysis, thread: Thread, editor: Editor) -> dict[Turn, list[Message]]:
    """Return the messages of each turn that has lost some."""
    pasts: dict[Turn | None, _Past] = {}
    histories = {}
    for turn in thread.turns:
        step, past = analysis.step(turn), pasts.get(turn.previous)
        lost = not step.events.isdisjoint({Event.COMPACTED, Event.TRIMMED, Event.RESTARTED})
        if step.before is None or not (past or lost):
            continue
        if Event.RESTARTED in step.events and not (past or has_answers(step.before.snapshot.history)):
            continue  # one call after another, each by itself, is no conversation
        past = pasts[turn] = _advanced(past or _Past([], frozenset()), step, step.before, editor, keep=lost)
        histories[turn] = list(_merged(past, turn, editor))
    return histories


def _advanced(past: _Past, step: Step, before: Turn, editor: Editor, *, keep: bool) -> _Past:
    dropped = Counter(
        c.old.message for c in step.changes if c.op is Op.DROPPED and c.old and is_history(c.old.part)
    )
    summaries = past.summaries | set(_new_summaries(step, past))
    if not dropped:
        return past._replace(summaries=summaries)
    waiting = iter(past.slots)
    slots: list[Message | None] = []
    for position, message in enumerate(before.snapshot.history):
        if count := _spoken_parts(message, past, editor):
            slots += _up_to_next_sent(waiting)
            if dropped[position] < count:
                slots.append(None)
            elif keep:
                slots.append(message)
    slots += filter(None, waiting)
    if slots and slots[-1] and (reply := _unsent_reply(step, before)):
        slots.append(reply)
    return _Past(slots, summaries)


def _new_summaries(step: Step, past: _Past) -> Iterator[Part]:
    """A summary that the log began with stands for turns that we never saw, so its successors stay too."""
    inherited = (
        part for part in step.left if part.partition is Partition.SUMMARY and part not in past.summaries
    )
    if not any(section_content(part.text) for part in inherited):
        yield from step.replacement
        yield from (part for part in step.arrived if part.partition is Partition.SUMMARY)
        yield from (new for old, new in step.edited if old in past.summaries)


def _unsent_reply(step: Step, before: Turn) -> Message | None:
    """The last answer before a compaction may have gone straight into the summary."""
    blocks = before.call.reply.blocks or ()
    resent = any(part.block.role is Role.ASSISTANT and part not in step.replacement for part in step.added)
    if resent or not blocks or any(block.kind is Kind.TOOL_CALL for block in blocks):
        return None
    return Message(Role.ASSISTANT, blocks)


def _merged(past: _Past, turn: Turn, editor: Editor) -> Iterator[Message]:
    waiting = iter(past.slots)
    for message in recorded_messages(turn):
        entry = editor.entry(message, None)
        if _spoken_parts(message, past, editor):
            yield from _up_to_next_sent(waiting)
        if past.summaries.isdisjoint(entry.parts):
            yield message
        elif any(part not in past.summaries for part in entry.parts):
            texts = ("" if part in past.summaries else part.text for part in entry.parts)
            yield editor.with_texts(entry, texts).message
    yield from filter(None, waiting)


def _spoken_parts(message: Message, past: _Past, editor: Editor) -> int:
    return sum(is_history(part) and part not in past.summaries for part in editor.entry(message, None).parts)


def _up_to_next_sent(slots: Iterable[Message | None]) -> Iterator[Message]:
    for slot in slots:
        if slot is None:
            return
        yield slot
