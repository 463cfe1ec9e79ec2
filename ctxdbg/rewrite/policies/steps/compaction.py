"""Decides when history is replaced, and where it is cut."""

from typing import NamedTuple

from ctxdbg.model import Kind, Partition
from ctxdbg.rewrite.policies.entries import DraftMessage, Editor, is_history, newest_input, size

KEPT_TURNS = 4
"""What a compaction by size keeps, unless `keep_turns` says otherwise."""

_CARRIED_ONCE = (Partition.KEY_FACTS, Partition.SUMMARY)


class Limits(NamedTuple):
    """In tokens: the user's words that are carried over, and the history that is compacted, or reset."""

    words: int
    compact: int | None = None
    reset: int | None = None


def reply_starts(entries: list[DraftMessage]) -> list[int]:
    return [n for n, entry in enumerate(entries) if entry.is_reply and not (n and entries[n - 1].is_reply)]


def cut_before(entries: list[DraftMessage], turns: int, room: int | None = None) -> int:
    """Return where the last turns start: fewer of them if they need more than `room`.

    What the model has yet to answer always stays, and no result is parted from its call.
    """
    starts = reply_starts(entries)
    answered = entries[starts[-1] :] if starts else []
    fewest = int(any(entry.blocks(Kind.TOOL_RESULT) for entry in answered))
    cuts = [_with_input(entries, start) for start in [*starts, len(entries)]][::-1]
    wanted = max(min(turns, len(starts)), fewest)
    while room is not None and wanted > fewest and size(entries[cuts[wanted] :]) > room:
        wanted -= 1
    return next((cut for cut in cuts[wanted:] if not _parts_a_pair(entries, cut)), 0)


def carried_over(removed: list[DraftMessage], kept: list[DraftMessage], editor: Editor) -> list[DraftMessage]:
    """Return what outlives its turn: the application's instructions and memory, and the open question."""
    standing: dict[object, DraftMessage] = {}
    for entry in removed:
        kinds = {part.partition for part in entry.parts}
        if kinds and not any(map(is_history, entry.parts)) and Partition.RETRIEVAL not in kinds:
            standing[next((kind for kind in _CARRIED_ONCE if kind in kinds), entry.message)] = entry
    opening = next((entry for entry in kept if entry.is_reply or entry.is_question), None)
    question = newest_input(removed)
    if question is None or (opening and opening.is_question):
        return list(standing.values())
    words = (None if b.call_id or b.kind is Kind.TOOL_RESULT else b for b in question.message.blocks)
    run = removed[next(n for n, entry in enumerate(removed) if entry is question) + 1 :]
    return [*standing.values(), editor.with_blocks(question, words), *_owed_opening(run, opening)]


def _owed_opening(run: list[DraftMessage], successor: DraftMessage | None) -> list[DraftMessage]:
    """Claude's run of tool calls must open with its thinking, which may stand in the first call alone."""
    starts = [*reply_starts(run), len(run)]
    first = [entry for entry in run[starts[0] : starts[:2][-1]] if any(map(is_history, entry.parts))]
    return first if first and successor and _is_signed(first[0]) and not _is_signed(successor) else []


def _is_signed(reply: DraftMessage) -> bool:
    return any(block.signature for block in reply.message.blocks)


def _with_input(entries: list[DraftMessage], start: int) -> int:
    while start and not entries[start - 1].is_reply and not entries[start - 1].blocks(Kind.TOOL_RESULT):
        start -= 1
    return start


def _parts_a_pair(entries: list[DraftMessage], cut: int) -> bool:
    earlier = {call.call_id for entry in entries[:cut] for call in entry.blocks(Kind.TOOL_CALL)}
    for entry in entries[cut:]:
        earlier -= {call.call_id for call in entry.blocks(Kind.TOOL_CALL)}
        if any(result.call_id in earlier for result in entry.blocks(Kind.TOOL_RESULT)):
            return True
    return False
