"""A dark and a light theme. Both are muted, so that the partitions' colours stand out."""

import os

from rich.terminal_theme import TerminalTheme
from textual.theme import Theme

DARK = Theme(
    "ctxdbg-dark",
    primary="#6cb6ff",
    foreground="#d5dbe3",
    background="#12161c",
    surface="#12161c",
    panel="#212833",
    variables={"frame": "#3a4452", "cursor": "#27405e", "quiet": "#8893a1"},
)
LIGHT = Theme(
    "ctxdbg-light",
    primary="#0b62c4",
    foreground="#1f2630",
    background="#fcfcfd",
    surface="#fcfcfd",
    panel="#e9edf2",
    dark=False,
    variables={"frame": "#c2cad4", "cursor": "#cfe3fb", "quiet": "#626d7a"},
)


def ansi_colours(theme: Theme) -> TerminalTheme:
    """Map the colour names that reports use to shades that are readable on this theme."""
    dark = ["#f47067", "#6bc46d", "#e0b341", "#6cb6ff", "#d2a8ff", "#56d4dd"]
    light = ["#c9262f", "#1a7f37", "#946200", "#0b62c4", "#8250df", "#12747c"]
    shades = [theme.background, theme.foreground, "#000000", *(dark if theme.dark else light), "#ffffff"]
    background, foreground, *named = (_rgb(shade or "") for shade in shades)
    return TerminalTheme(background, foreground, named)


def _rgb(shade: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(shade[1:])
    return red, green, blue


def opening_theme() -> Theme:
    """Some terminals name their background colour at the end of COLORFGBG; 7 and 15 are white."""
    return LIGHT if os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15") else DARK
