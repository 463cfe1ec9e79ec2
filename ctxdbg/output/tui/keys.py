"""Every key. This table makes the bindings, the footer, the help and the table in the docs."""

from typing import NamedTuple

from textual.binding import Binding, BindingType

from ctxdbg.output.tui.state import View


class Key(NamedTuple):
    label: str
    actions: dict[str, str]
    """The action of the replay screen that each key runs. A click on the footer runs the last."""
    help: str
    hint: str = ""
    """Its word in the footer."""
    views: tuple[View, ...] = ()
    """Where the footer shows it."""
    urgency: int = 0
    """Where the footer is short of room, the least urgent go first."""


_TURN, _DIFF, _FACTS, _THREADS, _HELP = View
_STEPPING = (_TURN, _DIFF, _FACTS)

KEYS: dict[str, list[Key]] = {
    "Move": [
        Key("← →", {"left": "step(-1)", "right": "step(1)"}, "Step a turn", "step", _STEPPING, 7),
        Key("Shift+← →", {"shift+left": "step(-10)", "shift+right": "step(10)"}, "Step ten turns"),
        Key("Home End", {"home": "first", "end": "last"}, "First and last turn"),
        Key(
            "u U",
            {"U": "prompt(-1)", "u": "prompt(1)"},
            "Next or previous message from the user",
            "user",
            (_TURN,),
            5,
        ),
        Key("g", {"g": "go"}, "Go to a turn by its number", "go to", (_TURN, _DIFF), 2),
        Key("Space", {"space": "play"}, "Play and pause", "play", (_TURN, _DIFF), 3),
        Key(
            "n N",
            {"N": "finding(-1)", "n": "finding(1)"},
            "Next and previous finding, with its evidence selected",
            "finding",
            (_TURN, _DIFF),
            6,
        ),
        Key("/", {"slash": "search"}, "Search all turns", "search", (_TURN,), 5),
        Key(
            "] [",
            {"left_square_bracket": "hit(-1)", "right_square_bracket": "hit(1)"},
            "Next and previous turn that holds the search text",
        ),
    ],
    "Look": [
        Key("d", {"d": "view('diff')"}, "Diff with the turn before, or the marked one", "diff", (_TURN,), 6),
        Key("m", {"m": "mark"}, "Mark this turn for the diff, or unmark it", "mark", (_TURN, _DIFF), 2),
        Key("f", {"f": "view('facts')"}, "The fact ledger", "facts", (_TURN,), 5),
        Key("s", {"s": "view('threads')"}, "Pick a session or thread", "sessions", (_TURN,), 4),
        Key(
            "1 2 3 4",
            {"1": "tab('block')", "2": "tab('reply')", "3": "tab('findings')", "4": "tab('raw')"},
            "The selected block, the reply, the findings, the raw record",
        ),
        Key(
            "o",
            {"o": "switch('by_partition')"},
            "Blocks by partition, or in the order sent",
            "order",
            (_TURN,),
            1,
        ),
        Key("v", {"v": "switch('verbatim')"}, "Text as sent, or laid out for reading", "as sent", (_TURN,)),
        Key(
            "w",
            {"w": "switch('rescaled')"},
            "Scale the timeline to the window, or to the peak",
            "scale",
            (_TURN,),
        ),
        Key("t", {"t": "theme"}, "Light or dark theme"),
    ],
    "In a pane": [
        Key(
            "↑ ↓ k j",
            {"up,k": "move(-1)", "down,j": "move(1)"},
            "Select a row, or scroll",
        ),
        Key("PgUp PgDn", {"pageup": "page(-1)", "pagedown": "page(1)"}, "Move by a page"),
        Key("< >", {"less_than_sign": "edge(-1)", "greater_than_sign": "edge(1)"}, "Top and bottom"),
        Key("Tab", {"tab": "app.focus_next"}, "The next pane"),
        Key(
            "Enter",
            {"enter": "choose"},
            "Unfold a row, enlarge a text, show a diff in full, go to a fact or thread",
            "open",
            (_TURN, _DIFF, _FACTS, _THREADS),
            3,
        ),
        Key("c", {"c": "copy"}, "Copy the block, or whichever text is shown", "copy", (_TURN, _DIFF), 2),
    ],
    "Leave": [
        Key(
            "Esc",
            {"escape": "back"},
            "Close a view, or end the search",
            "close",
            (_DIFF, _FACTS, _THREADS, _HELP),
            8,
        ),
        Key("?", {"question_mark": "view('help')"}, "List the keys", "keys", tuple(View), 9),
        Key("q", {"q": "app.quit"}, "Quit", "quit", tuple(View), 9),
    ],
}


def all_keys() -> list[Key]:
    return [key for group in KEYS.values() for key in group]


def bindings() -> list[BindingType]:
    """A prompt must open before the keys that were typed ahead for it are handed out."""
    return [
        Binding(keys, action, key.help, priority=action in ("go", "search"))
        for key in all_keys()
        for keys, action in key.actions.items()
    ]


def markdown() -> str:
    return "\n".join(["| key | does |", "|---|---|", *(f"| `{k.label}` | {k.help} |" for k in all_keys())])
