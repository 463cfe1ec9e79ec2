"""Checks that messages keep their order, against the turn before and against the recorded exchanges."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.steps import is_conversation
from ctxdbg.model import CallRole, Event, Kind, Message, Op, Role, Thread, Turn
from ctxdbg.rules.memory.history.exchanges import only_appends, question_of, typed_in
from ctxdbg.rules.memory.history.fault import HistoryFault
from ctxdbg.rules.memory.history.wording import answer_of, text_of
from ctxdbg.support.text.display import quote

_SUBJECT = "order"


class _Recorded(NamedTuple):
    """A question that a turn asked, or the reply that it got."""

    turn: Turn
    role: Role
    text: str

    def leads_to(self, other: "_Recorded") -> bool:
        """Say whether this came just before the other. Concurrent requests may be saved in any order."""
        if other.turn is self.turn:
            return self.role is Role.USER and other.role is Role.ASSISTANT
        return other.turn.previous is self.turn


def order_faults(analysis: Analysis, thread: Thread) -> Iterator[HistoryFault]:
    yield from filter(None, (_swapped(analysis, analysis.step(turn)) for turn in thread.turns))
    # A rebuilt request is made from the recorded replies, so it cannot differ from them.
    if not thread.turns[0].call.request.rebuilt and (fault := _differs_from_recorded_order(analysis, thread)):
        yield fault


def _differs_from_recorded_order(analysis: Analysis, thread: Thread) -> HistoryFault | None:
    """Find the first history whose messages are not in the order in which they were recorded."""
    record: defaultdict[tuple[Role, str], list[_Recorded]] = defaultdict(list)
    for turn in thread.turns:
        if turn.role is CallRole.HELPER:
            continue
        if Event.RETRIED not in turn.events and (question := question_of(analysis, turn)):
            record[Role.USER, question].append(_Recorded(turn, Role.USER, question))
        if turn.previous and not only_appends(turn):
            held = Counter((message.role, _words(analysis, message)) for message in turn.snapshot.history)
            once = (record[key][0] for key, copies in held.items() if copies == len(record.get(key, ())) == 1)
            for first, second in pairwise(once):
                if second.leads_to(first):
                    return _reversed(turn, first, second)
        if answer := answer_of(turn):
            record[Role.ASSISTANT, answer].append(_Recorded(turn, Role.ASSISTANT, answer))
    return None


def _reversed(turn: Turn, first: _Recorded, second: _Recorded) -> HistoryFault:
    return HistoryFault(
        turn,
        _SUBJECT,
        "a reply comes before its question, so the history is in reverse order"
        if first.turn is second.turn
        else f"turn {first.turn.number} comes before turn {second.turn.number} in the history",
        "Send the history oldest first. A database query for the latest rows returns them newest first.",
        evidence=(f"{quote(first.text, 40)} comes before {quote(second.text, 40)}",),
    )


def _swapped(analysis: Analysis, step: Step) -> HistoryFault | None:
    """Find two texts that were in the opposite order on the previous turn."""
    if not step.before or not _may_reorder(step):
        return None
    place = {
        text: at
        for at, text in enumerate(_unique_texts(analysis, _without_reminders(_dialogue(step.before))))
    }
    kept = [
        text
        for text in _unique_texts(analysis, _without_newest_exchange(_dialogue(step.after)))
        if text in place
    ]
    for first, second in pairwise(kept):
        if place[first] > place[second]:
            return HistoryFault(
                step.after,
                _SUBJECT,
                f"messages changed order: {quote(first, 40)} now comes before {quote(second, 40)}",
                "Sort the history by a sequence number. Timestamps can be equal, and random ids have no"
                " order.",
            )
    return None


def _words(analysis: Analysis, message: Message) -> str:
    return typed_in(analysis, message.blocks) if message.role is Role.USER else text_of(message.blocks)


def _may_reorder(step: Step) -> bool:
    if any(
        change.op is Op.MOVED and change.old and is_conversation(change.old.part) for change in step.changes
    ):
        return True
    dropped = {part.text for part in step.dropped if part.block.kind is Kind.TEXT}
    return bool(dropped) and any(part.text in dropped for part in step.added)


def _dialogue(turn: Turn) -> list[Message]:
    return [message for message in turn.snapshot.history if message.role is not Role.SYSTEM]


def _without_reminders(dialogue: list[Message]) -> list[Message]:
    """Leave out consecutive user messages: one may be a reminder that moves on each turn."""
    paired = {id(m) for pair in pairwise(dialogue) if pair[0].role is pair[1].role is Role.USER for m in pair}
    return [message for message in dialogue if id(message) not in paired]


def _without_newest_exchange(dialogue: list[Message]) -> list[Message]:
    """Leave out the newest exchange, which may repeat the words of one that was dropped."""
    return dialogue[
        : max((at for at, message in enumerate(dialogue) if message.role is Role.ASSISTANT), default=0)
    ]


def _unique_texts(analysis: Analysis, dialogue: list[Message]) -> list[str]:
    parts = (part for message in dialogue for block in message.blocks for part in analysis.parts(block))
    copies = Counter(part.text for part in parts if part.block.kind is Kind.TEXT and is_conversation(part))
    return [text for text, count in copies.items() if count == 1]
