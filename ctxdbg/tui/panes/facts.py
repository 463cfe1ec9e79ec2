"""The fact ledger: what the user asked to be remembered, and where it lived on each turn."""

from collections import Counter
from dataclasses import dataclass

from rich.text import Text
from textual.message import Message

from ctxdbg.analysis.facts import Fact, Home, Status, ledger
from ctxdbg.model import Partition
from ctxdbg.report.page import Piece, cell, styled
from ctxdbg.report.palette import PARTITION_COLOURS
from ctxdbg.text import excerpt
from ctxdbg.tui.state import State
from ctxdbg.tui.widgets.rows import Rows

_STATUSES = {
    Status.LOST: ("✗", "bold red"),
    Status.STALE: ("!", "bold yellow"),
    Status.UNKNOWN: ("?", "cyan"),
    Status.KEPT: ("✓", "green"),
    Status.SUPERSEDED: ("→", "dim"),
}
_HOMES = {
    Home.KEY_FACTS: ("━", PARTITION_COLOURS[Partition.KEY_FACTS]),
    Home.HISTORY: ("━", PARTITION_COLOURS[Partition.USER]),
    Home.SUMMARY: ("━", PARTITION_COLOURS[Partition.SUMMARY]),
    Home.SYSTEM: ("━", PARTITION_COLOURS[Partition.SYSTEM]),
    Home.ECHO: ("─", PARTITION_COLOURS[Partition.ASSISTANT]),
    Home.TOOL: ("─", PARTITION_COLOURS[Partition.TOOL_RESULTS]),
    Home.GONE: ("·", "red"),
    Home.STALE: ("!", "yellow"),
    Home.UNKNOWN: ("?", "dim"),
    Home.SUPERSEDED: (" ", ""),
}


class Facts(Rows[Fact]):
    EMPTY = "No facts were found in this thread. --pin TEXT follows any text."

    @dataclass
    class Chosen(Message):
        fact: Fact

    _state: State | None = None

    def show(self, state: State) -> None:
        old, self._state = self._state, state
        order = list(_STATUSES)
        facts = ledger(state.analysis, state.thread).facts
        facts = sorted(facts, key=lambda fact: (not fact.binding, order.index(fact.status)))
        chosen = self.selected.statement if self.selected and old else None
        self.fill(facts, next((at for at, fact in enumerate(facts) if fact.statement == chosen), 0))
        counts = Counter(fact.status for fact in facts)
        tally = ", ".join(f"{counts[status]:,} {status}" for status in order if counts[status])
        homes = {mark.home for fact in facts for mark in fact.marks} - {Home.SUPERSEDED}
        legend = styled("  ").join(styled(_HOMES[home], f" {home}") for home in Home if home in homes)
        self.label(styled(("Facts", "bold"), f"  {tally}" if tally else ""), legend)

    def clicked(self, *, again: bool) -> None:
        self.choose()

    def choose(self) -> None:
        if self.selected:
            self.post_message(self.Chosen(self.selected))

    def draw(self, row: Fact, width: int) -> Text:
        sign, style = _STATUSES[row.status]
        wording = (excerpt(row.wording, width), "" if row.binding else "dim")
        return styled(
            (f"{sign} ", style),
            cell(wording, min(width * 2 // 5 - 4, 60)),
            cell((f"turn {row.stated.number}", "dim"), 9, right=True),
            " ",
            self._life(row, width // 5),
            " ",
            (_fate(row), style.removeprefix("bold ")),
        )

    def _life(self, fact: Fact, width: int) -> Text:
        """Where the fact lived from the first turn to the last, with the present turn set off."""
        assert self._state is not None
        state = self._state
        book, turns = ledger(state.analysis, state.thread), state.thread.turns
        cells = min(width, len(turns))
        now = -(-(state.results.index(state.turn) + 1) * cells // len(turns)) - 1
        pieces: list[Piece] = []
        for at in range(cells):
            home = book.home(fact, state.turn if at == now else turns[(at + 1) * len(turns) // cells - 1])
            glyph, style = _HOMES[home] if home else (" ", "")
            pieces.append(({"━": "●", "─": "●", "·": "○"}.get(glyph, glyph) if at == now else glyph, style))
        return styled(*pieces)


def _fate(fact: Fact) -> str:
    if fact.loss:
        return f"{fact.status} at {fact.loss.turn.number}" + (f": {fact.cause}" if fact.cause else "")
    if fact.replaced_by:
        return f"replaced at {fact.replaced_by.stated.number} by {excerpt(fact.replaced_by.value, 30)}"
    return f"kept in {fact.last.home}" if fact.status is Status.KEPT else fact.status
