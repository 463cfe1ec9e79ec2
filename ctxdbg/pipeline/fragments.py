"""Splits the calls of one chunk into fragments. A fragment's calls may belong to one session."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxdbg.analysis.references import Opening, leading_calls, opening_of
from ctxdbg.ingest.formats.packing import pack
from ctxdbg.ingest.threads.membership import group_key, link_keys
from ctxdbg.model import Call
from ctxdbg.rules.grouping import grouped
from ctxdbg.support.text.similarity import digest


class SessionFragment(NamedTuple):
    """The metadata of a fragment, for the plan. The runner stores its calls."""

    key: int
    """The digest of its `group_key`."""
    first_order: int
    calls: int
    size: int
    openings: list[tuple[int, Opening]]
    """Its leading calls, each with a digest that identifies the agent across fragments."""
    link_keys: set[int]


def fragments_of(calls: Sequence[Call]) -> Iterator[tuple[SessionFragment, bytes]]:
    """Yield each fragment with its packed calls."""
    for members in grouped(sorted(calls, key=lambda call: call.order), group_key):
        first, packed = members[0], pack(members)
        openings = [(digest(str(key)), opening_of(call)) for key, call in leading_calls(members).items()]
        links = {digest(key) for call in members for key in link_keys(call)}
        key = digest(group_key(first))
        yield SessionFragment(key, first.order, len(members), len(packed), openings, links), packed
