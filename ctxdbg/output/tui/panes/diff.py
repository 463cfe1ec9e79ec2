"""What changed since the turn before, or between this turn and the marked one."""

from ctxdbg.model import Turn
from ctxdbg.output.terminal.diff import print_diff
from ctxdbg.output.terminal.wording import turn_title
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.document import Run
from ctxdbg.output.tui.widgets.reader import PaneText, Reader
from ctxdbg.output.tui.widgets.sheet import Sheet


class Diff(Reader):
    def show(self, state: State) -> None:
        before, after = _pair(state)

        def write(width: int) -> list[Run]:
            if before is None:
                return [
                    (f"Turn {after.number} continues no earlier turn. Step on, or mark one with m.", "dim")
                ]
            sheet = Sheet(width)
            print_diff(sheet, state.results.diff(before, after), full=state.whole_diff)
            return sheet.runs

        marked = state.marked if state.marked is not state.turn else None
        other = f"the marked {turn_title(marked.ref, state.results.summary)}" if marked else "the turn before"
        self.label(
            (f"Diff with {other}", "bold"), "Enter: in brief" if state.whole_diff else "Enter: in full"
        )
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
