"""The keys, and the signs on the screen."""

from ctxdbg.model import Partition, Severity
from ctxdbg.output.terminal.page import cell, styled
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES, legend
from ctxdbg.output.tui.chart import EVENT_SIGNS
from ctxdbg.output.tui.keys import KEYS
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.document import Run
from ctxdbg.output.tui.widgets.reader import PaneText, Reader
from ctxdbg.output.tui.widgets.sheet import Sheet


class Help(Reader):
    def show(self, state: State) -> None:
        self.label(("Keys", "bold"), "↑ ↓ scroll")
        self.read(PaneText("help", _write))


def _write(width: int) -> list[Run]:
    sheet = Sheet(width)
    for title, keys in KEYS.items():
        for key in keys:
            group = cell((title if key is keys[0] else "", "bold"), 11)
            sheet.paragraph(key.help, lead=styled(group, cell((key.label, "bold blue"), 11)))
    notes = {
        "Mouse": styled("Click a bar, a row, a tab or a key in the footer. The wheel steps and scrolls."),
        "Findings": styled(*(styled((SEVERITY_SIGNS[s], SEVERITY_STYLES[s]), f" {s}  ") for s in Severity)),
        "Events": styled(*(styled(sign, f" {event}  ") for event, sign in EVENT_SIGNS.items())),
        "Colours": legend(Partition),
    }
    sheet.line()
    for title, note in notes.items():
        sheet.paragraph(note, lead=cell((title, "bold"), 11))
    return sheet.runs
