"""Sorts the calls of a large input into batches of whole sessions, in a temporary database.

The calls of each chunk are first split into fragments. The calls of a fragment may belong to one session.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ctxdbg.analysis.references import Opening, References, choose_references, leading_calls, opening_of
from ctxdbg.ingest.formats.packing import pack
from ctxdbg.ingest.threads.membership import group_key, link_keys
from ctxdbg.model import Call
from ctxdbg.pipeline.database import signed, sortable
from ctxdbg.rules.grouping import grouped
from ctxdbg.support.components import connected_components
from ctxdbg.support.text.similarity import digest

BATCH_CALLS = 500
_BATCH_BYTES = 16 << 20

_SCHEMA = """
CREATE TABLE fragments (key, first_order, calls, size, chunk, position);
CREATE TABLE openings (sender, call_order, prompt, setup, chunk, position);
CREATE TABLE fragment_links (link, key, PRIMARY KEY (link, key)) WITHOUT ROWID;
CREATE TABLE log_links (link, chunk, PRIMARY KEY (link, chunk)) WITHOUT ROWID;
CREATE INDEX fragments_by_key ON fragments (key);
"""
_SHARED_LINKS = """
SELECT * FROM {table} WHERE link IN (SELECT link FROM {table} GROUP BY link HAVING count() > 1) ORDER BY link
"""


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


class Address(NamedTuple):
    """Where a fragment's calls are kept."""

    chunk: int
    position: int


class ChunkOffset(NamedTuple):
    """How much of its file comes before a chunk."""

    lines: int = 0
    calls: int = 0


class Batch(NamedTuple):
    fragments: list[Address]
    references: dict[int, References]
    """The keys are the `order` of the batch's leading calls."""
    reference_fragments: list[Address]
    """Where to find the calls in `references`: these fragments belong to other batches."""


class _Lead(NamedTuple):
    opening: Opening
    address: Address


class BatchPlan:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def add_fragments(self, chunk: int, fragments: Iterable[SessionFragment]) -> None:
        execute, for_each = self._database.execute, self._database.executemany
        for position, fragment in enumerate(fragments):
            key, where = signed(fragment.key), (chunk, position)
            figures = sortable(fragment.first_order), fragment.calls, fragment.size
            execute("INSERT INTO fragments VALUES (?, ?, ?, ?, ?, ?)", (key, *figures, *where))
            for sender, (order, prompt, setup) in fragment.openings:
                row = signed(sender), sortable(order), signed(prompt), signed(setup), *where
                execute("INSERT INTO openings VALUES (?, ?, ?, ?, ?, ?)", row)
            links = ((signed(link), key) for link in fragment.link_keys)
            for_each("INSERT OR IGNORE INTO fragment_links VALUES (?, ?)", links)

    def add_log_links(self, chunk: int, links: Iterable[int]) -> None:
        self._database.executemany(
            "INSERT INTO log_links VALUES (?, ?)", ((signed(link), chunk) for link in links)
        )

    def drop_chunk(self, chunk: int) -> None:
        for table in ("fragments", "openings", "log_links"):
            self._database.execute(f"DELETE FROM {table} WHERE chunk = ?", [chunk])

    def linked_logs(self) -> list[list[int]]:
        """Return the chunks that share a link, directly or through others."""
        return sorted(map(sorted, self._linked("log_links")))

    def batches(self, offsets: Mapping[int, ChunkOffset]) -> Iterator[Batch]:
        """Batch the sessions in order of their start, so that few batches need calls from other batches."""
        for keys in self._linked("fragment_links"):
            merged = ((keys[0], key) for key in keys[1:])
            self._database.executemany("UPDATE fragments SET key = ? WHERE key = ?", merged)
        leads = self._leads(offsets)
        references = dict(choose_references(lead.opening for lead in leads))
        addresses = {lead.opening.order: lead.address for lead in leads}
        orders_at: dict[Address, list[int]] = {}
        for order, address in addresses.items():
            orders_at.setdefault(address, []).append(order)
        for fragments in self._fragments_in_batches():
            chosen = {
                order: references[order] for address in fragments for order in orders_at.get(address, ())
            }
            needed = {addresses[order] for earlier in chosen.values() for order in earlier.orders}
            yield Batch(fragments, chosen, sorted(needed.difference(fragments)))

    def _fragments_in_batches(self) -> Iterator[list[Address]]:
        groups = (
            "SELECT key, sum(calls), sum(size) FROM fragments GROUP BY key ORDER BY min(first_order), key"
        )
        members = "SELECT chunk, position FROM fragments WHERE key = ? ORDER BY chunk, position"
        fragments: list[Address] = []
        calls = size = 0
        for key, more_calls, more_size in self._database.execute(groups):
            fragments += map(Address._make, self._database.execute(members, [key]))
            calls, size = calls + more_calls, size + more_size
            if calls >= BATCH_CALLS or size >= _BATCH_BYTES:
                yield fragments
                fragments, calls, size = [], 0, 0
        if fragments:
            yield fragments

    def _leads(self, offsets: Mapping[int, ChunkOffset]) -> list[_Lead]:
        """Return the first call of each agent in each group, by time."""
        first: dict[int, _Lead] = {}
        for sender, order, prompt, setup, chunk, position in self._database.execute("SELECT * FROM openings"):
            opening = Opening(int.from_bytes(order) + offsets[chunk].calls, prompt, setup)
            lead = _Lead(opening, Address(chunk, position))
            first[sender] = min(first.get(sender, lead), lead)
        return sorted(first.values())

    def _linked(self, table: str) -> list[list[int]]:
        rows = self._database.execute(_SHARED_LINKS.format(table=table))
        return connected_components([row[1] for row in group] for _, group in groupby(rows, itemgetter(0)))
