"""What changed from one turn to another, and what to call it."""

import re
from bisect import bisect_left
from functools import cached_property

from msgspec import Struct

from ctxdbg.analysis.parts import Splitter
from ctxdbg.ingest.threads.evidence import Setup, output_text
from ctxdbg.model import HISTORY, Change, Event, Kind, Missing, Op, Part, Partition, Role, Turn
from ctxdbg.support.text.quoting import quoted_share
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sections import section_content
from ctxdbg.support.text.similarity import containment, has_chinese, terms

_SHORTENED_TO = 0.9
_LONGEST_REWORDING = 8
"""The characters that a text may lose by having one word for another."""
_OVERLAPPING_TURNS = 8
_SAME_WORDS = 0.9
_FEWEST_NEW_WORDS = 3
_LONGEST_MARKER = 20
"""Words."""
_CUT = lazy_regex(
    r"skipped|omitted|truncated|removed|trimmed|dropped|deleted|省略|截断|删除|跳过", re.IGNORECASE
)
_MESSAGES = lazy_regex(r"messages?\b|turns\b|history|conversation|消息|对话|历史", re.IGNORECASE)
_PAIRS_IN_A_WORD = 2.5
_SHORTEST_TOPIC = 5
"""Bytes: two Chinese characters are enough, and `with` is not."""


class Step(Struct, frozen=True, dict=True):
    before: Turn | None
    """None for a thread's first turn, in which everything is added."""
    after: Turn
    changes: tuple[Change, ...]
    events: frozenset[Event]
    replacement: tuple[Part, ...] = ()
    """What now stands for dropped history: a new summary, whether it is marked as one or not."""

    @cached_property
    def added(self) -> list[Part]:
        return [change.new.part for change in self.changes if change.op is Op.ADDED and change.new]

    @cached_property
    def dropped(self) -> list[Part]:
        return [change.old.part for change in self.changes if change.op is Op.DROPPED and change.old]

    @cached_property
    def edited(self) -> list[tuple[Part, Part]]:
        return [(c.old.part, c.new.part) for c in self.changes if c.op is Op.EDITED and c.old and c.new]

    @cached_property
    def arrived(self) -> list[Part]:
        """The added parts and the new sides of edits, in reading order."""
        return [c.new.part for c in self.changes if c.new and c.op is not Op.MOVED]

    @cached_property
    def left(self) -> list[Part]:
        """The dropped parts and the old sides of edits."""
        return [c.old.part for c in self.changes if c.old and c.op is not Op.MOVED]


def is_conversation(part: Part) -> bool:
    """Old reasoning and a harness's reminders are dropped as a matter of course; the rest is history."""
    return part.partition in HISTORY and part.partition is not Partition.REASONING and not part.injected


def describe(before: Turn | None, after: Turn, changes: list[Change], splitter: Splitter) -> Step:
    events = after.events if before is after.previous else after.events & {Event.FAILED}
    # What another thread or recording holds was never this turn's history.
    related = before is not None and (before is after.previous or before.thread is after.thread)
    if before is None or not related or Event.ASIDE in events or not any(map(_loses_history, changes)):
        return Step(before, after, tuple(changes), events)
    if not after.snapshot.history and Missing.HISTORY in after.call.request.missing:
        return Step(before, after, tuple(changes), events)  # its messages were not logged
    if after.handed_from and after.handed_from is not before and not _keeps_answers(before, after):
        return Step(before, after, tuple(changes), events | {Event.RESTARTED})  # it is given a new case
    replacement = _summarisers_text(after, splitter) or _replacement(before, after, changes)
    if replacement:
        events |= {Event.COMPACTED}
    elif Event.COMPACTED not in events:
        events |= {Event.RESTARTED if _starts_over(after, splitter, changes) else Event.TRIMMED}
    return Step(before, after, tuple(changes), events, replacement)


def _keeps_answers(before: Turn, after: Turn) -> bool:
    answers = {message for message in before.snapshot.history if message.role is Role.ASSISTANT}
    return not answers.isdisjoint(after.snapshot.history)


def _summarisers_text(turn: Turn, splitter: Splitter) -> tuple[Part, ...]:
    """What a summariser wrote is a summary, also without a marker, or in the same words as the last time."""
    if turn.summarised_by is None:
        return ()
    written = output_text(turn.summarised_by.call.reply)
    parts = [
        placed.part for placed in splitter.place_all(turn.snapshot) if placed.part.block.kind is Kind.TEXT
    ]
    holder = max((part.block for part in parts), key=lambda b: quoted_share(written, b.text), default=None)
    return tuple(part for part in parts if part.block == holder and quoted_share(written, part.text))


