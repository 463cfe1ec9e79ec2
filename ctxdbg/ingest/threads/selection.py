"""Finds the sessions, threads and turns that a user names."""

import re
from collections.abc import Iterable, Sequence

from ctxdbg.errors import UsageError
from ctxdbg.model import Session, Thread, Trace, Turn
from ctxdbg.support.text.display import excerpt, listed
from ctxdbg.support.text.regex import lazy_regex

_TURN = lazy_regex(r"(?:turn ?)?(\d{1,18}|last)", re.IGNORECASE | re.ASCII)
_MOST_LISTED = 8


def is_turn(word: str) -> bool:
    return _TURN.fullmatch(word) is not None


def select_sessions(trace: Trace, session: str | None) -> list[Session]:
    if session is None:
        return trace.sessions
    name = _unique("session", session, [candidate.id for candidate in trace.sessions])
    return [candidate for candidate in trace.sessions if candidate.id == name]


def select_threads(trace: Trace, session: str | None, thread: str | None) -> list[Thread]:
    """Return the threads that fit: all of them, where nothing is named."""
    threads = [member for chosen in select_sessions(trace, session) for member in chosen.threads]
    if thread is None:
        return threads
    name = _unique("thread", thread, list(dict.fromkeys(member.name for member in threads)))
    return [member for member in threads if member.name == name]


def select_turns(trace: Trace, words: Sequence[str], session: str | None, thread: str | None) -> list[Turn]:
    """Return these turns of the one thread that has them all. The thread defaults to `main`."""
    if thread is None:
        threads = [chosen.main for chosen in select_sessions(trace, session)]
    else:
        threads = select_threads(trace, session, thread)
    by_thread = [[_turn_in(member, word) for word in words] for member in threads]
    complete = [[turn for turn in turns if turn] for turns in by_thread if all(turns)]
    if len(complete) == 1:
        return complete[0]
    if complete:
        sessions = _names(turns[0].session.id for turns in complete)
        raise UsageError(
            f"{len(complete):,} sessions have that turn: {sessions}", "Choose one with --session ID."
        )
    longest = max(threads, key=lambda member: member.turns[-1].number)
    absent = next(_TURN.sub(r"\1", word) for word in words if not _turn_in(longest, word))
    first, last = longest.turns[0].number, longest.turns[-1].number
    has = f"turns {first}–{last}" if first != last else f"only turn {first}"
    gaps = ", with gaps" if last - first >= len(longest.turns) else ""
    owner = "the longest session" if len(threads) > 1 else f"thread {longest.name}"
    raise UsageError(f"there is no turn {absent}: {owner} has {has}{gaps}")


def _turn_in(thread: Thread, word: str) -> Turn | None:
    if not (match := _TURN.fullmatch(word)):
        raise UsageError(f"{word} is not a turn", "Write turn12, 12, last or FILE@12.")
    if not match[1].isdigit():
        return thread.turns[-1]
    return next((turn for turn in thread.turns if turn.number == int(match[1])), None)


def _unique(what: str, wanted: str, names: list[str]) -> str:
    fitting = [wanted] if wanted in names else [name for name in names if name.startswith(wanted)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise UsageError(f"{len(fitting):,} {what}s start with {wanted}: {_names(fitting)}")
    raise UsageError(f"there is no {what} {wanted}", f"This trace has: {_names(names)}.")


def _names(names: Iterable[str]) -> str:
    return listed(map(excerpt, names), _MOST_LISTED)
