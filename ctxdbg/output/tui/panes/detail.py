"""The selected block in full, with tabs for the reply, the findings and the raw record."""

from rich.text import Text

from ctxdbg.ingest.records import STDIN
from ctxdbg.model import Entry
from ctxdbg.output.terminal.page import styled
from ctxdbg.output.terminal.wording import origin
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
from ctxdbg.output.tui.widgets.reader import PaneText, Reader

_OF_THE_TURN = {Tab.REPLY: reply_reading, Tab.FINDINGS: findings_reading, Tab.RAW: raw_reading}


class Detail(Reader):
    def __init__(self, blocks: Blocks) -> None:
        super().__init__()
        self._blocks = blocks
        self._drawn_from: tuple[object, ...] = ()

    def show(self, state: State) -> None:
        row = self._blocks.selected if state.tab is Tab.BLOCK else None
        drawn_from = (state.turn, state.tab, row, *_options(state))
        if drawn_from != self._drawn_from:
            self._drawn_from = drawn_from
            self.label(_tabs(state), ("as sent · " if state.verbatim else "") + _place(state))
            self.read(_reading(state, row))

    def choose(self) -> None:
        self.call_later(self.screen.run_action, "switch('zoomed')")


class SidePane(Reader):
    """One of the tabs, always in sight where the screen is wide."""

    def __init__(self, tab: Tab) -> None:
        super().__init__()
        self._tab = tab
        self._drawn_from: tuple[object, ...] = ()

    def show(self, state: State) -> None:
        uneventful = self._tab is Tab.FINDINGS and not state.results.findings_on(state.turn)
        drawn_from = (state.thread if uneventful else state.turn, *_options(state))
        if drawn_from != self._drawn_from:
            self._drawn_from = drawn_from
            self.label((self._tab.title(), "bold"))
            self.read(_OF_THE_TURN[self._tab](state))


def _options(state: State) -> tuple[object, ...]:
    return state.results, state.verbatim, state.search, state.finding, state.clue


def _reading(state: State, row: Row | None) -> PaneText:
    if state.tab is not Tab.BLOCK:
        return _OF_THE_TURN[state.tab](state)
    if row is None:
        return PaneText(None, lambda _: ())
    return block_reading(state, row) if isinstance(row, Entry) else group_reading(state, row)


def _place(state: State) -> str:
    call = state.turn.call
    return f"stdin:{call.line}" if call.path == STDIN else origin(state.turn.ref)


def _tabs(state: State) -> Text:
    tabs = (
        clickable(
            f"tab('{tab}')",
            (f"{number} ", "dim"),
            (tab.title(), "bold underline" if tab is state.tab else "dim"),
        )
        for number, tab in enumerate(Tab, 1)
    )
    return styled(" ").join(tabs)
