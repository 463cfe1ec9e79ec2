"""Describes what changed between two turns, and detects compactions, trims and restarts."""

import re
from bisect import bisect_left
from functools import cached_property

from msgspec import Struct

from ctxdbg.analysis.parts import Splitter
from ctxdbg.ingest.threads.evidence import Setup, argument_texts, is_more_than_a_title, output_text
from ctxdbg.model import HISTORY, Change, Event, Kind, Missing, Op, Part, Partition, Role, Turn
from ctxdbg.support.text.quoting import quoted_share
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sections import section_content
from ctxdbg.support.text.similarity import containment, has_chinese, terms

_MIN_SHARE_FROM_HISTORY = 0.3
"""At least this share of a summary's words come from the history."""
_SHORTENED_TO = 0.9
_MAX_REWORDING_LOSS = 8
"""Replacing one word with another can shorten a text by this many characters."""
_OVERLAPPING_TURNS = 8
_SAME_WORDS = 0.9
_MIN_NEW_WORDS = 3
_MAX_MARKER_WORDS = 20
_TRIM_WORDS = lazy_regex(
    r"skipped|omitted|truncated|removed|trimmed|dropped|deleted|省略|截断|删除|跳过", re.IGNORECASE
)
_MESSAGES = lazy_regex(r"messages?\b|turns\b|history|conversation|消息|对话|历史", re.IGNORECASE)
_CHINESE_PAIRS_PER_WORD = 2.5
_MIN_TOPIC_BYTES = 5
"""Two Chinese characters are long enough, and `with` is not."""


class Step(Struct, frozen=True, dict=True):
    before: Turn | None
    """None for a thread's first turn, in which everything is added."""
    after: Turn
    changes: tuple[Change, ...]
    events: frozenset[Event]
    replacement: tuple[Part, ...] = ()
    """The new summary that replaces the dropped history, whether or not it is labelled as a summary."""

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
    """True for history, except reasoning and injected reminders, which clients routinely drop."""
    return part.partition in HISTORY and part.partition is not Partition.REASONING and not part.injected


def describe(before: Turn | None, after: Turn, changes: list[Change], splitter: Splitter) -> Step:
    events = after.events if before is after.previous else after.events & {Event.FAILED}
    # A turn of another thread or recording was never part of this turn's history.
    related = before is not None and (before is after.previous or before.thread is after.thread)
    if before is None or not related or Event.ASIDE in events or not any(map(_loses_history, changes)):
        return Step(before, after, tuple(changes), events)
    if not after.snapshot.history and Missing.HISTORY in after.call.request.missing:
        return Step(before, after, tuple(changes), events)  # Its messages were not logged.
    if after.handed_from and after.handed_from is not before and not _keeps_answers(before, after):
        return Step(before, after, tuple(changes), events | {Event.RESTARTED})  # The agent got a new task.
    replacement = (
        _summarisers_text(after, splitter)
        or _replacement(before, after, changes)
        or _summary_in_call(before, after, changes)
    )
    if replacement:
        events |= {Event.COMPACTED}
    elif Event.COMPACTED not in events:
        events |= {Event.RESTARTED if _starts_over(after, splitter, changes) else Event.TRIMMED}
    return Step(before, after, tuple(changes), events, replacement)


def _keeps_answers(before: Turn, after: Turn) -> bool:
    answers = {message for message in before.snapshot.history if message.role is Role.ASSISTANT}
    return not answers.isdisjoint(after.snapshot.history)


def _summarisers_text(turn: Turn, splitter: Splitter) -> tuple[Part, ...]:
    """Return the parts that a summariser wrote, even if they have no marker or have not changed."""
    if turn.summarised_by is None:
        return ()
    written = output_text(turn.summarised_by.call.reply)
    kinds = (Kind.TEXT, Kind.TOOL_RESULT)
    parts = [placed.part for placed in splitter.place_all(turn.snapshot) if placed.part.block.kind in kinds]
    summary_block = max(
        (part.block for part in parts), key=lambda block: quoted_share(written, block.text), default=None
    )
    return tuple(part for part in parts if part.block == summary_block and quoted_share(written, part.text))


