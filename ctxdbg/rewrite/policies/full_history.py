"""Gives a recorded turn back the history that its application had already trimmed or summarised.

A policy that replaces older turns takes the place of that trimming, so it needs the same full history.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, takewhile
from typing import NamedTuple

from ctxdbg.analysis import Analysis, Step
from ctxdbg.ingest.threads.evidence import has_answers
from ctxdbg.model import Event, Kind, Message, Op, Part, Partition, Role, Thread, Turn
from ctxdbg.rewrite.policies.entries import DraftEditor, is_history
from ctxdbg.support.text.sections import section_content
from ctxdbg.support.text.similarity import common_start


class Growth(NamedTuple):
    """A turn's messages, as a change to those of the turn before it in the thread."""

    shared: int
    added: list[Message]


class Past(NamedTuple):
    slots: list[list[Message] | None]
    """The conversation in order: a run of messages that were dropped, or None for one that is still sent."""
    summaries: frozenset[Part]
    """The summaries that the application put in place of the dropped messages."""


def pasts_of(analysis: Analysis, thread: Thread, editor: DraftEditor) -> dict[Turn, Past]:
    """Return what each turn has lost, for the turns that have lost something."""
    pasts: dict[Turn, Past] = {}
    for turn in thread.turns:
        step, past = analysis.step(turn), pasts.get(turn.previous) if turn.previous else None
        lost = not step.events.isdisjoint({Event.COMPACTED, Event.TRIMMED, Event.RESTARTED})
        if step.before is None or not (past or lost):
            continue
        if Event.RESTARTED in step.events and not (past or has_answers(step.before.snapshot.history)):
            continue  # a series of independent calls has no history to restore
        pasts[turn] = _advanced(past or Past([], frozenset()), step, step.before, editor, keep=lost)
    return pasts


def growth_of(thread: Thread, pasts: Mapping[Turn, Past], editor: DraftEditor) -> dict[Turn, Growth]:
    """Return each turn's messages, with its past put back. Most turns cost only what they add."""
    growth = {}
    messages: list[Message] = []
    last: Turn | None = None
    ends_as_recorded = False
    for turn in thread.turns:
        past, history = pasts.get(turn), turn.snapshot.history
        same_start = last and last.snapshot.instructions == turn.snapshot.instructions
        if (
            last
            and same_start
            and ends_as_recorded
            and past is pasts.get(last)
            and history.shared_length(last.snapshot.history) == len(last.snapshot.history)
        ):
            growth[turn] = Growth(len(messages), history.since(len(last.snapshot.history)))
            messages += growth[turn].added
        else:
            full, unplaced = _merged(past or Past([], frozenset()), turn, editor)
            full += unplaced
            shared = common_start(messages, full)
            growth[turn], messages, ends_as_recorded = Growth(shared, full[shared:]), full, not unplaced
        last = turn
    return growth


def _advanced(past: Past, step: Step, before: Turn, editor: DraftEditor, *, keep: bool) -> Past:
    dropped = Counter(
        c.old.message for c in step.changes if c.op is Op.DROPPED and c.old and is_history(c.old.part)
    )
    new_summaries = set(_new_summaries(step, past))
    summaries = past.summaries | new_summaries if new_summaries else past.summaries
    if not dropped:
        return past._replace(summaries=summaries) if new_summaries else past
    waiting = iter(past.slots)
    slots: list[list[Message] | None] = []
    run: list[Message] = []
    for position, message in enumerate(before.snapshot.history):
        if count := _count_history_parts(message, past, editor):
            run += _up_to_next_sent(waiting)
            if dropped[position] < count:
                slots += [run, None]
                run = []
            elif keep:
                run.append(message)
    run += chain.from_iterable(filter(None, waiting))
    if run and (reply := _unsent_reply(step, before)):
        run.append(reply)
    return Past([*slots, run], summaries)


def _new_summaries(step: Step, past: Past) -> Iterator[Part]:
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


def _merged(past: Past, turn: Turn, editor: DraftEditor) -> tuple[list[Message], list[Message]]:
    """Return a turn's messages with the dropped ones among them, and the dropped ones that follow all."""
    waiting = iter(past.slots)
    messages: list[Message] = []
    instructions = [Message(Role.SYSTEM, turn.snapshot.instructions)] if turn.snapshot.instructions else []
    for message in [*instructions, *turn.snapshot.history]:
        entry = editor.entry(message, None)
        if _count_history_parts(message, past, editor):
            messages += _up_to_next_sent(waiting)
        if past.summaries.isdisjoint(entry.parts):
            messages.append(message)
        elif any(part not in past.summaries for part in entry.parts):
            texts = ("" if part in past.summaries else part.text for part in entry.parts)
            messages.append(editor.with_texts(entry, texts).message)
    return messages, list(chain.from_iterable(filter(None, waiting)))


def _count_history_parts(message: Message, past: Past, editor: DraftEditor) -> int:
    return sum(is_history(part) and part not in past.summaries for part in editor.entry(message, None).parts)


def _up_to_next_sent(slots: Iterable[list[Message] | None]) -> Iterator[Message]:
    return chain.from_iterable(filter(None, takewhile(lambda slot: slot is not None, slots)))
