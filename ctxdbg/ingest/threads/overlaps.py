"""Finds the calls that overlapping logs hold more than once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ctxdbg.ingest.threads.membership import is_unique_id
from ctxdbg.model import Call


def without_repeats(calls: Sequence[Call]) -> list[Call]:
    """Take calls in time order, and keep the first copy of each."""
    by_sender: defaultdict[Hashable, list[Call]] = defaultdict(list)
    for call in calls:
        labels = call.labels
        by_sender[labels.session or labels.group, labels.run, labels.user, labels.agent].append(call)
    repeats = {call for sent in by_sender.values() if len(sent) > 1 for call in _repeats(sent)}
    return [call for call in calls if call not in repeats]


def _repeats(calls: Sequence[Call]) -> Iterator[Call]:
    """Yield the duplicates among one sender's calls.

    A retry looks just like the call before it, so within one file only a unique reply id marks a copy.
    """
    originals: dict[Hashable, Call] = {}
    times_in_file: Counter[Hashable] = Counter()
    files_agree: dict[tuple[str, str], bool] = {}
    for call in calls:
        content, has_time = _content(call), call.timestamp is not None
        unique_reply = is_unique_id(call.reply.id)
        if not (unique_reply and has_time):
            times_in_file[call.path, content] += 1
        original = originals.setdefault((content, times_in_file[call.path, content]), call)
        if original is call:
            continue
        if is_unique_id(call.labels.session) or (unique_reply and not has_time):
            yield call
        elif has_time:
            files = original.path, call.path
            if files not in files_agree:
                files_agree[files] = _agree(calls, *files)
            if files_agree[files]:
                yield call


def _content(call: Call) -> Hashable:
    return call.timestamp, call.request.snapshot, call.reply.id, call.reply.blocks, call.reply.error


def _agree(calls: Sequence[Call], *paths: str) -> bool:
    """Say whether two files hold the same calls for the time that both cover.

    Two test runs with a fixed clock and fixed ids may begin alike. They do not overlap if they differ later.
    """
    sides = [
        [(c.timestamp, c) for c in calls if c.path == path and c.timestamp is not None] for path in paths
    ]
    start, end = max(side[0][0] for side in sides), min(side[-1][0] for side in sides)
    # A cut may fall between two calls with the same time, so the two ends prove nothing.
    first, second = ({_content(call) for time, call in side if start < time < end} for side in sides)
    last, other_last = ({_content(call) for time, call in side if time == end} for side in sides)
    return first == second and not last.isdisjoint(other_last)
