"""Sessions and their threads, with sub-agents under their parent."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rich.text import Text
from textual.message import Message

from ctxdbg.model import Identity, Session, Thread
from ctxdbg.output.terminal.page import cell, styled
from ctxdbg.output.terminal.palette import bar
from ctxdbg.output.tui.panes.status import severity_counts
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.pane import Rows
from ctxdbg.support.text.display import amount, excerpt, plural

_DEEPEST_DRAWN = 24
_WIDTH_TO_SHOW_MODEL = 100


class Branch(NamedTuple):
    thread: Thread
    lines: str | None
    """The tree lines to draw in front of it. None if the row is the heading of a session."""


class Threads(Rows[Branch]):
    @dataclass
    class Chosen(Message):
        thread: Thread

    def show(self, state: State) -> None:
        old, self._state = self._state, state
        sessions = state.results.trace.sessions
        rows = [branch for session in sessions for branch in _tree(session)]
        cursor = self.cursor
        if not old or old.results is state.results:
            cursor = next(at for at, row in enumerate(rows) if row.thread is state.thread and row.lines)
        self.fill(rows, cursor)
        counts = f"{plural(len(sessions), 'session')} · {plural(len(rows) - len(sessions), 'thread')}"
        self.label(("Sessions and threads", "bold"), f"{counts} · sizes are peak tokens")

    def choose(self) -> None:
        if self.selected:
            self.post_message(self.Chosen(self.selected.thread))

    def draw(self, row: Branch, width: int) -> Text:
        state, thread = self.state, row.thread
        if row.lines is None:
            inferred = thread.session.identity is Identity.INFERRED
            remark = "  no ids in the log" if inferred else ""
            return styled((excerpt(thread.session.id, width), "bold"), (remark, "dim"))
        top = state.results.peak(thread)
        size = top.size
        has_match = state.search and any(turn in state.search.hits for turn in thread.turns)
        name = (excerpt(thread.name), "bold blue" if thread is state.thread else "")
        title = styled((row.lines, "dim"), name, (" ●" if has_match else "", "yellow"))
        return styled(
            cell(title, min(max(width // 3, 12), 44)),
            cell(plural(len(thread.turns), "turn"), 12, right=True),
            cell(amount(size.total, size.exact), 10, right=True),
            " ",
            bar(size.partitions, size.total, width // 10),
            " ",
            cell(severity_counts(state.results.findings_on(thread)), 12),
            (excerpt(top.model) if width >= _WIDTH_TO_SHOW_MODEL else "", "dim"),
        )


def _tree(session: Session) -> Iterator[Branch]:
    children: defaultdict[Thread | None, list[Thread]] = defaultdict(list)
    for thread in session.threads:
        children[thread.parent].append(thread)
    yield Branch(session.main, None)
    waiting = [(thread, "") for thread in reversed(children[None])]
    while waiting:
        thread, stem = waiting.pop()
        last = thread is children[thread.parent][-1]
        yield Branch(thread, stem + ("└─ " if last else "├─ "))
        stem = (stem + ("   " if last else "│  "))[:_DEEPEST_DRAWN]
        waiting += ((child, stem) for child in reversed(children[thread]))
