"""One line on the turn: its number, its size, and how full the window is."""

from rich.text import Text

from ctxdbg.output.terminal.page import cell, styled
from ctxdbg.output.terminal.palette import bar
from ctxdbg.output.terminal.wording import percent, signed
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.canvas import Canvas, clickable, ends
from ctxdbg.support.text.display import amount, excerpt

_ROOM_FOR_THE_MODEL = 110


class Gauge(Canvas):
    def draw(self, state: State) -> list[Text]:
        turn, width = state.now, self.size.width
        size, window, change = turn.size, turn.window, turn.growth
        left = styled(
            clickable("go", (f"turn {turn.number}", "bold"), (f"/{state.thread.turns[-1].number}", "dim")),
            "  ",
            (amount(size.total, size.exact), "bold"),
            " tokens",
            (f" {'' if turn.exact_growth else '~'}{signed(change)}" if change else "", "dim"),
            "  ",
            (", ".join(turn.events), "bold yellow"),
        )
        right = styled(("window unknown (--window)", "dim"))
        if window:
            cells = width // 7
            track = styled(bar(size.partitions, window.size, cells), ("┈" * cells, "dim"))
            track.truncate(cells)
            share = cell(percent(size.total, window.size, exact=size.exact), 5, right=True)
            right = clickable("switch('rescaled')", track, share, (f" of {window.size:,}", "dim"))
        model = excerpt(turn.model, 40) if width >= _ROOM_FOR_THE_MODEL else ""
        return [ends(left, styled((f"{model}  ", "dim"), right), width)]
