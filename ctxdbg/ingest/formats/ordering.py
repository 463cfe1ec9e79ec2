"""Gives each call a sort key that does not depend on the other files.

The key combines the call's time, its file's rank and its position in the file. So a worker that reads one
file gives a call the same key as a command that reads all files.
"""

from collections import defaultdict
from collections.abc import Sequence

from ctxdbg.model import Call, replace
from ctxdbg.support.text.similarity import digest

_POSITION_BITS, _RANK_BITS, _TIME_BITS = 32, 48, 64
ORDER_BYTES = (_POSITION_BITS + _RANK_BITS + _TIME_BITS) // 8
_LAST_MICROSECOND = 1 << 62


def with_orders(calls: Sequence[Call], rank: int) -> list[Call]:
    """Give sort keys to the calls of one file. A call without a time comes after the previous call."""
    time = next((call.timestamp for call in calls if call.timestamp is not None), 0.0)
    numbered = []
    for position, call in enumerate(calls):
        time = time if call.timestamp is None else call.timestamp
        microsecond = int(min(max(time * 1e6, 0), _LAST_MICROSECOND))
        numbered.append(replace(call, order=(microsecond << _RANK_BITS | rank) << _POSITION_BITS | position))
    return numbered


def with_orders_by_session(calls: Sequence[Call]) -> list[Call]:
    """Give sort keys to calls that were joined across files.

    A hash of the session id replaces the file's rank. A session's keys then stay the same when other logs are
    added or removed, so its cached result stays valid.
    """
    by_session: defaultdict[str, list[Call]] = defaultdict(list)
    for call in calls:
        by_session[call.labels.session or call.path].append(call)
    ranks = {session: digest(session) % (1 << _RANK_BITS) for session in by_session}
    return [call for session, members in by_session.items() for call in with_orders(members, ranks[session])]
