"""The application: it waits for the trace, and hands each reading of it to the replay screen."""

import gc
from pathlib import Path
from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType

from ctxdbg.errors import CtxdbgError
from ctxdbg.ingest.records import STDIN
from ctxdbg.ingest.threads.selection import select_threads, select_turns
from ctxdbg.model import Trace, Turn
from ctxdbg.output.terminal.wording import short_path
from ctxdbg.output.tui.feed import Failed, Feed, Loaded, Progressed, ReplayOptions, Stalled
from ctxdbg.output.tui.panes.loading import Loading
from ctxdbg.output.tui.screen import ReplayScreen
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.themes import DARK, LIGHT, ansi_colours, opening_theme
from ctxdbg.support.text.display import safe


class ReplayApp(App[CtxdbgError]):
    """Ends with the error that kept it from showing the trace, if there was one."""

    CSS_PATH = Path(__file__).with_name("replay.tcss")
    TITLE = "ctxdbg replay"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,ctrl+c", "quit")]

    def __init__(self, order: ReplayOptions) -> None:
        super().__init__()
        self.replay: ReplayScreen | None = None
        self._order = order
        self._feed = Feed(order, self.post_message)
        self._loading = Loading(
            ", ".join("stdin" if path == STDIN else short_path(path) for path in order.paths)
        )
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.ansi_theme_dark, self.ansi_theme_light = ansi_colours(DARK), ansi_colours(LIGHT)
        self.theme = opening_theme().name

    def compose(self) -> ComposeResult:
        yield self._loading

    def on_mount(self) -> None:
        # Reading and drawing make many containers and few cycles. Looking for those slows every step.
        gc.set_threshold(50_000)
        self._feed.start()

    def on_unmount(self) -> None:
        self._feed.stop()

    def on_progressed(self, message: Progressed) -> None:
        self._loading.advance(message)

    async def on_loaded(self, message: Loaded) -> None:
        if self.replay:
            self.replay.take(message.results)
            for path in message.replaced:
                self._warn(f"{short_path(path)} was truncated or replaced. This is what it holds now.")
            return
        try:
            turn = _opening_turn(message.results.trace, self._order)
        except CtxdbgError as error:
            self.exit(error)
            return
        gc.freeze()  # or a full collection would walk the whole trace, in the middle of a step
        self.replay = ReplayScreen(State(message.results, turn, following=self._order.follow))
        await self.push_screen(self.replay)

    def on_stalled(self, message: Stalled) -> None:
        self._warn(f"{message.reason}. Still following.")

    def on_failed(self, message: Failed) -> None:
        if not isinstance(message.error, CtxdbgError):
            raise message.error
        self.exit(message.error)

    def _warn(self, message: str) -> None:
        self.notify(safe(message), severity="warning", markup=False)


def _opening_turn(trace: Trace, order: ReplayOptions) -> Turn:
    if order.turn:
        return select_turns(trace, [order.turn], order.session, order.thread)[0]
    thread = select_threads(trace, order.session, order.thread)[0]
    return (thread if order.thread else thread.session.main).turns[0]
