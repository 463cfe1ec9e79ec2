"""Aligns two snapshots, so that a sliding window reads as "2 dropped, 2 added"."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from msgspec import Struct

from ctxdbg.analysis.fingerprints import Fingerprinter
from ctxdbg.analysis.parts import Splitter
from ctxdbg.model import (
    HISTORY,
    INSTRUCTIONS,
    TOOLS,
    Change,
    Kind,
    Message,
    Op,
    Partition,
    Placed,
    Role,
    Snapshot,
)
from ctxdbg.support.text.similarity import containment, terms

_MIN_ANCHOR_MESSAGES = 4
_EXACT_UP_TO = 2_000
_MIN_SIMILARITY = 0.6
_SAMPLE_LENGTH = 2_000
_MAX_CANDIDATES = 8
_REWRITTEN_IN_PLACE = (Partition.SYSTEM, Partition.KEY_FACTS, Partition.SUMMARY)


class _Gap(Struct):
    """The parts of each snapshot between two runs of parts that both share."""

    old: list[Placed]
    new: list[Placed]
    last: bool = False


class Aligner:
    def __init__(self, splitter: Splitter, fingerprints: Fingerprinter) -> None:
        self._splitter = splitter
        self._fingerprints = fingerprints

    def changes(self, old: Snapshot, new: Snapshot) -> list[Change]:
        """Return the changes, in reading order. Unchanged parts are not listed."""
        gaps = list(self._gaps(old, new))
        paired: dict[Placed, Change] = {}
        if any(gap.old for gap in gaps):
            paired = self._moves(gaps)
            _add_edits(gaps, paired)
        matched = {change.old for change in paired.values()}
        changes: list[Change] = []
        for gap in gaps:
            changes += (Change(Op.DROPPED, placed, None) for placed in gap.old if placed not in matched)
            changes += (paired.get(placed) or Change(Op.ADDED, None, placed, gap.last) for placed in gap.new)
        return changes

    def _gaps(self, old: Snapshot, new: Snapshot) -> Iterator[_Gap]:
        place, place_messages = self._splitter.place, self._splitter.place_messages
        if old.tools != new.tools:
            yield from self._between(place(old.tools, TOOLS), place(new.tools, TOOLS))
        before: list[Placed] = []
        after: list[Placed] = []
        if old.instructions != new.instructions:
            before, after = place(old.instructions, INSTRUCTIONS), place(new.instructions, INSTRUCTIONS)
        shared = old.history.shared_length(new.history)
        if shared:
            yield from self._between(before, after)
            before, after = [], []
        olds, news = old.history.since(shared), new.history.since(shared)
        length, end = _surviving_tail(olds, news)
        before += place_messages(olds[: len(olds) - length], shared)
        after += place_messages(news[: end - length] if length else news, shared)
        yield from self._between(before, after, last=not length)
        if length:
            yield _Gap([], place_messages(news[end:], shared + end), last=True)

    def _between(self, old: list[Placed], new: list[Placed], *, last: bool = False) -> Iterator[_Gap]:
        if not old or not new:
            yield _Gap(old, new, last)
            return
        old_keys, new_keys = list(map(self._key, old)), list(map(self._key, new))
        matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=len(new) > _EXACT_UP_TO)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                # Applications often put a reminder or retrieved text after the history. That still counts as
                # the end.
                at_end = all(placed.part.partition not in HISTORY for placed in new[new_end:])
                yield _Gap(old[old_start:old_end], new[new_start:new_end], last and at_end)

    def _key(self, placed: Placed) -> int:
        return self._fingerprints.part(placed.part)

    def _moves(self, gaps: list[_Gap]) -> dict[Placed, Change]:
        unmatched: defaultdict[int, deque[Placed]] = defaultdict(deque)
        for gap in gaps:
            for placed in gap.old:
                unmatched[self._key(placed)].append(placed)
        moves = {}
        for gap in gaps:
            for placed in gap.new:
                # If the user says "yes" again while an old "yes" is trimmed, that is not a move.
                said_again = gap.last and placed.part.partition in HISTORY
                if not said_again and (waiting := unmatched.get(self._key(placed))):
                    moves[placed] = Change(Op.MOVED, waiting.popleft(), placed)
        return moves


def _surviving_tail(old: list[Message], new: list[Message]) -> tuple[int, int]:
    """Find the end of the old history in the new one. Return the match's length and its end position."""
    ends = [end for end in range(len(new), max(len(new) - 64, 0), -1) if old and new[end - 1] == old[-1]]
    best = (0, 0)
    for end in ends[:_MAX_CANDIDATES]:
        pairs = zip(reversed(old), reversed(new[:end]), strict=False)
        length = next(
            (n for n, (old_item, new_item) in enumerate(pairs) if old_item != new_item), min(len(old), end)
        )
        best = max(best, (length, end), key=lambda candidate: (candidate[0], -candidate[1]))
    length, end = best
    answered = end < len(new) and new[end].role is Role.ASSISTANT
    # If the history is sent newest first, the messages before the old end now come after it.
    ahead = old[: len(old) - length]
    is_reversed = end > length and len(ahead) > 1 and new[end : end + len(ahead)] == ahead
    return best if length >= _MIN_ANCHOR_MESSAGES or (answered and not is_reversed) else (0, 0)


