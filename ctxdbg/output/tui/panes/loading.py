"""What is shown until the trace has been read."""

from rich.text import Text
from textual.widget import Widget

from ctxdbg.output.terminal.page import styled
from ctxdbg.output.tui.feed import Progressed
from ctxdbg.support.text.display import excerpt

_BAR = 40


class Loading(Widget):
    def __init__(self, what: str) -> None:
        super().__init__()
        self._what = excerpt(what, 200)
        self._progress = Progressed("Reading")

    def advance(self, progress: Progressed) -> None:
        self._progress = progress
        self.refresh()

    def render(self) -> Text:
        stage, done, total = self._progress.stage, self._progress.done, self._progress.total
        lines = [styled(("ctxdbg", "bold blue"), "  ", self._what), styled(), styled(f"{stage}…")]
        if done:
            lines[-1].append(f" {done / 1e6:,.0f}{f' of {total / 1e6:,.0f}' if done <= total else ''} MB")
        filled = _BAR * min(done, total) // total if total else 0
        lines.append(styled(("━" * filled, "blue"), ("━" * (_BAR - filled) if total else "", "dim")))
        return styled("\n").join([*lines, styled(), styled(("q quits", "dim"))])
