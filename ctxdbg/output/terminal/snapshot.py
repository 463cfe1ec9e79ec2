"""`show`: a snapshot in the order in which the model read it."""

from ctxdbg.model import Block, Kind, Reply
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.palette import PARTITION_COLOURS
from ctxdbg.output.terminal.turn import print_turn_heading
from ctxdbg.output.terminal.wording import authorship
from ctxdbg.support.text.display import amount, excerpt
from ctxdbg.support.text.json import unescape
from ctxdbg.views.snapshot import SnapshotView

_MOST_LINES = 6
_MOST_LINES_OF_A_TOOL = 1


def print_snapshot(page: Page, view: SnapshotView, *, full: bool, with_reply: bool) -> None:
    turn, entries, exact = view.turn, view.entries, view.turn.exact_blocks
    print_turn_heading(page, turn)
    page.line()
    shortened = False
    for entry in entries:
        block, colour = entry.part.block, PARTITION_COLOURS[entry.partition]
        about = [entry.placed.address(turn.api), f"{amount(entry.tokens, exact)} tokens"]
        about += ["failed"] * block.failed + authorship(entry.part)
        name = entry.name or (block.name if block.kind is Kind.OTHER else "")
        details = "  " + " · ".join(about)
        named = f" {excerpt(name, max(page.width - len(entry.partition) - len(details) - 1, 20))}".rstrip()
        page.row((entry.partition, f"bold {colour}"), named, (details, "dim"))
        shortened |= _print_text(page, block, entry.part.text, full=full)
    if not entries:
        page.line("The log has no such block on this turn.")
    if with_reply:
        shortened |= _print_reply(page, view.reply, full=full)
    if shortened:
        page.line()
        page.line(("Long blocks are shortened; --full prints them whole.", "dim"))


def _print_reply(page: Page, reply: Reply, *, full: bool) -> bool:
    state = "not recorded" if reply.blocks is None else reply.stop_reason if reply.blocks else "empty"
    page.heading("reply", ("failed" if reply.error else state, "dim"))
    if reply.error:
        page.paragraph(
            (f"{reply.error.status or ''} {reply.error.message[:2000]}".strip(), "red"),
            lead="  ",
            keep_lines=True,
        )
    shortened = False
    for block in reply.blocks or ():
        label = {Kind.TOOL_CALL: f"{block.name} ", Kind.REASONING: "(reasoning) "}.get(block.kind, "")
        shortened |= _print_text(page, block, label + block.text, full=full)
    return shortened


def _print_text(page: Page, block: Block, text: str, *, full: bool) -> bool:
    """Print a block's text, and say whether it was shortened."""
    if block.encrypted or not text.strip():
        page.line(("  (encrypted)" if block.encrypted else "  (empty)", "dim"))
        return False
    if full:
        page.line(text, keep_lines=True)
        page.line()
        return False
    most = _MOST_LINES_OF_A_TOOL if block.kind is Kind.TOOL_DEFINITION else _MOST_LINES
    head = unescape(text.strip()[: 2 * most * page.width])
    return (
        page.paragraph(head, lead="  ", most_lines=most, keep_lines=True)
        or len(text.strip()) > 2 * most * page.width
    )
