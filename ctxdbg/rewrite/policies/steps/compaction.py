"""Decides where history is cut, and which messages outlive their turn."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ctxdbg.ingest.dialects.writers.protection import Protection
from ctxdbg.model import Kind, Partition, Role
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage, is_history, newest_input, size

KEPT_TURNS = 4
"""What a compaction by size keeps, unless `keep_turns` says otherwise."""

_RENEWED = (Partition.KEY_FACTS, Partition.SUMMARY, Partition.RETRIEVAL)
"""An application keeps rewriting these, so only the newest of each is kept."""


class Limits(NamedTuple):
    """The token budget for the user's words, and the history sizes that cause a compaction or a reset."""

    words: int
    compact: int | None = None
    reset: int | None = None


def reply_starts(entries: list[DraftMessage]) -> list[int]:
    return [n for n, entry in enumerate(entries) if entry.is_reply and not (n and entries[n - 1].is_reply)]


def cut_before(entries: list[DraftMessage], turns: int, room: int | None = None) -> int:
    """Return where the last turns start: fewer of them if they need more than `room`.

    What the model has yet to answer always stays, and nothing is parted from what it refers to.
    """
    starts = reply_starts(entries)
    answered = entries[starts[-1] :] if starts else []
    fewest = int(any(entry.blocks(Kind.TOOL_RESULT) for entry in answered))
    cuts = [_with_input(entries, start) for start in [*starts, len(entries)]][::-1]
    wanted = max(min(turns, len(starts)), fewest)
    while room is not None and wanted > fewest and size(entries[cuts[wanted] :]) > room:
        wanted -= 1
    possible = _possible_cuts(entries)
    return next((cut for cut in cuts[wanted:] if cut in possible), 0)


def carried_over(
    removed: list[DraftMessage], kept: list[DraftMessage], editor: DraftEditor
) -> list[DraftMessage]:
    """Return the application's instructions and memory, what is not understood, and the open question."""
    groups = [removed[start:end] for start, end in pairwise(sorted(_possible_cuts(removed)))]
    staying = [
        entry for group in groups if any(Protection.UNKNOWN in e.protection for e in group) for entry in group
    ]
    opening = next((entry for entry in kept if entry.is_reply or entry.is_question), None)
    question = newest_input(removed)
    if question and not (opening and opening.is_question):
        words = (None if b.call_id or b.kind is Kind.TOOL_RESULT else b for b in question.message.blocks)
        run = [group for group in groups if group[0].is_reply and _position(group[0]) > _position(question)]
        following = next((e for e in staying if e.is_reply and _position(e) > _position(question)), opening)
        # Claude's run of tool calls must open with its thinking, which may stand in the first call alone.
        first_call = (
            run[0] if run and following and _is_signed(run[0][0]) and not _is_signed(following) else []
        )
        staying = [editor.with_blocks(question, words), *first_call, *staying]
    by_position = {_position(entry): entry for entry in staying}
    others = [entry for entry in removed if _position(entry) not in by_position]
    return [
        *_application_messages(others, kept, editor),
        *(by_position[position] for position in sorted(by_position)),
    ]


def _application_messages(
    removed: list[DraftMessage], kept: list[DraftMessage], editor: DraftEditor
) -> list[DraftMessage]:
    """Return each of the application's instructions once, and the newest of what it renews."""
    has_newer_retrieval = any(part.partition is Partition.RETRIEVAL for e in kept for part in e.parts)
    outdated = {Partition.RETRIEVAL} if has_newer_retrieval else set()
    standing: dict[object, DraftMessage] = {}
    for entry in _from_application(reversed(removed)):
        kinds = {part.partition for part in entry.parts}
        if not outdated.isdisjoint(kinds):
            entry = editor.with_texts(entry, ("" if p.partition in outdated else p.text for p in entry.parts))
        outdated |= kinds.intersection(_RENEWED)
        if entry.parts:
            standing.setdefault(entry.message, entry)
    return list(standing.values())[::-1]


def _from_application(entries: Iterator[DraftMessage]) -> Iterator[DraftMessage]:
    for entry in entries:
        is_evidence = any(part.partition is Partition.RETRIEVAL for part in entry.parts)
        is_spent = Protection.TEMPORARY in entry.protection or (
            is_evidence and entry.message.role is not Role.SYSTEM
        )
        if not (is_spent or any(map(is_history, entry.parts))):
            yield entry


def _position(entry: DraftMessage) -> int:
    return entry.origin or 0


def _is_signed(reply: DraftMessage) -> bool:
    return any(block.signature for block in reply.message.blocks)


def _with_input(entries: list[DraftMessage], start: int) -> int:
    while start and not entries[start - 1].is_reply and not entries[start - 1].blocks(Kind.TOOL_RESULT):
        start -= 1
    return start


def _possible_cuts(entries: list[DraftMessage]) -> set[int]:
    """Return where a cut is safe: it must not split a reply, a call and its result, or a reference."""
    called_at: dict[str, int] = {}
    earliest_needed = []
    for position, entry in enumerate(entries):
        called_at |= {call.call_id: position for call in entry.blocks(Kind.TOOL_CALL)}
        needed = [called_at.get(result.call_id, position) for result in entry.blocks(Kind.TOOL_RESULT)]
        before = entries[position - 1]
        follows = position and (Protection.TIED in before.protection or (before.is_reply and entry.is_reply))
        earliest_needed.append(min([position - 1 if follows else position, *needed]))
    cuts, earliest = {len(entries)}, len(entries)
    for position in reversed(range(len(entries))):
        earliest = min(earliest, earliest_needed[position])
        if earliest == position:
            cuts.add(position)
    return cuts
