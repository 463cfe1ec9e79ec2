"""`advise`: as many items as fit on one screen, best first."""

from bisect import bisect_left
from collections.abc import Sequence
from io import StringIO
from math import ceil
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console

from ctxdbg.model import Client
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.stats import command_in_session, when
from ctxdbg.output.terminal.wording import command_line, dollars, short_amount
from ctxdbg.support.text.display import plural, quote
from ctxdbg.support.text.similarity import common_start
from ctxdbg.views.advice import AdviceExample, AdviceItem, AdviceView

_SCREEN_LINES = 24
_INDENT = "   "
_SHORTEST_ID = 8
_EXAMPLE_MARGIN = len(f"{_INDENT}example: “”")
_MOST_SOLVED = 2
_AGENT_FLAGS = {Client.CLAUDE_CODE: "--claude", Client.CODEX: "--codex"}


class Reopening(NamedTuple):
    """How a command finds a session without being told its files, so that it fits on a line."""

    session_ids: Sequence[str]
    by_agent: bool
    """True for `--claude` or `--codex`, and False for the trace that was last opened."""


def print_advice(page: Page, view: AdviceView, reopening: Reopening | None, *, unfold: bool) -> None:
    recurring = [item for item in view.items if not item.clean_sessions]
    solved = [item for item in view.items if item.clean_sessions]
    newest = f" (the newest of {view.sessions + view.left_out:,})" if view.left_out else ""
    count = plural(len(recurring), "repeated problem") if recurring else "No repeated problems"
    page.paragraph((f"{count} in {plural(view.sessions, 'session')}{newest}", "bold"))
    if not view.items:
        page.paragraph(("A request or a failure is listed when it appears in three sessions.", "dim"))
    listed_solved = solved if unfold else solved[:_MOST_SOLVED]
    room = _SCREEN_LINES - page.lines - len(listed_solved) - 1
    shown = 0
    for item in recurring:
        height = _height(page, item, reopening)
        if height > room and shown and not unfold:
            break
        shown, room = shown + 1, room - height
        _print_item(page, shown, item, reopening)
    for number, item in enumerate(recurring[shown : shown + max(room, 0)], shown + 1):
        facts = [plural(item.sessions, "session"), *([dollars(item.cost)] if item.cost else [])]
        page.row(f"{number:<2} ", (f"{', '.join(facts)}: ", "dim"), item.text)
    for item in listed_solved:
        page.row(("✓  solved", "green"), f" for {item.clean_sessions:,} sessions: ", item.text)
        if unfold:
            page.paragraph((f"{item_facts(item)}. {item.note}", "dim"), lead=_INDENT)
    if hidden := len(view.items) - shown - len(listed_solved):
        page.line((f"--all shows the other {hidden:,} with their fixes and examples.", "dim"))


def item_facts(item: AdviceItem) -> str:
    tokens = f"{short_amount(item.tokens, exact=False)} tokens" if item.kind == "waste" else ""
    last_seen = f"last seen {when(item.last_seen, '%Y-%m-%d')}" if item.last_seen else ""
    facts = (plural(item.sessions, "session"), dollars(item.cost) if item.cost else tokens, last_seen)
    return ", ".join(filter(None, facts))


def opening_command(example: AdviceExample, reopening: Reopening | None = None) -> str:
    turn, session = example.turn, example.turn.session.id
    # A diff shows just what came with that turn. A first turn has nothing to be compared with.
    words = ["diff" if turn.number > 1 else "show", f"turn{turn.number}"]
    if example.is_buried:
        words.append("--full")
    flag = _AGENT_FLAGS.get(example.client, "") if example.client else ""
    is_named_by_id = flag and all(session in path for path in example.location.paths[:1])
    looks_like_a_flag = session.startswith("-") or turn.thread.name.startswith("-")
    if not reopening or looks_like_a_flag or (reopening.by_agent and not is_named_by_id):
        return command_in_session(words, turn, example.location)
    agent = (flag,) if reopening.by_agent else ()
    thread = () if turn.thread.main else ("--thread", turn.thread.name)
    return command_line(*words, *agent, "--session", _unique_start(session, reopening.session_ids), *thread)


def _unique_start(name: str, names: Sequence[str]) -> str:
    at = bisect_left(names, name)
    neighbours = (*names[max(at - 1, 0) : at], *names[at + 1 : at + 2])
    return name[: max([_SHORTEST_ID, *(common_start(name, other) + 1 for other in neighbours)])]


def _height(page: Page, item: AdviceItem, reopening: Reopening | None) -> int:
    """Count the lines on the screen, where a long command takes several."""
    output = StringIO()
    _print_item(Page(Console(file=output, width=page.width, color_system=None)), 0, item, reopening)
    return sum(ceil(cell_len(line) / page.width) for line in output.getvalue().splitlines())


def _print_item(page: Page, number: int, item: AdviceItem, reopening: Reopening | None) -> None:
    page.paragraph((item.text[0].upper() + item.text[1:], "bold"), lead=f"{number:<2} ", most_lines=2)
    where = f"Paste into {item.paste_into}:" if item.paste_into else ""
    page.paragraph(" ".join(filter(None, (f"{item_facts(item)}.", item.note, where))), lead=_INDENT)
    page.paragraph((item.fix, "green" if item.paste_into else ""), lead=_INDENT)
    for example in item.examples:
        page.row((f"{_INDENT}example: {quote(example.text, page.width - _EXAMPLE_MARGIN)}", "dim"))
        page.command(opening_command(example, reopening), f"{_INDENT}$ ")
