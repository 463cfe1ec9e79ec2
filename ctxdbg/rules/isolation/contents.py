"""A session's texts, sorted by how they came into it."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate, takewhile
from typing import NamedTuple

from msgspec import Struct, field

from ctxdbg.analysis import Analysis, Step
from ctxdbg.model import Part, Partition, Placed, Role, Session, Turn
from ctxdbg.rules.isolation.clues import MEMORY, SCANNED, Clue, without_grouping
from ctxdbg.support.text.regex import lazy_regex

_FLATTENED = lazy_regex(r"(?is).*\n(?:user|human|customer|question|用户|问题) ?[:：]")
"""A history that is written into the newest message, up to the label of what the user now says."""


class PartAtTurn(NamedTuple):
    turn: Turn
    part: Part


class Seen:
    """A session's texts in the order in which they came, joined so that a search is one call."""

    def __init__(self, arrivals: list[PartAtTurn]) -> None:
        first: dict[str, int] = {}
        for turn, part in sorted(arrivals, key=lambda arrival: arrival.turn.order):
            first.setdefault(part.text, turn.order)
        self._texts = list(first)
        self._text = "\0".join(first)
        self._orders = list(first.values())
        self._ends = _ends(self._texts)

    def holds(self, clue: Clue, until: int) -> bool:
        """Search the texts up to the turn with this order. An identifier counts in any spelling."""
        end = self._ends[bisect_right(self._orders, until)]
        if self._text.find(clue.text, 0, end) >= 0:
            return True
        if not clue.is_identifier:
            return False
        text, ends = self._ungrouped
        return text.find(without_grouping(clue.key), 0, ends[bisect_right(self._orders, until)]) >= 0

    @cached_property
    def _ungrouped(self) -> tuple[str, list[int]]:
        texts = list(map(without_grouping, self._texts))
        return "\0".join(texts), _ends(texts)


class Contents(Struct):
    """A session's texts, by how they came into it."""

    inputs: list[PartAtTurn] = field(default_factory=list)
    """The messages that the log shows this session's user sending."""
    queued: list[PartAtTurn] = field(default_factory=list)
    """Unanswered messages ahead of an input: the same user's, unless another is known to have sent them."""
    handed: list[PartAtTurn] = field(default_factory=list)
    """History and memory that the log does not show this session producing."""
    sources: list[PartAtTurn] = field(default_factory=list)
    """Prompts, retrieved text, tool results and the model's own answers."""


def contents_of(analysis: Analysis, session: Session) -> Contents:
    contents = Contents()
    for turn in session.turns():
        step = analysis.step(turn)
        arrived = [change.new for change in step.changes if change.new]
        asked = _unanswered_from(turn)
        newest = max((placed.message for placed in arrived if placed.part.typed), default=0)
        answer = _own_answer(step, arrived)
        for message, _, part in arrived:
            others_answer = part.partition is Partition.ASSISTANT and message != answer
            if part.typed and message >= asked:
                bucket = contents.inputs if message == newest else contents.queued
            elif part.typed or part.partition in MEMORY or others_answer or _others_call(part, step):
                bucket = contents.handed
            else:
                bucket = contents.sources
            if bucket is contents.inputs and (flattened := _FLATTENED.match(part.text[:SCANNED])):
                contents.handed.append(PartAtTurn(turn, part._replace(text=flattened[0])))
                part = part._replace(text=part.text[flattened.end() :])
            bucket.append(PartAtTurn(turn, part))
    return contents


def _unanswered_from(turn: Turn) -> int:
    """Return where the messages after the model's last one begin."""
    history = turn.snapshot.history
    return len(history) - sum(1 for _ in takewhile(lambda m: m.role is not Role.ASSISTANT, reversed(history)))


def _own_answer(step: Step, arrived: list[Placed]) -> int | None:
    """Return the message in which the model's answer to the turn before comes back."""
    answers = (placed.message for placed in arrived if placed.part.block.role is Role.ASSISTANT)
    return next(answers, None) if step.before else None


def _others_call(part: Part, step: Step) -> bool:
    """Say whether this is a tool call that the model is not known, or likely, to have just made."""
    if part.partition is not Partition.TOOL_CALLS:
        return False
    if step.before is None:
        return True
    reply = step.before.call.reply.blocks
    return reply is not None and all(block.text != part.text for block in reply)


def _ends(texts: list[str]) -> list[int]:
    return [0, *accumulate(len(text) + 1 for text in texts)]
