"""Selects the calls that `stats` counts, and assigns each to a group."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from math import inf

from ctxdbg.errors import UsageError
from ctxdbg.model import replace
from ctxdbg.pipeline.results import SessionResult
from ctxdbg.pipeline.turn_rows import TurnRow

DAY = "day"
NO_VALUE = "(none)"
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


class TimeSpan:
    """The time between `--since` and `--until`."""

    def __init__(self, since: str | None, until: str | None) -> None:
        self._start = -inf if since is None else _moment("--since", since)
        self._end = inf if until is None else _moment("--until", until, end=True)
        if self._start >= self._end:
            raise UsageError(f"--since {since} is not before --until {until}")
        self._limited = since is not None or until is not None
        self.undated = 0
        """The calls that were left out because they have no time."""

    def of(self, sessions: Iterable[SessionResult]) -> Iterator[SessionResult]:
        """Keep the calls in this time span, and the findings that begin on those calls."""
        return filter(None, map(self._part_of, sessions)) if self._limited else iter(sessions)

    def _part_of(self, session: SessionResult) -> SessionResult | None:
        self.undated += sum(turn.time is None for turn in session.turns)
        turns = [
            turn for turn in session.turns if turn.time is not None and self._start <= turn.time < self._end
        ]
        kept = {turn.ref.order for turn in turns}
        findings = [finding for finding in session.findings if finding.turn.order in kept]
        return replace(session, turns=turns, findings=findings) if turns else None


def _moment(flag: str, text: str, *, end: bool = False) -> float:
    """Parse a day, a time or an age such as `7d`. With `end`, a day means the end of that day."""
    try:
        if age := re.fullmatch(r"(\d{1,5})([hdw])", text):
            return (datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})).timestamp()
        given = datetime.fromisoformat(text)
        whole_day = end and len(text) <= len(date.max.isoformat())
        return given.replace(tzinfo=given.tzinfo or UTC).timestamp() + (86_400 if whole_day else 0)
    except (ValueError, OverflowError):
        hint = (
            "Write a day (2026-03-03), a time (2026-03-03T12:00, UTC unless it names a zone) or an age (7d)."
        )
        raise UsageError(f"{flag} {text} is not a time", hint) from None


def key_reader(by: str) -> Callable[[TurnRow], str]:
    name = by.removeprefix("metadata.")
    read = _BUILT_IN.get(by) or (lambda turn: dict(turn.fields).get(name, ""))
    return lambda turn: read(turn) or NO_VALUE


def _day(turn: TurnRow) -> str:
    return "" if turn.time is None else datetime.fromtimestamp(turn.time, UTC).date().isoformat()


_BUILT_IN: dict[str, Callable[[TurnRow], str]] = {
    DAY: _day,
    "model": lambda turn: turn.model,
    "agent": lambda turn: turn.ref.thread.name,
    "user": lambda turn: turn.user,
    "session": lambda turn: turn.ref.session.id,
    "prompt": lambda turn: turn.prompt,
}
GROUPINGS = tuple(_BUILT_IN)
