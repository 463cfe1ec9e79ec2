"""Lays out the panes, and turns each action into a new state."""

from collections.abc import Callable
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalGroup
from textual.screen import Screen
from textual.widgets import ContentSwitcher

from ctxdbg.errors import UsageError
from ctxdbg.ingest.threads.selection import select_turns
from ctxdbg.model import Trace, replace
from ctxdbg.output.tui import keys
from ctxdbg.output.tui.panes.blocks import Blocks
from ctxdbg.output.tui.panes.detail import Detail, Diff, Help, SidePane
from ctxdbg.output.tui.panes.facts import Facts
from ctxdbg.output.tui.panes.prompt import Prompt
from ctxdbg.output.tui.panes.status import Footer, Gauge, Header, Notice
from ctxdbg.output.tui.panes.threads import Threads
from ctxdbg.output.tui.panes.timeline import Timeline
from ctxdbg.output.tui.state import Search, State, Tab, View
from ctxdbg.output.tui.themes import DARK, LIGHT
from ctxdbg.output.tui.widgets.pane import Pane
from ctxdbg.output.tui.widgets.reader import Reader
from ctxdbg.support.text.display import plural, safe
from ctxdbg.views.replay import Results

PLAY_SECONDS = 0.5


class ReplayScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = keys.bindings()
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]  # noqa: RUF012 - Textual declares no ClassVar
    VERTICAL_BREAKPOINTS = [(0, "-low"), (32, "-medium"), (44, "-tall")]  # noqa: RUF012

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self._newest = state.results
        self._search_text = ""
        timeline, notice = Timeline(), Notice()
        self._above: list[Header | Gauge | Timeline | Notice] = [Header(), Gauge(), timeline, notice]
        self._overview = VerticalGroup(timeline, notice)
        self._footer, self._prompt, self._blocks = Footer(), Prompt(), Blocks()
        self._detail = Detail(self._blocks)
        self._views: dict[View, list[Pane]] = {
            View.TURN: [self._blocks, self._detail, SidePane(Tab.FINDINGS), SidePane(Tab.REPLY)],
            View.DIFF: [Diff(View.DIFF)],
            View.FACTS: [Facts(View.FACTS)],
            View.THREADS: [Threads(View.THREADS)],
            View.HELP: [Help(View.HELP)],
        }
        (blocks, detail, *side), *others = self._views.values()
        self._turn = Horizontal(blocks, detail, Vertical(*side, id="side"), id=View.TURN)
        self._switcher = ContentSwitcher(
            self._turn, *(pane for (pane,) in others), initial=View.TURN, id="views"
        )

    def compose(self) -> ComposeResult:
        yield from (*self._above[:2], self._overview, self._switcher, self._footer, self._prompt)

    def on_mount(self) -> None:
        self._player = self.set_interval(PLAY_SECONDS, self._play_next, pause=True)
        if self.state.playing:
            self._player.resume()
        self.show(self.state)
        self._focus_view()

    @property
    def settled(self) -> bool:
        """It is laid out, and no pane is still waiting for its text."""
        readers = [pane for pane in self._views[self.state.view] if isinstance(pane, Reader)]
        return bool(self._switcher.size) and not any(reader.waiting for reader in readers)

    def show(self, state: State) -> None:
        old, self.state = self.state, state
        self._switcher.current = state.view
        self._turn.set_class(state.zoomed, "-zoomed")
        self._overview.display = not state.enlarged and state.view not in (View.THREADS, View.HELP)
        for pane in (*self._above, *self._views[state.view], self._footer):
            pane.show(state)
        if (old.view, old.zoomed) != (state.view, state.zoomed):
            self._focus_view()
        if state.playing != old.playing:
            (self._player.reset if state.playing else self._player.pause)()

    def take(self, results: Results) -> None:
        """Move to a newer reading of the trace, once the search has been run on it too."""
        self._newest = results
        self._catch_up()

    def _change(self, **changes: Any) -> None:
        self.show(replace(self.state, **changes))

    def _say(self, message: str) -> None:
        self.app.clear_notifications()
        self.notify(safe(message), markup=False, timeout=3)

    def _focus_view(self) -> None:
        pane = self._detail if self.state.enlarged else self._views[self.state.view][0]
        self.set_focus(pane, scroll_visible=False)

    # Moving through the turns

    def action_step(self, steps: int) -> None:
        self.show(replace(self.state.stepped(steps), playing=False))

    def action_first(self) -> None:
        self.action_step(-len(self.state.thread.turns))

    def action_last(self) -> None:
        self.show(replace(self.state.at(self.state.thread.turns[-1]), playing=self.state.following))

    def action_prompt(self, direction: int) -> None:
        if state := self.state.at_next_prompt(direction):
            self.show(state)
        else:
            self._say(f"This thread has no {'later' if direction > 0 else 'earlier'} message from the user.")

    def action_go(self) -> None:
        turns = self.state.thread.turns
        self._ask("Go to turn", f"{turns[0].number}–{turns[-1].number}, or last", self._go)

    def _go(self, word: str) -> None:
        state = self.state
        try:
            if word:
                self.show(
                    state.at(*select_turns(Trace([state.thread.session]), [word], None, state.thread.name))
                )
        except UsageError as error:
            self._say(error.message)

    def action_play(self) -> None:
        state = self.state
        if not state.playing and not state.following and state.turn is state.thread.turns[-1]:
            state = state.at(state.thread.turns[0])
        self.show(replace(state, playing=not state.playing))

    def _play_next(self) -> None:
        """At the end of a followed trace, playing waits for the next turn."""
        state = self.state.stepped(1)
        if self.state.playing and (state is not self.state or not state.following):
            self.show(replace(state, playing=state.following or state.turn is not state.thread.turns[-1]))

    def action_finding(self, direction: int) -> None:
        if self.state.results.findings:
            self.show(self.state.at_next_finding(direction))
        else:
            self._say("This trace has no findings.")

    def on_timeline_picked(self, message: Timeline.Picked) -> None:
        if message.turn.thread is self.state.thread:
            self.show(replace(self.state.at(message.turn), playing=False))

    def on_facts_chosen(self, message: Facts.Chosen) -> None:
        ledger = self.state.results.ledger(self.state.thread)
        if message.fact in ledger.facts or message.fact in ledger.said:
            self.show(self.state.at_fact(message.fact))

    def on_threads_chosen(self, message: Threads.Chosen) -> None:
        turn = self.state.turn if message.thread is self.state.thread else message.thread.turns[0]
        self.show(self.state.showing(self.state.results.counterpart(turn) or self.state.turn))

    # Searching

    def action_search(self) -> None:
        self._ask("Search", "text in any turn or reply", self._set_search)

    def _set_search(self, text: str) -> None:
        self._search_text = text
        self._catch_up()

    def _catch_up(self) -> None:
        """Bring the state to the newest reading and the newest search text, in one move."""
        results, text = self._newest, self._search_text

        def work() -> None:
            self.call_later(self._caught_up, results, Search(text, results.search(text)))

        if text:
            self.run_worker(work, "search", description="search", thread=True, exclusive=True)
        else:
            self._caught_up(results, None)

    def _caught_up(self, results: Results, search: Search | None) -> None:
        if results is not self._newest or (search.text if search else "") != self._search_text:
            return
        old = self.state
        state = replace(old if results is old.results else old.carried_to(results), search=search)
        if search and not (old.search and old.search.text == search.text):
            state = replace(state, evidence=None, clue="").at_next_hit(1, here_too=True)
        self.show(state)

    def action_hit(self, direction: int) -> None:
        if self.state.search:
            self.show(self.state.at_next_hit(direction))
        else:
            self.action_search()

    def _ask(self, question: str, hint: str, answer: Callable[[str], None]) -> None:
        self._change(playing=False)
        self._footer.display = False
        self._prompt.ask(question, hint, answer)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While the prompt is open, all keys but Esc go to it."""
        return not self._prompt.display or action == "back"

    def on_prompt_closed(self) -> None:
        if not self._prompt.display:
            self._footer.display = True
            self._focus_view()

    # Views

    def action_view(self, name: str) -> None:
        self._change(view=View.TURN if self.state.view == name else View(name))

    def action_tab(self, name: str) -> None:
        self._change(view=View.TURN, tab=Tab(name))

    def action_switch(self, option: str) -> None:
        self._change(**{option: not getattr(self.state, option)})

    def action_mark(self) -> None:
        self._change(marked=None if self.state.marked is self.state.turn else self.state.turn)

    def action_theme(self) -> None:
        self.app.theme = (LIGHT if self.app.current_theme.dark else DARK).name
        self.call_after_refresh(lambda: self.show(self.state))

    def action_back(self) -> None:
        if self._prompt.display:
            self._prompt.close()
        elif self.state.view is not View.TURN:
            self._change(view=View.TURN)
        elif self.state.zoomed or self.state.tab is not Tab.BLOCK:
            self._change(zoomed=False, tab=self.state.tab if self.state.zoomed else Tab.BLOCK)
        else:
            self._change(playing=False)
            self._set_search("")

    # Inside the pane that has the focus

    def action_move(self, rows: int) -> None:
        if isinstance(self.focused, Pane):
            self.focused.move(rows)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.focused.size.height - 1, 1) if self.focused else 0)

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * self.focused.virtual_size.height if self.focused else 0)

    def action_choose(self) -> None:
        if isinstance(self.focused, Pane):
            self.focused.choose()

    def on_blocks_selected(self) -> None:
        self._change(tab=Tab.BLOCK, playing=False)

    def action_copy(self) -> None:
        reader = self._detail if self.focused is self._blocks else self.focused
        if text := reader.text() if isinstance(reader, Reader) else "":
            self.app.copy_to_clipboard(text)
            self._say(f"Sent {plural(len(text), 'character')} to the terminal's clipboard.")
        else:
            self._say("There is nothing to copy here.")
