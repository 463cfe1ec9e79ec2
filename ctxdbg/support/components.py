"""Joins groups that share a member."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def connected_components(groups: Iterable[Iterable[T]]) -> list[list[T]]:
    """Merge the groups that overlap, directly or through others. Members keep their order of appearance."""
    parents: dict[T, T] = {}

    def root_of(member: T) -> T:
        while (parent := parents.setdefault(member, member)) != member:
            parents[member] = parents[parent]
            member = parents[member]
        return member

    for group in groups:
        roots = [root_of(member) for member in group]
        parents.update(dict.fromkeys(roots, roots[0]))
    components: dict[T, list[T]] = {}
    for member in list(parents):
        components.setdefault(root_of(member), []).append(member)
    return list(components.values())
