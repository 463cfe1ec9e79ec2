"""`advise`: as many items as fit on one screen, best first."""

from bisect import bisect_left
from collections.abc import Sequence
from io import StringIO
from math import ceil

from rich.cells import cell_len
from rich.console import Console

from ctxdbg.output.terminal.page import Page, cell
from ctxdbg.output.terminal.stats import command_in_session, short_amount, when
from ctxdbg.output.terminal.wording import command_line, dollars
from ctxdbg.support.text.display import excerpt, plural
from ctxdbg.support.text.similarity import common_start
from ctxdbg.views.advice import AdviceExample, AdviceItem, AdviceView

_SCREEN_LINES = 24
_INDENT = "   "
_SHORTEST_ID = 8
_SHORTEST_EXAMPLE = 20
_MOST_SOLVED = 2


def print_advice(page: Page, view: AdviceView, *, unfold: bool, is_last_opened: bool) -> None:
    """With `is_last_opened`, a command finds the input without being told, and so can be short."""
    recurring = [item for item in view.items if not item.clean_sessions]
    solved = [item for item in view.items if item.clean_sessions]
    newest = f" (the newest of {view.sessions + view.left_out:,})" if view.left_out else ""
    count = plural(len(recurring), "thing recurs", "things recur") if recurring else "Nothing recurs"
    page.paragraph((f"{count} in {plural(view.sessions, 'session')}{newest}", "bold"))
    if not view.items:
        page.paragraph(("A request or a failure counts once it is in three sessions.", "dim"))
    ids = view.session_ids if is_last_opened and not unfold and not view.left_out else []
    listed_solved = solved if unfold else solved[:_MOST_SOLVED]
    room = _SCREEN_LINES - page.lines - len(listed_solved) - 1
    shown = 0
    for item in recurring:
        height = _height(page, item, ids)
        if height > room and shown and not unfold:
            break
        shown, room = shown + 1, room - height
        _print_item(page, shown, item, ids)
    in_full = shown
    for item in recurring[shown : shown + max(room, 0)]:
        shown += 1
        page.row(f"{shown:<2} ", (f"{plural(item.sessions, 'session')}: ", "dim"), item.text)
    for item in listed_solved:
        page.row(("✓  solved", "green"), f", not in the last {item.clean_sessions:,} sessions: ", item.text)
        if unfold:
            page.paragraph((f"{item_facts(item)}. {item.note}", "dim"), lead=_INDENT)
    if hidden := len(view.items) - in_full - len(listed_solved):
        page.line((f"--all shows the other {hidden:,} with their fixes and examples.", "dim"))


def item_facts(item: AdviceItem) -> str:
    tokens = f"{short_amount(item.tokens, exact=False)} tokens" if item.kind == "waste" else ""
    last_seen = f"last seen {when(item.last_seen, '%Y-%m-%d')}" if item.last_seen else ""
    facts = (plural(item.sessions, "session"), dollars(item.cost) if item.cost else tokens, last_seen)
    return ", ".join(filter(None, facts))


def opening_command(example: AdviceExample, session_ids: Sequence[str] = ()) -> str:
    """Name the session's own files, or only the session if it is one of the last opened `session_ids`."""
    turn = example.turn
    # A diff shows just what came with that turn. A first turn has nothing to be compared with.
    words = ("diff" if turn.number > 1 else "show", f"turn{turn.number}")
    if not session_ids or turn.session.id.startswith("-") or turn.thread.name.startswith("-"):
        return command_in_session(words, turn, example.location)
    thread = () if turn.thread.main else ("--thread", turn.thread.name)
    return command_line(*words, "--session", _unique_start(turn.session.id, session_ids), *thread)


def _unique_start(name: str, names: Sequence[str]) -> str:
    at = bisect_left(names, name)
    neighbours = (*names[max(at - 1, 0) : at], *names[at + 1 : at + 2])
    return name[: max([_SHORTEST_ID, *(common_start(name, other) + 1 for other in neighbours)])]


def _height(page: Page, item: AdviceItem, session_ids: Sequence[str]) -> int:
    """Count the lines on the screen, where a long command takes several."""
    output = StringIO()
    _print_item(Page(Console(file=output, width=page.width)), 0, item, session_ids)
    return sum(ceil(cell_len(line) / page.width) for line in output.getvalue().splitlines())


def _print_item(page: Page, number: int, item: AdviceItem, session_ids: Sequence[str]) -> None:
    page.paragraph((item.text[0].upper() + item.text[1:], "bold"), lead=f"{number:<2} ", most_lines=2)
    where = f"Paste into {item.paste_into}:" if item.paste_into else ""
    page.paragraph(" ".join(filter(None, (f"{item_facts(item)}.", item.note, where))), lead=_INDENT)
    page.paragraph((item.fix, "green" if item.paste_into else ""), lead=_INDENT)
    commands = [opening_command(example, session_ids) for example in item.examples]
    width = page.width - len(_INDENT) - max(map(len, commands)) - len(" $ ")
    for example, command in zip(item.examples, commands, strict=True):
        text = excerpt(example.text, page.width)
        # A command that is too long for the line runs on into the next, which leaves the text more room.
        fitted = cell(
            (text, "dim"), width if width >= _SHORTEST_EXAMPLE else min(cell_len(text), page.width // 2)
        )
        page.line(_INDENT, fitted, (" $ ", "dim"), (command, "cyan"))
