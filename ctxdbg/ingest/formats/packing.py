"""Serialises calls, so that they can be sent to another process."""

import io
import pickle
from collections.abc import Iterable
from functools import partial
from typing import Any

from ctxdbg.model import EMPTY_HISTORY, Block, History, Message, Snapshot, Store


def pack(value: object) -> bytes:
    """Pickle a value that contains calls. Each history is stored as what it adds to an earlier one."""
    sent: set[History] = set()

    def history(whole: History) -> tuple[Any, ...]:
        start = next((prefix for prefix in whole.prefixes() if prefix in sent), None)
        sent.add(whole)
        return _history, (start, whole.since(len(start or ())))

    packed = io.BytesIO()
    pickler = pickle.Pickler(packed, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {History: history, Snapshot: lambda snapshot: (_snapshot, tuple(snapshot))}
    pickler.dump(value)
    return packed.getvalue()


def unpack(packed: bytes, store: Store) -> Any:
    """Unpickle a value from `pack`, and put its snapshots into this store."""
    return _Unpickler(packed, store).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, store: Store) -> None:
        super().__init__(io.BytesIO(packed))
        self._store = store

    def find_class(self, module: str, name: str) -> Any:
        function = super().find_class(module, name)
        return partial(function, self._store) if module == __name__ else function


def _history(store: Store, start: History | None, added: Iterable[Message]) -> History:
    return store.extend(start or EMPTY_HISTORY, added)


def _snapshot(store: Store, tools: Iterable[Block], instructions: Iterable[Block], past: History) -> Snapshot:
    return Snapshot(store.blocks(tools), store.blocks(instructions), past)
