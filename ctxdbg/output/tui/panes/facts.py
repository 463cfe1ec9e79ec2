"""Lists what the user said, and which part of the context held it on each turn."""

from collections import Counter
from dataclasses import dataclass

from rich.text import Text
from textual.message import Message

from ctxdbg.model.facts import Home, Status
from ctxdbg.output.terminal.facts import HOME_NAMES, HOME_SIGNS, outcome
from ctxdbg.output.terminal.page import Piece, cell, styled
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.pane import Rows
from ctxdbg.support.text.display import excerpt
from ctxdbg.views.facts import FactView

_WORST_FIRST = (Status.LOST, Status.STALE, Status.UNKNOWN, Status.KEPT, Status.SUPERSEDED)


class Facts(Rows[FactView]):
    EMPTY = "No facts were found in this thread. To track any text, use --pin TEXT."

    @dataclass
    class Chosen(Message):
        fact: FactView

    def show(self, state: State) -> None:
        old, self._state = self._state, state
        ledger = state.results.ledger(state.thread)
        gone = (sentence for loss in ledger.losses for sentence in loss.sentences)
        facts = sorted(
            dict.fromkeys([*ledger.facts, *gone]),
            key=lambda fact: (fact.severity.rank, _WORST_FIRST.index(fact.status), -fact.weight),
        )
        chosen = _identity(self.selected) if self.selected and old else None
        self.fill(facts, next((at for at, fact in enumerate(facts) if _identity(fact) == chosen), 0))
        counts = Counter(fact.status for fact in facts)
        tally = ", ".join(f"{counts[status]:,} {status}" for status in _WORST_FIRST if counts[status])
        homes = {move.home for fact in facts for move in fact.moves}
        legend = styled("  ").join(styled(HOME_SIGNS[h], f" {HOME_NAMES[h]}") for h in Home if h in homes)
        self.label(styled(("Facts", "bold"), f"  {tally}" if tally else ""), legend)

    def choose(self) -> None:
        if self.selected:
            self.post_message(self.Chosen(self.selected))

    def draw(self, row: FactView, width: int) -> Text:
        clause = "" if row.wording == row.value else f"  {excerpt(row.wording, width)}"
        wording = styled((excerpt(row.value, width), "bold" if row.binding else ""), (clause, "dim"))
        return styled(
            cell(wording, min(width * 2 // 5 - 2, 60)),
            cell((f"turn {row.stated.number}", "dim"), 9, right=True),
            " ",
            self._life(row, width // 5),
            " ",
            outcome(row),
            (_reason(row), "dim"),
        )

    def _life(self, fact: FactView, width: int) -> Text:
        """Draw where the fact was from the first turn to the last, and highlight the current turn."""
        state = self.state
        turns, here = state.results.ledger(state.thread).turns, state.results.index(state.turn)
        cells = min(width, len(turns))
        now = -(-(here + 1) * cells // len(turns)) - 1
        pieces: list[Piece] = []
        for at in range(cells):
            home = fact.home(turns[here if at == now else (at + 1) * len(turns) // cells - 1].place)
            sign, style = HOME_SIGNS[home] if home else (" ", "dim")
            pieces.append((sign, f"{style} reverse" if at == now else style))
        return styled(*pieces)


def _identity(fact: FactView) -> tuple[str, str]:
    """This stays the same when a followed trace grows."""
    return fact.value, fact.text


def _reason(fact: FactView) -> str:
    if fact.cause:
        return f": {fact.cause.phrase}"
    if fact.replaced_by:
        return f" by {excerpt(fact.replaced_by, 30)}"
    return f" in the {HOME_NAMES[fact.last.home]}" if fact.status is Status.KEPT else ""
