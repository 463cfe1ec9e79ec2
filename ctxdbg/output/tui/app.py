"""The application. It shows progress until the trace has been read, and then the replay screen."""

import gc
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from ctxdbg.errors import CtxdbgError
from ctxdbg.ingest.records import STDIN
from ctxdbg.ingest.threads.selection import select_threads, select_turns
from ctxdbg.model import Trace, Turn
from ctxdbg.output.terminal.page import styled
from ctxdbg.output.terminal.wording import short_path
from ctxdbg.output.tui.feed import Failed, Feed, Loaded, Noticed, Progressed, ReplayOptions
from ctxdbg.output.tui.screen import ReplayScreen
from ctxdbg.output.tui.state import State, newest_turn
from ctxdbg.output.tui.themes import DARK, LIGHT, ansi_colours, opening_theme
from ctxdbg.support.text.display import excerpt, safe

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


class ReplayApp(App[CtxdbgError]):
    """`run` returns the error if the trace could not be shown."""

    CSS_PATH = Path(__file__).with_name("replay.tcss")
    TITLE = "ctxdbg replay"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,ctrl+c", "quit")]

    def __init__(self, options: ReplayOptions) -> None:
        super().__init__()
        self.replay: ReplayScreen | None = None
        self._options = options
        self._feed = Feed(options, self.post_message)
        names = ["stdin" if path == STDIN else short_path(path) for path in options.paths]
        self._loading = Loading(", ".join(names) or "the coding agent's session in this folder")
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
            return
        try:
            turn = _opening_turn(message.results.trace, self._options)
        except CtxdbgError as error:
            self.exit(error)
            return
        gc.freeze()  # Otherwise a full collection would walk the whole trace in the middle of a step.
        following = self._options.follow
        is_live = following and not self._options.turn
        self.replay = ReplayScreen(State(message.results, turn, playing=is_live, following=following))
        await self.push_screen(self.replay)

    def on_noticed(self, message: Noticed) -> None:
        self.notify(safe(message.text), severity="warning", markup=False)

    def on_failed(self, message: Failed) -> None:
        if not isinstance(message.error, CtxdbgError):
            raise message.error
        self.exit(message.error)


def _opening_turn(trace: Trace, options: ReplayOptions) -> Turn:
    if options.turn:
        return select_turns(trace, [options.turn], options.session, options.thread)[0]
    threads = select_threads(trace, options.session, options.thread)
    if options.thread:
        return threads[0].turns[-1 if options.follow else 0]
    if options.follow:
        return newest_turn(thread.turns[-1] for thread in threads)
    return threads[0].session.main.turns[0]
