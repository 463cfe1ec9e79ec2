"""`show`: a snapshot in the order in which the model read it."""

from ctxdbg.model import Block, Kind, Reply
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.palette import PARTITION_COLOURS
from ctxdbg.output.terminal.turn import print_turn_heading
from ctxdbg.output.terminal.wording import block_details, block_name
from ctxdbg.support.text.display import excerpt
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
        details = f"  {block_details(entry, turn.api, exact)}"
        name = excerpt(block_name(entry), max(page.width - len(entry.partition) - len(details) - 1, 20))
        page.row((entry.partition, f"bold {colour}"), f" {name}".rstrip(), (details, "dim"))
        shortened |= _print_text(page, block, entry.part.text, full=full)
    if not entries:
        page.line("This turn has no such block in the log.")
    if with_reply:
        shortened |= _print_reply(page, view.reply, full=full)
    if shortened:
        page.line()
        page.note("Long blocks are shortened; --full shows all of their text.")


def _print_reply(page: Page, reply: Reply, *, full: bool) -> bool:
    state = "not recorded" if reply.blocks is None else reply.stop_reason if reply.blocks else "empty"
    page.heading("reply", ("failed" if reply.error else state, "dim"))
    if reply.error:
        error = f"{reply.error.status or ''} {reply.error.message[:2000]}".strip()
        page.paragraph((error, "red"), lead="  ", keep_lines=True)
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
    was_cut = page.paragraph(head, lead="  ", most_lines=most, keep_lines=True)
    return was_cut or len(text.strip()) > 2 * most * page.width
