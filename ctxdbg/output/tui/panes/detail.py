"""The panes that show a text: the selected block and its tabs, the diff, and the help."""

from rich.text import Text

from ctxdbg.ingest.records import STDIN
from ctxdbg.model import Entry, Partition, Severity, Turn
from ctxdbg.output.terminal.diff import print_diff
from ctxdbg.output.terminal.page import cell, styled
from ctxdbg.output.terminal.palette import SEVERITY_SIGNS, SEVERITY_STYLES, legend
from ctxdbg.output.terminal.wording import origin, turn_title
from ctxdbg.output.tui.chart import EVENT_SIGNS
from ctxdbg.output.tui.keys import KEYS
from ctxdbg.output.tui.outline import Row
from ctxdbg.output.tui.panes.blocks import Blocks
from ctxdbg.output.tui.readings import (
    block_reading,
    findings_reading,
    group_reading,
    raw_reading,
    reply_reading,
)
from ctxdbg.output.tui.state import State, Tab
from ctxdbg.output.tui.widgets.canvas import clickable
from ctxdbg.output.tui.widgets.document import Run
from ctxdbg.output.tui.widgets.reader import PaneText, Reader, Sheet

_TAB_TEXTS = {Tab.REPLY: reply_reading, Tab.FINDINGS: findings_reading, Tab.RAW: raw_reading}


class Detail(Reader):
    def __init__(self, blocks: Blocks) -> None:
        super().__init__()
        self._blocks = blocks

    def show(self, state: State) -> None:
        row = self._blocks.selected if state.tab is Tab.BLOCK else None
        if self.inputs_changed(state.turn, state.tab, row, *_options(state)):
            self.label(_tabs(state), ("as sent · " if state.verbatim else "") + _place(state))
            self.read(_reading(state, row))

    def choose(self) -> None:
        self.call_later(self.screen.run_action, "switch('zoomed')")


class SidePane(Reader):
    """Shows one of the tabs all the time, on a wide screen."""

    def __init__(self, tab: Tab) -> None:
        super().__init__()
        self._tab = tab

    def show(self, state: State) -> None:
        uneventful = self._tab is Tab.FINDINGS and not state.results.findings_on(state.turn)
        if self.inputs_changed(state.thread if uneventful else state.turn, *_options(state)):
            self.label((self._tab.title(), "bold"))
            self.read(_TAB_TEXTS[self._tab](state))


def _options(state: State) -> tuple[object, ...]:
    return state.results, state.verbatim, state.search, state.finding, state.clue


def _reading(state: State, row: Row | None) -> PaneText:
    if state.tab is not Tab.BLOCK:
        return _TAB_TEXTS[state.tab](state)
    if row is None:
        return PaneText(None, lambda _: ())
    return block_reading(state, row) if isinstance(row, Entry) else group_reading(state, row)


def _place(state: State) -> str:
    call = state.turn.call
    return f"stdin:{call.line}" if call.path == STDIN else origin(state.turn.ref)


def _tabs(state: State) -> Text:
    styles = {tab: "bold underline" if tab is state.tab else "dim" for tab in Tab}
    tabs = (
        clickable(f"tab('{tab}')", (f"{n} ", "dim"), (tab.title(), styles[tab]))
        for n, tab in enumerate(Tab, 1)
    )
    return styled(" ").join(tabs)


class Diff(Reader):
    def show(self, state: State) -> None:
        before, after = _pair(state)

        def write(width: int) -> list[Run]:
            if before is None:
                return [
                    (f"Turn {after.number} has no previous turn. Press m to mark one to compare with.", "dim")
                ]
            sheet = Sheet(width)
            print_diff(sheet, state.results.diff(before, after), full=state.whole_diff)
            return sheet.runs

        marked = state.marked if state.marked is not state.turn else None
        other = (
            f"the marked {turn_title(marked.ref, state.results.summary)}" if marked else "the previous turn"
        )
        self.label((f"Diff with {other}", "bold"), f"Enter: show {'less' if state.whole_diff else 'all'}")
        subject = (before and before.number, after.number, state.whole_diff)
        self.read(PaneText(subject, write, True, state.search.hits.pattern if state.search else None))

    def choose(self) -> None:
        self.call_later(self.screen.run_action, "switch('whole_diff')")


def _pair(state: State) -> tuple[Turn | None, Turn]:
    """Return the earlier turn and the later."""
    marked, turn = state.marked, state.turn
    if marked is None or marked is turn:
        return turn.previous, turn
    return (marked, turn) if marked.order < turn.order else (turn, marked)


class Help(Reader):
    def show(self, state: State) -> None:
        self.label(("Keys", "bold"), "↑ ↓ scroll")
        self.read(PaneText("help", _help_text))


def _help_text(width: int) -> list[Run]:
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
