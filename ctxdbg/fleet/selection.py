"""Which calls `stats` counts, and in which group."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, timedelta

from ctxdbg.errors import UsageError
from ctxdbg.fleet.rows import SessionRow, TurnRow

DAY = "day"
NO_VALUE = "(none)"
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def span(since: str | None, until: str | None) -> tuple[float | None, float | None]:
    start, end = _moment("--since", since), _moment("--until", until, end=True)
    if start is not None and end is not None and start >= end:
        raise UsageError(f"--since {since} is not before --until {until}")
    return start, end


def _moment(flag: str, text: str | None, *, end: bool = False) -> float | None:
    """Read a day, a time or an age such as `7d`. As an `end`, a day lasts until its midnight."""
    if text is None:
        return None
    try:
        if age := re.fullmatch(r"(\d{1,5})([hdw])", text):
            return (datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})).timestamp()
        given = datetime.fromisoformat(text)
        whole_day = end and len(text) <= len(date.max.isoformat())
        return given.replace(tzinfo=given.tzinfo or UTC).timestamp() + whole_day * 86_400
    except (ValueError, OverflowError):
        hint = (
            "Write a day (2026-03-03), a time (2026-03-03T12:00, UTC unless it names a zone) or an age (7d)."
        )
        raise UsageError(f"{flag} {text} is not a time", hint) from None


def between(sessions: Iterable[SessionRow], since: float | None, until: float | None) -> Iterator[SessionRow]:
    """Keep the calls in a span, and the findings that begin on them. A call without a time is in no span."""
    if since is None and until is None:
        yield from sessions
        return
    start, end = since or 0, float("inf") if until is None else until
    for session in sessions:
        if turns := [turn for turn in session.turns if turn.time is not None and start <= turn.time < end]:
            kept = {turn.ref.order for turn in turns}
            findings = [finding for finding in session.findings if finding.turn.order in kept]
            yield session._replace(turns=turns, findings=findings)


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
