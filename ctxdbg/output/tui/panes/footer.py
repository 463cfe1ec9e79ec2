"""The keys that matter in this view, as many as fit."""

from rich.text import Text

from ctxdbg.output.terminal.page import styled
from ctxdbg.output.tui.keys import Key, all_keys
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.canvas import Canvas, clickable


class Footer(Canvas):
    def show(self, state: State) -> None:
        if not self.state or self.state.view is not state.view:
            super().show(state)

    def draw(self, state: State) -> list[Text]:
        keys = [key for key in all_keys() if state.view in key.views]
        while keys and _hints(keys).cell_len > self.size.width:
            keys.remove(min(reversed(keys), key=lambda key: key.urgency))
        return [_hints(keys)]


def _hints(keys: list[Key]) -> Text:
    return styled("  ").join(
        clickable([*key.actions.values()][-1], (key.label, "bold blue"), f" {key.hint}") for key in keys
    )
