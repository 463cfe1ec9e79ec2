"""What changed since the turn before, or between this turn and the marked one."""

from ctxdbg.analysis.compare import compare
from ctxdbg.facts import ledger
from ctxdbg.model import Turn
from ctxdbg.report.diff import print_comparison, print_prefix
from ctxdbg.report.diff_facts import print_fact_changes
from ctxdbg.report.wording import turn_title
from ctxdbg.tui.state import State
from ctxdbg.tui.widgets.document import Run
from ctxdbg.tui.widgets.reader import PaneText, Reader
from ctxdbg.tui.widgets.sheet import Sheet


class Diff(Reader):
    def show(self, state: State) -> None:
        before, after = _pair(state)

        def write(width: int) -> list[Run]:
            if before is None:
                return [
                    (f"Turn {after.number} continues no earlier turn. Step on, or mark one with m.", "dim")
                ]
            sheet, comparison = Sheet(width), compare(state.analysis, before, after)
            print_comparison(sheet, state.analysis, before, comparison, full=state.whole_diff)
            if before.thread is after.thread:
                facts = ledger(state.analysis, after.thread).changes(before, after)
                print_fact_changes(sheet, facts, after, full=state.whole_diff)
            print_prefix(sheet, comparison)
            return sheet.runs

        marked = state.marked if state.marked is not state.turn else None
        other = f"the marked {turn_title(marked, state.results.trace)}" if marked else "the turn before"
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
