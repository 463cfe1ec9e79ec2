"""Finds the exchanges that were overwritten because two requests built on the same state."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.model import Event, History, Message, Partition, Role, Thread, Turn
from ctxdbg.text import terms
from ctxdbg.threads.evidence import newest_input

_NEARBY = 4
"""How many requests apart two may be that ran side by side."""
_SAVING_SECONDS = 1.0
_REWORDED = 0.5
_ABOUT_THE_CHAT = re.compile(
    r"(?:this|the|our|above) (?:conversation|chat|dialog)|follow-up questions"
    r"|(?:以上|上述|这段|本次)的?(?:对话|聊天)",
    re.IGNORECASE,
)


class Ask(NamedTuple):
    """A request that ends with a user's new message."""

    turn: Turn
    text: str
    state: tuple[str, ...]
    """The end of the conversation that it built on."""


class Race(NamedTuple):
    lost: Ask
    kept: Ask
    missing_from: Turn
    certain: bool
    """False where the log has no times, and the user may have rewritten their message."""


def races(analysis: Analysis, thread: Thread, usual_seconds: float) -> Iterator[Race]:
    """`usual_seconds` stands in for the latency of a call that has none recorded."""
    asks = [ask for turn in thread.turns if (ask := _ask(analysis, turn))]
    states: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for one in asks:
        states[one.text].add(one.state)
    for position, second in enumerate(asks):
        for first in asks[max(position - _NEARBY, 0) : position]:
            if not _are_rivals(first, second):
                continue
            later = (ask for ask in asks[position + 1 : position + 1 + _NEARBY] if ask.state != second.state)
            after = next(later, None)
            if after and (race := _outcome(analysis, first, second, after, usual_seconds)):
                # What an application asks on the side, such as a title, it asks again on other turns.
                template = len(states[race.lost.text]) > 1
                if not template and not _ABOUT_THE_CHAT.search(race.lost.text[:500]):
                    yield race


def _typed(analysis: Analysis, message: Message) -> str:
    parts = (part for block in message.blocks for part in analysis.parts(block))
    return "".join(part.text for part in parts if part.typed).strip()


def _ask(analysis: Analysis, turn: Turn) -> Ask | None:
    history = newest_input(turn.snapshot.history)
    text = _typed(analysis, history.last)
    if not text or turn.call.reply.error or Event.ASIDE in turn.events:
        return None
    return Ask(turn, text, _state_of(history.before))


def _state_of(history: History) -> tuple[str, ...]:
    talk = (message for message in reversed(history) if message.role is not Role.SYSTEM)
    return tuple(block.text for message in islice(talk, 2) for block in message.blocks)


def _are_rivals(first: Ask, second: Ask) -> bool:
    ours, theirs = first.turn, second.turn
    return (
        first.state == second.state
        and first.text != second.text
        and Event.BRANCHED not in theirs.call.events
        and (ours.model, ours.snapshot.tools) == (theirs.model, theirs.snapshot.tools)
    )


def _outcome(analysis: Analysis, first: Ask, second: Ask, after: Ask, usual_seconds: float) -> Race | None:
    said = set(_said_since(analysis, after.turn, first.state))
    has_first, has_second = first.text in said, second.text in said
    summarised = any(part.partition is Partition.SUMMARY for part in analysis.step(after.turn).replacement)
    if has_first == has_second or summarised or Event.BRANCHED in after.turn.call.events:
        return None
    if has_first:  # nobody edits a message and then goes on from the old one
        return Race(second, first, after.turn, certain=True)
    overlapped = _overlapped(first.turn, second.turn, usual_seconds)
    if overlapped is None and (not first.state or _reworded(first.text, second.text)):
        return None
    return None if overlapped is False else Race(first, second, after.turn, certain=bool(overlapped))


def _said_since(analysis: Analysis, turn: Turn, state: tuple[str, ...]) -> list[str]:
    """Return the user's messages after a state; none if the state itself was trimmed or summarised."""
    said: list[str] = []
    for prefix in turn.snapshot.history.before.prefixes():
        if state and _state_of(prefix) == state:
            return said
        said.append(_typed(analysis, prefix.last))
    return [] if state else said


def _overlapped(first: Turn, second: Turn, usual_seconds: float) -> bool | None:
    """Say whether the second request began before the first one's exchange was over; None without times."""
    last, turns = first, first.thread.turns
    start, end = (bisect_left(turns, one.order, key=lambda turn: turn.order) for one in (first, second))
    for turn in turns[start:end]:
        if turn.previous is last:
            last = turn
    if last.call.timestamp is None or second.call.timestamp is None:
        return None
    latency = last.call.latency_ms
    took = usual_seconds if latency is None else latency / 1000 + _SAVING_SECONDS
    return second.call.timestamp < last.call.timestamp + took


def _reworded(first: str, second: str) -> bool:
    ours, theirs = terms(first), terms(second)
    return 2 * len(ours & theirs) >= _REWORDED * (len(ours) + len(theirs))
