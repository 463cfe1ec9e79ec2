"""A report page that keeps its lines, so that the replay shows what the command line prints."""

from rich.console import Console

from ctxdbg.output.terminal.page import Page, Piece, styled
from ctxdbg.output.tui.widgets.document import Run

_LONGEST_PARAGRAPH = 20_000


class Sheet(Page):
    def __init__(self, width: int) -> None:
        super().__init__(Console(width=width, markup=False, emoji=False, highlight=False))
        self.width, self.colour = width, True
        self.runs: list[Run] = []

    def line(self, *pieces: Piece, keep_lines: bool = False) -> None:
        text = styled(*map(_with_keys_for_flags, pieces))
        text.rstrip()
        if text or self.runs:
            self.runs += [(part.text, part.style or "") for part in text.render(self.console, end="\n")]

    def paragraph(
        self, *pieces: Piece, lead: Piece = "", most_lines: int | None = None, keep_lines: bool = False
    ) -> bool:
        if most_lines is None and len(styled(*pieces)) > _LONGEST_PARAGRAPH:
            self.line(lead, *pieces)  # a `Document` wraps it many times as fast
            return False
        return super().paragraph(*pieces, lead=lead, most_lines=most_lines, keep_lines=keep_lines)


def _with_keys_for_flags(piece: Piece) -> Piece:
    """A report's own hints are dim, and name a flag where the replay has a key."""
    if isinstance(piece, tuple) and piece[1] == "dim":
        return piece[0].replace("; --full lists them", "; Enter lists them"), piece[1]
    return piece