def _loses_history(change: Change) -> bool:
    if change.old is None or change.op is Op.MOVED or not is_conversation(change.old.part):
        return False
    if change.new is None:
        return True
    old, new = change.old.part.text, change.new.part.text
    # A question that loses the template around it, once it is history, has lost nothing of its own.
    if change.old.part.typed or len(new) >= _SHORTENED_TO * len(old):
        return False
    return len(old) - len(new) > _LONGEST_REWORDING or terms(new) <= terms(old)


def _replacement(before: Turn, after: Turn, changes: list[Change]) -> tuple[Part, ...]:
    arrived = [(change, change.new) for change in changes if change.new and change.op is not Op.MOVED]
    marked = tuple(
        new.part
        for _, new in arrived
        if new.part.partition is Partition.SUMMARY
        and (new.part.block.encrypted or section_content(new.part.text))
    )
    if marked:
        return marked
    # An unmarked summary is new text that is neither the model's last reply nor the user's newest input.
    said = _said_lately(after)
    same_agent = Setup(after.snapshot).resembles(Setup(before.snapshot))  # another's prompt is no summary
    answers = (
        new.message for change, new in arrived if change.appended and _could_be_reply(new.part, before)
    )
    newest = min(answers, default=max((new.message for _, new in arrived), default=0))
    return tuple(
        new.part
        for change, new in arrived
        if new.part.block.kind is Kind.TEXT
        and new.part.partition in (Partition.SYSTEM, Partition.USER, Partition.ASSISTANT)
        and (same_agent or new.part.partition is not Partition.SYSTEM)
        and not new.part.injected
        and new.part.text not in said
        and (
            _says_more(change.old.part, new.part, changes)
            if change.old
            else (not change.appended or new.message < newest) and not _is_marker(new.part, changes)
        )
    )


def _is_marker(new: Part, changes: list[Change]) -> bool:
    """A trimmer may leave a note such as "Skipped 4 messages". It stands for nothing that was dropped."""
    words = set(filter(str.isalpha, terms(new.text)))
    if len(words) > _LONGEST_MARKER:
        return False
    left = (terms(change.old.part.text) for change in changes if change.old and change.op is not Op.MOVED)
    is_counted_up = any(words == set(filter(str.isalpha, old)) for old in left)
    return is_counted_up or bool(_CUT.search(new.text) and _MESSAGES.search(new.text))


def _said_lately(turn: Turn) -> set[str]:
    """Where requests overlap, an exchange can leave the history and come back. It is no summary then."""
    turns = turn.thread.turns
    end = bisect_left(turns, turn.order, key=lambda other: other.order)
    recent = turns[max(end - _OVERLAPPING_TURNS, 0) : end]
    return {
        b.text for one in recent for b in (*one.snapshot.history.last.blocks, *(one.call.reply.blocks or ()))
    }


def _could_be_reply(part: Part, before: Turn) -> bool:
    reply = before.call.reply.blocks
    if part.block.role is not Role.ASSISTANT or part.block.kind is not Kind.TEXT or not reply:
        return part.block.role is Role.ASSISTANT
    said = " ".join(block.text for block in reply)
    return part.text.strip() in said or containment(terms(part.text), terms(said)) > _SAME_WORDS


def _says_more(old: Part, new: Part, changes: list[Change]) -> bool:
    """Tell a memory that is kept up inside a text from a date that changes there, or a small edit."""
    gained = [word for word in terms(new.text) - terms(old.text) if word.isalpha()]
    if sum(1 / _PAIRS_IN_A_WORD if has_chinese(word) else 1 for word in gained) < _FEWEST_NEW_WORDS:
        return False
    if new.partition is Partition.SYSTEM:
        return True
    # A message is an unlikely place for a summary, so it has to speak of what was dropped.
    topics = {word for word in gained if len(word.encode()) >= _SHORTEST_TOPIC}
    return any(topics & terms(change.old.part.text) for change in changes if change.old and not change.new)


def _starts_over(after: Turn, splitter: Splitter, changes: list[Change]) -> bool:
    added = {change.new for change in changes if change.op is Op.ADDED}
    for number, message in zip(
        range(len(after.snapshot.history) - 1, -1, -1), reversed(after.snapshot.history), strict=True
    ):
        for placed in splitter.place(message.blocks, number):
            part = placed.part
            if part.block.role in (Role.ASSISTANT, Role.TOOL) or (part.typed and placed not in added):
                return False
            if part.partition is Partition.SUMMARY and section_content(part.text):
                return False
    return True
