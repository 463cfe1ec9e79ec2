"""Pairs the files, sessions and threads of a new recording with those of its baseline."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence

Keys = tuple[Hashable, ...]
"""What an item is known by, the surest first. An empty key matches nothing."""


def match(olds: Sequence[Keys], news: Sequence[Keys]) -> list[int | None]:
    """Return for each new item the position of its old one: by each key in turn, and last by order."""
    found: list[int | None] = [None] * len(news)
    olds, news = ([(*keys, "in order") for keys in side] for side in (olds, news))
    for depth in range(len(news[0]) if news else 0):
        taken = set(found)
        free: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for position, keys in enumerate(olds):
            if keys[depth] and position not in taken:
                free[keys[depth]].append(position)
        for place, keys in enumerate(news):
            if found[place] is None and free[keys[depth]]:
                found[place] = free[keys[depth]].popleft()
    return found
