"""The texts that the detail panes show: a block, a group of blocks, the reply, the findings, the record."""

import heapq
import re
from collections.abc import Iterator

from ctxdbg.errors import InputError
from ctxdbg.model import Block, Entry, Kind, Op, Partition
from ctxdbg.output.terminal.diff import edit_text
from ctxdbg.output.terminal.findings import print_finding, print_not_run, tally
from ctxdbg.output.terminal.page import Piece
from ctxdbg.output.terminal.palette import OP_STYLES, PARTITION_COLOURS
from ctxdbg.output.terminal.turn import print_turn_heading
from ctxdbg.output.terminal.wording import block_details, block_name, block_title, short_path
from ctxdbg.output.tui.highlighting import as_json, highlight, highlight_json
from ctxdbg.output.tui.outline import Fold, Heading
from ctxdbg.output.tui.panes.blocks import CHANGE_WORDS
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.document import Run
from ctxdbg.output.tui.widgets.reader import PaneText, Sheet
from ctxdbg.support.text.display import amount, plural

_LONGEST_QUICK_TEXT = 3_000
_LONGEST_EDIT_SHOWN = 100_000
_MOST_LISTED = 30


def block_reading(state: State, entry: Entry) -> PaneText:
    block, text = entry.part.block, entry.part.text
    changes = state.results.changes(state.turn) if entry.change is Op.EDITED else ()
    edit = next((c for c in changes if c.op is Op.EDITED and c.new == entry.placed), None)

    def write(width: int) -> Iterator[Run]:
        sheet = Sheet(width)
        _print_block_heading(sheet, state, entry)
        if edit and edit.old and len(edit.old.part.text) + len(text) < _LONGEST_EDIT_SHOWN:
            sheet.paragraph(edit_text(edit, colour=True, full=False), lead=("~ ", "yellow"), most_lines=6)
            sheet.line(("─" * width, "dim"))
        yield from sheet.runs
        yield from _body(block, text, state)

    slow = len(text) > _LONGEST_QUICK_TEXT or edit is not None
    return _marked(PaneText(entry.part, write, slow, copy=lambda: text), state)


def _print_block_heading(sheet: Sheet, state: State, entry: Entry) -> None:
    turn, name = state.turn, block_name(entry)
    holder = turn.previous if entry.change is Op.DROPPED and turn.previous else turn
    sheet.paragraph(
        (entry.partition, f"bold {PARTITION_COLOURS[entry.partition]}"),
        (f" {name}" if name else "", "bold"),
        (f" {CHANGE_WORDS[entry.change]}", OP_STYLES[entry.change]) if entry.change else "",
        (f"  {block_details(entry, holder.call.request.api, state.now.exact_blocks)}", "dim"),
    )
    if entry.change is Op.DROPPED:
        sheet.paragraph((f"The model saw this on turn {holder.number}, but not on this turn.", "red"))
    sheet.line(("─" * sheet.width, "dim"))


def _body(block: Block, text: str, state: State) -> Iterator[Run]:
    if block.encrypted or not text.strip():
        yield "(encrypted)" if block.encrypted else "(empty)", "dim"
    elif state.verbatim:
        yield text, ""
    else:
        yield from highlight(text.strip("\n"), is_output=block.kind is Kind.TOOL_RESULT)


def group_reading(state: State, group: Heading | Fold) -> PaneText:
    held = [entry for entry in group.entries if entry.change is not Op.DROPPED]
    entries = held if isinstance(group, Heading) else group.entries

    def write(width: int) -> list[Run]:
        sheet = Sheet(width)
        name = (group.partition, f"bold {PARTITION_COLOURS[group.partition]}")
        if group.partition is Partition.UNLOGGED:
            sheet.paragraph(name, "  The provider counted these tokens, but their text is not in the log.")
            sheet.line()
            print_turn_heading(sheet, state.now)
            return sheet.runs
        sheet.paragraph(name, (f"  {plural(len(entries), 'block')}, largest first", "dim"))
        sheet.line(("─" * width, "dim"))
        exact = state.now.exact_blocks
        largest = heapq.nlargest(_MOST_LISTED, entries, key=lambda entry: entry.tokens)
        rows: list[list[Piece]] = [[(amount(e.tokens, exact), "dim"), block_title(e, width)] for e in largest]
        sheet.table((), rows, "><", indent=0)
        return sheet.runs

    return PaneText(group.partition, write, copy=lambda: "\n\n".join(entry.part.text for entry in entries))


def reply_reading(state: State) -> PaneText:
    call = state.turn.call
    reply, blocks = call.reply, call.reply.blocks or ()

    def write(width: int) -> Iterator[Run]:
        about = [
            "not recorded" if reply.blocks is None else reply.stop_reason if blocks else "empty",
            "" if reply.usage.output is None else plural(reply.usage.output, "token"),
            "" if call.latency_ms is None else f"{call.latency_ms:,.0f} ms",
        ]
        yield "reply  ", f"bold {PARTITION_COLOURS[Partition.ASSISTANT]}"
        yield f"{' · '.join(filter(None, about))}\n{'─' * width}\n", "dim"
        if reply.error:
            yield f"failed: {reply.error.status or reply.error.type} {reply.error.message}\n", "red"
        for block in blocks:
            if block.kind is not Kind.TEXT:
                partition = state.results.partition_of(block)
                name = block.name if block.kind is Kind.TOOL_CALL else block.kind
                yield f"{name}\n", f"bold {PARTITION_COLOURS[partition]}"
            yield from _body(block, block.text, state)
            yield "\n\n", ""

    def copy() -> str:
        return "\n\n".join(block.text for block in blocks) or (reply.error.message if reply.error else "")

    slow = reply.error is not None or sum(len(block.text) for block in blocks) > _LONGEST_QUICK_TEXT
    return _marked(PaneText(("reply", call.path, call.line), write, slow, copy=copy), state)


def findings_reading(state: State) -> PaneText:
    results = state.results
    findings = sorted(results.findings_on(state.turn), key=lambda finding: finding is not state.finding)

    def write(width: int) -> list[Run]:
        sheet = Sheet(width)
        for finding in findings:
            print_finding(sheet, finding, results.summary)
            sheet.line()
        if not findings:
            sheet.paragraph(
                ("No findings on this turn." if results.is_checked else "Running the rules…", "dim")
            )
        sheet.paragraph((f"In this thread: {tally(results.findings_on(state.thread))}.", "dim"))
        print_not_run(sheet, results.verdict.not_run)
        return sheet.runs

    return PaneText(("findings", state.turn.number), write, slow=len(findings) > 3)


def raw_reading(state: State) -> PaneText:
    call, records = state.turn.call, state.results.records
    fetched: list[str] = []

    def write(width: int) -> Iterator[Run]:
        try:
            record = records.of(call)
        except InputError as error:
            yield str(error), "yellow"
            return
        yield f"{short_path(call.path)}:{call.line}\n", "bold"
        fetched[:] = [as_json(record.value)]
        yield "\n".join([*record.notes, "─" * width, ""]), "dim"
        yield from highlight_json(record.value)

    return _marked(PaneText(("raw", call.path, call.line), write, True, copy=lambda: "".join(fetched)), state)


def _marked(reading: PaneText, state: State) -> PaneText:
    if state.clue:
        return reading._replace(marking=re.compile(re.escape(state.clue), re.IGNORECASE))
    return reading._replace(marking=state.search.hits.pattern) if state.search else reading
