"""Pairs the files, sessions and threads of a new recording with those of its baseline."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence

Keys = tuple[Hashable, ...]
"""The keys that identify an item, the most reliable first. An empty key matches nothing."""


def match(olds: Sequence[Keys], news: Sequence[Keys]) -> list[int | None]:
    """Return the position of the old item for each new one. Try each key in turn, and finally the order."""
    matches: list[int | None] = [None] * len(news)
    olds, news = ([(*keys, "in order") for keys in side] for side in (olds, news))
    for depth in range(len(news[0]) if news else 0):
        taken = set(matches)
        free: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for position, keys in enumerate(olds):
            if keys[depth] and position not in taken:
                free[keys[depth]].append(position)
        for new_position, keys in enumerate(news):
            if matches[new_position] is None and free[keys[depth]]:
                matches[new_position] = free[keys[depth]].popleft()
    return matches
