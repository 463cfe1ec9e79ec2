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
    name = _unique("session", session, [one.id for one in trace.sessions])
    return [one for one in trace.sessions if one.id == name]


def select_threads(trace: Trace, session: str | None, thread: str | None) -> list[Thread]:
    """Return the threads that fit: all of them, where nothing is named."""
    threads = [one for chosen in select_sessions(trace, session) for one in chosen.threads]
    if thread is None:
        return threads
    name = _unique("thread", thread, list(dict.fromkeys(one.name for one in threads)))
    return [one for one in threads if one.name == name]


def select_turns(trace: Trace, words: Sequence[str], session: str | None, thread: str | None) -> list[Turn]:
    """Return these turns of the one thread that has them all. The thread defaults to `main`."""
    if thread is None:
        threads = [one.main for one in select_sessions(trace, session)]
    else:
        threads = select_threads(trace, session, thread)
    found = [[_turn_in(one, word) for word in words] for one in threads]
    whole = [[turn for turn in turns if turn] for turns in found if all(turns)]
    if len(whole) == 1:
        return whole[0]
    if whole:
        sessions = _names(turns[0].session.id for turns in whole)
        raise UsageError(
            f"{len(whole):,} sessions have that turn: {sessions}", "Choose one with --session ID."
        )
    longest = max(threads, key=lambda one: one.turns[-1].number)
    absent = next(_TURN.sub(r"\1", word) for word in words if not _turn_in(longest, word))
    first, last = longest.turns[0].number, longest.turns[-1].number
    has = f"turns {first}–{last}" if first != last else f"only turn {first}"
    gaps = ", with gaps" if last - first >= len(longest.turns) else ""
    owner = "the longest session" if len(threads) > 1 else f"thread {longest.name}"
    raise UsageError(f"there is no turn {absent}: {owner} has {has}{gaps}")


def _turn_in(thread: Thread, word: str) -> Turn | None:
    if not (found := _TURN.fullmatch(word)):
        raise UsageError(f"{word} is not a turn", "Write turn12, 12, last or FILE@12.")
    if not found[1].isdigit():
        return thread.turns[-1]
    return next((turn for turn in thread.turns if turn.number == int(found[1])), None)


def _unique(what: str, wanted: str, names: list[str]) -> str:
    fitting = [wanted] if wanted in names else [name for name in names if name.startswith(wanted)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise UsageError(f"{len(fitting):,} {what}s start with {wanted}: {_names(fitting)}")
    raise UsageError(f"there is no {what} {wanted}", f"This trace has: {_names(names)}.")


def _names(names: Iterable[str]) -> str:
    return listed(map(excerpt, names), _MOST_LISTED)
