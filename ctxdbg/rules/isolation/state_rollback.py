import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.ingest.threads.evidence import newest_input
from ctxdbg.model import Event, Finding, History, Identity, Partition, Role, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.common import NO_SESSION_IDS
from ctxdbg.rules.grouping import Grouping
from ctxdbg.rules.memory.history.exchanges import is_bare_retry, typed_in
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import dice, terms

_NEARBY = 4
"""Two concurrent requests are at most this many requests apart in the log."""
_SAVING_SECONDS = 1.0
_REWORDED = 0.5
_ABOUT_THE_CHAT = lazy_regex(
    r"(?:this|the|our|above) (?:conversation|chat|dialog)|follow-up questions"
    r"|(?:以上|上述|这段|本次)的?(?:对话|聊天)",
    re.IGNORECASE,
)


class _Question(NamedTuple):
    """A request that ends with a user's new message."""

    turn: Turn
    text: str
    state: tuple[str, ...]
    """The end of the conversation that it built on."""


class _Race(NamedTuple):
    lost: _Question
    kept: _Question
    missing_from: Turn
    certain: bool
    """False where the log has no times, and the user may have rewritten their message."""


@dataclass(frozen=True)
class StateRollback(Rule[Finding]):
    """Two concurrent requests started from the same history, and one overwrote the other's messages.

    The lost question and reply are then missing from every later turn. Trimming, retries, rewinds and
    edited messages are not reported. Without timestamps, a race looks like an edit, so the finding is only
    a warning.

    Example: "add a charger" and "ship it to my office" arrive 200 ms apart. Both handlers load the same
    history, the slower one saves last, and the charger is gone.
    """

    id = "state-rollback"
    group = "isolation"
    severity = Severity.ERROR
    fix = "Handle one request at a time per session, or save with a version check and retry on a conflict."
    grouping = Grouping()

    usual_seconds: float = setting(5.0, "the assumed duration of a call if the log has no latency")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        if session.identity is Identity.INFERRED:
            yield Coverage(False, NO_SESSION_IDS)
            return
        for thread in session.threads:
            # An agent's own log has one writer, so each fork in it is a rewind.
            if not thread.turns[0].call.request.rebuilt:
                yield from map(self._report, _races(analysis, thread, self.usual_seconds))

    def _report(self, race: _Race) -> Finding:
        lost, kept = race.lost.turn, race.kept.turn
        evidence = [
            f"turn {kept.number}, {quote(race.kept.text)}, started from the same history and was kept"
        ]
        if not race.certain:
            evidence.append("the log has no timestamps, so the user may instead have edited the message")
        return self.finding(
            race.missing_from,
            f"the question and reply of turn {lost.number}, {quote(race.lost.text)}, are missing from turn"
            f" {race.missing_from.number} on",
            severity=None if race.certain else Severity.WARNING,
            subject="overwritten exchange",
            evidence=evidence,
            command=("diff", f"turn{lost.number}", f"turn{race.missing_from.number}"),
        )


def _races(analysis: Analysis, thread: Thread, usual_seconds: float) -> Iterator[_Race]:
    """`usual_seconds` stands in for the latency of a call that has none recorded."""
    questions = [question for turn in thread.turns if (question := _question(analysis, turn))]
    states: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for question in questions:
        states[question.text].add(question.state)
    for position, second in enumerate(questions):
        for first in questions[max(position - _NEARBY, 0) : position]:
            if not _start_alike(first, second):
                continue
            later = (
                question
                for question in questions[position + 1 : position + 1 + _NEARBY]
                if question.state != second.state
            )
            after = next(later, None)
            if after and (race := _outcome(analysis, first, second, after, usual_seconds)):
                # What an application asks on the side, such as a title, it asks again on other turns.
                template = len(states[race.lost.text]) > 1
                if not template and not _ABOUT_THE_CHAT.search(race.lost.text[:500]):
                    yield race


def _question(analysis: Analysis, turn: Turn) -> _Question | None:
    history = newest_input(turn.snapshot.history)
    text = typed_in(analysis, history.last.blocks)
    if not text or turn.call.reply.error or Event.ASIDE in turn.events or is_bare_retry(analysis, turn):
        return None
    return _Question(turn, text, _state_of(history.before))


def _state_of(history: History) -> tuple[str, ...]:
    talk = (message for message in reversed(history) if message.role is not Role.SYSTEM)
    return tuple(block.text for message in islice(talk, 2) for block in message.blocks)


def _start_alike(first: _Question, second: _Question) -> bool:
    ours, theirs = first.turn, second.turn
    return (
        first.state == second.state
        and first.text != second.text
        and Event.BRANCHED not in theirs.call.events
        and (ours.model, ours.snapshot.tools) == (theirs.model, theirs.snapshot.tools)
    )


def _outcome(
    analysis: Analysis, first: _Question, second: _Question, after: _Question, usual_seconds: float
) -> _Race | None:
    said = set(_said_since(analysis, after.turn, first.state))
    has_first, has_second = first.text in said, second.text in said
    summarised = any(part.partition is Partition.SUMMARY for part in analysis.step(after.turn).replacement)
    if has_first == has_second or summarised or Event.BRANCHED in after.turn.call.events:
        return None
    if has_first:  # nobody edits a message and then goes on from the old one
        return _Race(second, first, after.turn, certain=True)
    overlapped = _overlapped(first.turn, second.turn, usual_seconds)
    if overlapped is None and (not first.state or _reworded(first.text, second.text)):
        return None
    return None if overlapped is False else _Race(first, second, after.turn, certain=bool(overlapped))


def _said_since(analysis: Analysis, turn: Turn, state: tuple[str, ...]) -> list[str]:
    """Return the user's messages after a state; none if the state itself was trimmed or summarised."""
    said: list[str] = []
    for prefix in turn.snapshot.history.before.prefixes():
        if state and _state_of(prefix) == state:
            return said
        said.append(typed_in(analysis, prefix.last.blocks))
    return [] if state else said


def _overlapped(first: Turn, second: Turn, usual_seconds: float) -> bool | None:
    """Say whether the second request began before the first one's exchange was over; None without times."""
    last, turns = first, first.thread.turns
    start, end = (bisect_left(turns, turn.order, key=lambda turn: turn.order) for turn in (first, second))
    for turn in turns[start:end]:
        if turn.previous is last:
            last = turn
    if last.call.timestamp is None or second.call.timestamp is None:
        return None
    latency = last.call.latency_ms
    took = usual_seconds if latency is None else latency / 1000 + _SAVING_SECONDS
    return second.call.timestamp < last.call.timestamp + took


def _reworded(first: str, second: str) -> bool:
    return dice(terms(first), terms(second)) >= _REWORDED