def _summary_in_call(before: Turn, after: Turn, changes: list[Change]) -> tuple[Part, ...]:
    """A model may compact its history by calling a tool with a summary. That call is then all that stays."""
    gone = [change.old.part for change in changes if change.op is Op.DROPPED and change.old]
    written = max(argument_texts(before.call.reply), key=len, default="")
    if (
        sum(part.typed for part in gone) < 2
        or not is_more_than_a_title(written)
        or _keeps_answers(before, after)
    ):
        return ()
    if containment(terms(written), terms(" ".join(part.text for part in gone))) < _MIN_SHARE_FROM_HISTORY:
        return ()
    arrived = (change.new.part for change in changes if change.new)
    return tuple(
        part for part in arrived if part.block.kind is Kind.TOOL_CALL and quoted_share(written, part.text)
    )


def _loses_history(change: Change) -> bool:
    if change.old is None or change.op is Op.MOVED or not is_conversation(change.old.part):
        return False
    if change.new is None:
        return True
    old, new = change.old.part.text, change.new.part.text
    # A question often loses its template when it becomes history. None of the user's words are lost.
    if change.old.part.typed or len(new) >= _SHORTENED_TO * len(old):
        return False
    return len(old) - len(new) > _MAX_REWORDING_LOSS or terms(new) <= terms(old)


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
    said = _recent_texts(after)
    same_agent = Setup(after.snapshot).resembles(Setup(before.snapshot))  # If not, its prompt is new.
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
            _gained_summary(change.old.part, new.part, changes)
            if change.old
            else (not change.appended or new.message < newest) and not _is_trim_marker(new.part, changes)
        )
    )


def _is_trim_marker(new: Part, changes: list[Change]) -> bool:
    """True for a note such as "Skipped 4 messages", which a trimmer leaves. It is not a summary."""
    words = set(filter(str.isalpha, terms(new.text)))
    if len(words) > _MAX_MARKER_WORDS:
        return False
    left = (terms(change.old.part.text) for change in changes if change.old and change.op is not Op.MOVED)
    only_number_changed = any(words == set(filter(str.isalpha, old)) for old in left)
    return only_number_changed or bool(_TRIM_WORDS.search(new.text) and _MESSAGES.search(new.text))


def _recent_texts(turn: Turn) -> set[str]:
    """Return the texts of recent turns. If requests overlap, these can leave the history and come back."""
    turns = turn.thread.turns
    end = bisect_left(turns, turn.order, key=lambda other: other.order)
    recent = turns[max(end - _OVERLAPPING_TURNS, 0) : end]
    return {
        block.text
        for other in recent
        for block in (*other.snapshot.history.last.blocks, *(other.call.reply.blocks or ()))
    }


def _could_be_reply(part: Part, before: Turn) -> bool:
    reply = before.call.reply.blocks
    if part.block.role is not Role.ASSISTANT or part.block.kind is not Kind.TEXT or not reply:
        return part.block.role is Role.ASSISTANT
    said = " ".join(block.text for block in reply)
    return part.text.strip() in said or containment(terms(part.text), terms(said)) > _SAME_WORDS


def _gained_summary(old: Part, new: Part, changes: list[Change]) -> bool:
    """True if an edit added a summary to a text, and did not just change a date or a few words."""
    gained = [word for word in terms(new.text) - terms(old.text) if word.isalpha()]
    if sum(1 / _CHINESE_PAIRS_PER_WORD if has_chinese(word) else 1 for word in gained) < _MIN_NEW_WORDS:
        return False
    if new.partition is Partition.SYSTEM:
        return True
    # Summaries are rarely inside a message, so also require words from the dropped history.
    topics = {word for word in gained if len(word.encode()) >= _MIN_TOPIC_BYTES}
    return any(topics & terms(change.old.part.text) for change in changes if change.old and not change.new)


def _starts_over(after: Turn, splitter: Splitter, changes: list[Change]) -> bool:
    added = {change.new for change in changes if change.op is Op.ADDED}
    history = after.snapshot.history
    for distance, message in enumerate(reversed(history), 1):
        for placed in splitter.place(message.blocks, len(history) - distance):
            part = placed.part
            if part.block.role in (Role.ASSISTANT, Role.TOOL) or (part.typed and placed not in added):
                return False
            if part.partition is Partition.SUMMARY and section_content(part.text):
                return False
    return True
