"""Every key. The bindings, the footer, the help and the table in the docs are made from this list."""

from typing import NamedTuple

from textual.binding import Binding, BindingType

from ctxdbg.output.tui.state import View


class Key(NamedTuple):
    label: str
    actions: dict[str, str]
    """The action of the replay screen that each key runs. A click on the footer runs the last."""
    help: str
    hint: str = ""
    """The word that the footer shows for it."""
    views: tuple[View, ...] = (View.TURN,)
    """The views whose footer shows it, if it has a hint."""
    priority: int = 0
    """If the footer is too narrow, the keys with the lowest priority are left out."""


_TURN, _DIFF, _FACTS, _THREADS, _HELP = View
_STEPPING = (_TURN, _DIFF, _FACTS)
_READING = (_TURN, _DIFF)
_OVERLAYS = (_DIFF, _FACTS, _THREADS, _HELP)

KEYS: dict[str, list[Key]] = {
    "Move": [
        Key("← →", {"left": "step(-1)", "right": "step(1)"}, "Previous or next turn", "step", _STEPPING, 7),
        Key("Shift+← →", {"shift+left": "step(-10)", "shift+right": "step(10)"}, "Move by ten turns"),
        Key("Home End", {"home": "first", "end": "last"}, "First or last turn"),
        Key(
            "u U", {"U": "prompt(-1)", "u": "prompt(1)"}, "Next or previous user message", "user", priority=5
        ),
        Key("g", {"g": "go"}, "Go to a turn by its number", "go to", _READING, 2),
        Key("Space", {"space": "play"}, "Play or pause", "play", _READING, 3),
        Key(
            "n N", {"N": "finding(-1)", "n": "finding(1)"}, "Next or previous finding", "finding", _READING, 6
        ),
        Key("/", {"slash": "search"}, "Search all turns", "search", priority=5),
        Key(
            "] [",
            {"left_square_bracket": "hit(-1)", "right_square_bracket": "hit(1)"},
            "Next or previous turn with a search match",
        ),
    ],
    "View": [
        Key("d", {"d": "view('diff')"}, "Compare with the previous or the marked turn", "diff", priority=6),
        Key("m", {"m": "mark"}, "Mark this turn to compare with, or unmark it", "mark", _READING, 2),
        Key("f", {"f": "view('facts')"}, "What the user said, and whether it was kept", "facts", priority=5),
        Key("s", {"s": "view('threads')"}, "Choose a session or thread", "sessions", priority=4),
        Key(
            "1 2 3 4",
            {"1": "tab('block')", "2": "tab('reply')", "3": "tab('findings')", "4": "tab('raw')"},
            "Show the block, reply, findings or raw record",
        ),
        Key(
            "o",
            {"o": "switch('by_partition')"},
            "Group the blocks, or list them as sent",
            "order",
            priority=1,
        ),
        Key("v", {"v": "switch('verbatim')"}, "Show text as sent, or formatted", "as sent"),
        Key("w", {"w": "switch('rescaled')"}, "Scale the bars to the window, or to the peak", "scale"),
        Key("t", {"t": "theme"}, "Light or dark theme"),
    ],
    "In a pane": [
        Key("↑ ↓ k j", {"up,k": "move(-1)", "down,j": "move(1)"}, "Select a row, or scroll"),
        Key("PgUp PgDn", {"pageup": "page(-1)", "pagedown": "page(1)"}, "Move by a page"),
        Key("< >", {"less_than_sign": "edge(-1)", "greater_than_sign": "edge(1)"}, "Top or bottom"),
        Key("Tab", {"tab": "app.focus_next"}, "Go to the next pane"),
        Key("Enter", {"enter": "choose"}, "Open or expand the selection", "open", (*_STEPPING, _THREADS), 3),
        Key("c", {"c": "copy"}, "Copy the text that is shown", "copy", _READING, 2),
    ],
    "Other": [
        Key("Esc", {"escape": "back"}, "Close a view, or clear the search", "close", _OVERLAYS, 8),
        Key("?", {"question_mark": "view('help')"}, "List the keys", "keys", tuple(View), 9),
        Key("q", {"q": "app.quit"}, "Quit", "quit", tuple(View), 9),
    ],
}


def all_keys() -> list[Key]:
    return [key for group in KEYS.values() for key in group]


def bindings() -> list[BindingType]:
    """Keys that open a prompt have priority, so that text typed right after them goes to the prompt."""
    return [
        Binding(keys, action, key.help, priority=action in ("go", "search"))
        for key in all_keys()
        for keys, action in key.actions.items()
    ]


def markdown() -> str:
    return "\n".join(["| Key | Action |", "|---|---|", *(f"| `{k.label}` | {k.help} |" for k in all_keys())])