def _add_edits(gaps: list[_Gap], paired: dict[Placed, Change]) -> None:
    matched = {change.old for change in paired.values()}

    def pair(olds: list[Placed], news: list[Placed], slot: Callable[[Placed], object], by_text: bool) -> None:
        waiting: defaultdict[object, list[Placed]] = defaultdict(list)
        for old in olds:
            if old not in matched and (key := slot(old)) is not None:
                waiting[key].append(old)
        for new in news:
            candidates = waiting.get(slot(new), []) if new not in paired else []
            similar = (c for c in candidates[:_MAX_CANDIDATES] if not by_text or _is_similar(c, new))
            if match := next(similar, None):
                candidates.remove(match)
                matched.add(match)
                paired[new] = Change(Op.EDITED, match, new)

    for gap in gaps:
        newest = gap.new[-1].message if gap.last and gap.new else None
        earlier = [new for new in gap.new if new.message != newest or new.part.partition not in HISTORY]
        pair(gap.old[:1], gap.new[:1], _result_slot, by_text=False)  # Both answer the same call.
        pair(gap.old, earlier, _call_slot, by_text=False)
        pair(gap.old, earlier, _content_slot, by_text=True)
    all_old = [placed for gap in gaps for placed in gap.old]
    pair(all_old, [placed for gap in gaps for placed in gap.new], _named_slot, by_text=False)


def _result_slot(placed: Placed) -> object:
    block = placed.part.block
    return block.kind if block.kind is Kind.TOOL_RESULT and block.call_id else None


def _call_slot(placed: Placed) -> object:
    block = placed.part.block
    return (block.kind, block.call_id) if block.call_id else None


def _content_slot(placed: Placed) -> object:
    block = placed.part.block
    by_content = block.kind in (Kind.TEXT, Kind.TOOL_RESULT, Kind.REASONING) and not block.call_id
    return (block.kind, placed.part.partition) if by_content else None


def _named_slot(placed: Placed) -> object:
    part = placed.part
    if part.partition is Partition.TOOLS:
        return part.partition, part.block.name
    return part.partition if part.partition in _REWRITTEN_IN_PLACE else None


def _is_similar(old: Placed, new: Placed) -> bool:
    old_item, new_item = old.part.text[:_SAMPLE_LENGTH], new.part.text[:_SAMPLE_LENGTH]
    words = terms(old_item), terms(new_item)
    # A summary also contains all the words of a short message, but it is not an edit of that message.
    if min(map(len, words)) < 4 or len(words[1]) > 2 * len(words[0]):
        return old_item.startswith(new_item) or new_item.startswith(old_item)
    return containment(*words) >= _MIN_SIMILARITY
