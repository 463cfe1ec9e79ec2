"""`layout` for a reader who steps from turn to turn: what two snapshots start with is laid out once."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from ctxdbg.analysis.alignment import Op
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.layout import Entry
from ctxdbg.analysis.parts import Placed
from ctxdbg.model import Kind, Partition, Turn

_TOOL_KINDS = (Kind.TOOL_DEFINITION, Kind.TOOL_CALL, Kind.TOOL_RESULT)


class Lister:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._turn: Turn | None = None
        self._plain: list[Entry] = []
        """The last turn's entries, without what depends on the turn: changes and the current input."""

    def entries(self, turn: Turn) -> list[Entry]:
        """Return the turn's entries, and among them, at their old places, those that it dropped."""
        self._move_to(turn)
        entries = [*self._plain]
        self._mark_input(entries)
        if turn.previous is None:  # nothing is news on a first turn
            return entries
        changes = self._analysis.step(turn).changes
        for change in changes:
            if change.new:
                at = bisect_left(entries, change.new[:2], key=_place)
                entries[at] = entries[at]._replace(change=change.op)
        gone = (change.old for change in changes if change.old and change.op is Op.DROPPED)
        dropped = [entry._replace(change=Op.DROPPED) for entry in self._listed(gone, turn, [])]
        return sorted(dropped + entries, key=_place) if dropped else entries

    def _move_to(self, turn: Turn) -> None:
        analysis, last, snapshot = self._analysis, self._turn, turn.snapshot
        if last and last.snapshot[:2] == snapshot[:2] and analysis.meter(last) is analysis.meter(turn):
            shared = snapshot.history.shared_length(last.snapshot.history)
            del self._plain[bisect_left(self._plain, (shared, 0), key=_place) :]
            places = analysis.splitter.place_messages(snapshot.history.since(shared), shared)
        else:
            self._plain, places = [], analysis.splitter.place_all(snapshot)
        self._plain += list(self._listed(places, turn, self._plain))
        self._turn = turn

    def _listed(self, places: Iterable[Placed], turn: Turn, earlier: list[Entry]) -> Iterator[Entry]:
        callers: dict[str, str] = {}
        unread = (entry.part.block for entry in reversed(earlier))
        for placed in places:
            part, block = placed.part, placed.part.block
            if block.kind is Kind.TOOL_CALL:
                callers[block.call_id] = block.name
            while (
                block.kind is Kind.TOOL_RESULT
                and block.call_id not in callers
                and (old := next(unread, None))
            ):
                if old.kind is Kind.TOOL_CALL:
                    callers.setdefault(old.call_id, old.name)
            tool = block.name or callers.get(block.call_id, "") if block.kind in _TOOL_KINDS else ""
            yield Entry(placed, part.partition, self._analysis.tokens(part, turn), tool, None)

    @staticmethod
    def _mark_input(entries: list[Entry]) -> None:
        users = (Partition.USER, Partition.CURRENT_INPUT)
        newest = next(
            (e.placed.message for e in reversed(entries) if e.partition in users and e.part.typed), None
        )
        if newest is not None:
            for at in range(*(bisect_left(entries, (edge, 0), key=_place) for edge in (newest, newest + 1))):
                if entries[at].partition is Partition.USER:
                    entries[at] = entries[at]._replace(partition=Partition.CURRENT_INPUT)


def _place(entry: Entry) -> tuple[int, int]:
    return entry.placed[:2]
