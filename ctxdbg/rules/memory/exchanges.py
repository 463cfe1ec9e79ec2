"""Compares a history with the turn before, and with the questions and replies that the log recorded."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.steps import is_conversation
from ctxdbg.analysis.windows import is_overflow
from ctxdbg.ingest.threads.evidence import Setup, has_answers, newest_input
from ctxdbg.model import Event, Kind, Message, Missing, Op, Role, Thread, Turn
from ctxdbg.support.text.json import structure
from ctxdbg.support.text.similarity import terms

_FEWEST_WORDS = 4
"""Of a reply to a person. A classifier's label is not meant to come back."""


class Recorded(NamedTuple):
    """A question that a turn asked, or the reply that it got."""

    turn: Turn
    role: Role
    text: str

    def leads_to(self, other: "Recorded") -> bool:
        """It came just before the other. Requests that ran side by side may be saved in any order."""
        if other.turn is self.turn:
            return self.role is Role.USER and other.role is Role.ASSISTANT
        return other.turn.previous is self.turn


def question_of(analysis: Analysis, turn: Turn) -> str:
    """Return the user's message that a request ends with, if it ends with one."""
    return typed_in(analysis, newest_input(turn.snapshot.history).last)


def typed_in(analysis: Analysis, message: Message) -> str:
    parts = (part for block in message.blocks for part in analysis.parts(block))
    return "".join(part.text for part in parts if part.typed).strip()


def is_bare_retry(analysis: Analysis, turn: Turn) -> bool:
    """It asks again what a failed turn asked, without its history. After an overflow that is meant."""
    failed = turn.previous
    if failed is None or not failed.call.reply.error or is_overflow(failed.call.reply.error):
        return False
    return (
        question_of(analysis, turn) == question_of(analysis, failed) != ""
        and has_answers(failed.snapshot.history)
        and not has_answers(turn.snapshot.history)
        and not analysis.step(turn).replacement
        and Missing.HISTORY not in turn.call.request.missing
    )


def out_of_order(analysis: Analysis, thread: Thread) -> tuple[Turn, Recorded, Recorded] | None:
    """Find the first history in which something stands ahead of what led to it: the turn, and those two."""
    record: defaultdict[tuple[Role, str], list[Recorded]] = defaultdict(list)
    for turn in thread.turns:
        if Event.RETRIED not in turn.events and (question := question_of(analysis, turn)):
            record[Role.USER, question].append(Recorded(turn, Role.USER, question))
        if turn.previous and not _extends(turn) and Event.ASIDE not in turn.events:
            held = Counter((message.role, _words(analysis, message)) for message in turn.snapshot.history)
            once = (record[key][0] for key, copies in held.items() if copies == len(record.get(key, ())) == 1)
            for first, second in pairwise(once):
                if second.leads_to(first):
                    return turn, first, second
        if (reply := _reply_of(turn)) and not turn.summariser:
            record[Role.ASSISTANT, reply].append(Recorded(turn, Role.ASSISTANT, reply))
    return None


def unsaved(analysis: Analysis, thread: Thread) -> Iterator[tuple[Turn, Recorded]]:
    """Yield the turns whose history holds only one half of the exchange before, with the other half."""
    for turn in thread.turns:
        before = turn.previous
        if before is None or turn.events or not question_of(analysis, turn):
            continue
        question, reply = question_of(analysis, before), _reply_of(before)
        if not question or len(terms(reply)) < _FEWEST_WORDS or structure(reply) is not None:
            continue
        earlier = [
            m for m in reversed(newest_input(turn.snapshot.history).before) if m.role is not Role.SYSTEM
        ]
        if not earlier or not Setup(turn.snapshot).resembles(Setup(before.snapshot)):
            continue
        step = analysis.step(turn)
        if typed_in(analysis, earlier[0]) == question:
            if not any(reply[:40] in part.text for part in step.arrived):
                yield turn, Recorded(before, Role.ASSISTANT, reply)
        elif (
            [message.role for message in earlier[:2]] == [Role.ASSISTANT] * 2
            and _words(analysis, earlier[0]) == reply
            and all(typed_in(analysis, message) != question for message in earlier)
            and not step.replacement
        ):
            yield turn, Recorded(before, Role.USER, question)


def swapped(analysis: Analysis, step: Step) -> tuple[str, str] | None:
    """Return two texts that stood the other way round on the turn before."""
    if not step.before or not _may_reorder(step):
        return None
    place = {text: at for at, text in enumerate(_said_once(analysis, _anchored(_talk(step.before))))}
    kept = [text for text in _said_once(analysis, _settled(_talk(step.after))) if text in place]
    return next(((first, second) for first, second in pairwise(kept) if place[first] > place[second]), None)


def _extends(turn: Turn) -> bool:
    old = turn.previous.snapshot.history if turn.previous else None
    return old is not None and turn.snapshot.history.shared_length(old) == len(old)


def _reply_of(turn: Turn) -> str:
    blocks = turn.call.reply.blocks or ()
    if any(block.kind is Kind.TOOL_CALL for block in blocks):
        return ""
    return "".join(block.text for block in blocks if block.kind is Kind.TEXT).strip()


def _words(analysis: Analysis, message: Message) -> str:
    if message.role is Role.USER:
        return typed_in(analysis, message)
    return "".join(block.text for block in message.blocks if block.kind is Kind.TEXT).strip()


def _may_reorder(step: Step) -> bool:
    if any(
        change.op is Op.MOVED and change.old and is_conversation(change.old.part) for change in step.changes
    ):
        return True
    dropped = {part.text for part in step.dropped if part.block.kind is Kind.TEXT}
    return bool(dropped) and any(part.text in dropped for part in step.added)


def _talk(turn: Turn) -> list[Message]:
    return [message for message in turn.snapshot.history if message.role is not Role.SYSTEM]


def _anchored(talk: list[Message]) -> list[Message]:
    """Leave out user messages that stand side by side: one may be a reminder that floats along."""
    paired = {id(m) for pair in pairwise(talk) if pair[0].role is pair[1].role is Role.USER for m in pair}
    return [message for message in talk if id(message) not in paired]


def _settled(talk: list[Message]) -> list[Message]:
    """Leave out the newest exchange, which may repeat the words of one that was dropped."""
    return talk[: max((at for at, message in enumerate(talk) if message.role is Role.ASSISTANT), default=0)]


def _said_once(analysis: Analysis, talk: list[Message]) -> list[str]:
    parts = (part for message in talk for block in message.blocks for part in analysis.parts(block))
    copies = Counter(part.text for part in parts if part.block.kind is Kind.TEXT and is_conversation(part))
    return [text for text, count in copies.items() if count == 1]
