"""Gives each call a number that sorts it among all calls, without looking at the other files.

The number holds three things: the call's time, its file's rank, and its position in that file. So a worker
that reads one file gives a call the same number as a command that reads them all.
"""

from collections import defaultdict
from collections.abc import Sequence

from ctxdbg.model import Call, replace
from ctxdbg.support.text.similarity import digest

_POSITION_BITS, _RANK_BITS, _TIME_BITS = 32, 48, 64
ORDER_BYTES = (_POSITION_BITS + _RANK_BITS + _TIME_BITS) // 8
_LAST_MICROSECOND = 1 << 62


def with_orders(calls: Sequence[Call], rank: int) -> list[Call]:
    """Number the calls of one file. A call without a time stays behind the call before it."""
    time = next((call.timestamp for call in calls if call.timestamp is not None), 0.0)
    numbered = []
    for position, call in enumerate(calls):
        time = time if call.timestamp is None else call.timestamp
        microsecond = int(min(max(time * 1e6, 0), _LAST_MICROSECOND))
        numbered.append(replace(call, order=(microsecond << _RANK_BITS | rank) << _POSITION_BITS | position))
    return numbered


def with_orders_by_session(calls: Sequence[Call]) -> list[Call]:
    """Number calls that were joined across files.

    A session's id takes the place of a file's rank. Its numbers then stay the same when other logs come
    and go, and so its cached result stays valid.
    """
    by_session: defaultdict[str, list[Call]] = defaultdict(list)
    for call in calls:
        by_session[call.labels.session or call.path].append(call)
    ranks = {session: digest(session) % (1 << _RANK_BITS) for session in by_session}
    return [call for session, members in by_session.items() for call in with_orders(members, ranks[session])]
