"""The turn's snapshot as a list, with what is new, edited or gone since the turn before."""

from collections import Counter
from collections.abc import Callable, Iterable
from operator import attrgetter

from rich.text import Text
from textual.message import Message

from ctxdbg.model import Block, Change, Entry, Op, Part, Partition
from ctxdbg.output.terminal.page import Piece, cell, styled
from ctxdbg.output.terminal.palette import OP_SIGNS, OP_STYLES, PARTITION_COLOURS, swatch
from ctxdbg.output.terminal.wording import block_title, percent
from ctxdbg.output.tui.outline import Fold, Heading, Row, outline
from ctxdbg.output.tui.state import State
from ctxdbg.output.tui.widgets.canvas import ends
from ctxdbg.output.tui.widgets.pane import Rows
from ctxdbg.support.text.display import amount, plural

CHANGE_WORDS = {Op.ADDED: "new", Op.DROPPED: "dropped", Op.EDITED: "edited", Op.MOVED: "moved"}


class Blocks(Rows[Row]):
    EMPTY = "The log has no content for this turn."

    class Selected(Message):
        """The cursor is on another row."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._unfolded: set[Partition] = set()
        self._room_arranged = 0
        self._watched: Entry | None = None
        """The block that the user picked. It stays selected from turn to turn, until it is gone."""

    def show(self, state: State) -> None:
        old, self._state = self._state, state
        if old and _drawn_from(old) == _drawn_from(state):
            return
        if not old or old.turn is not state.turn:
            self._entries = state.results.entries(state.turn)
        stayed = old and (old.turn.number, old.evidence) == (state.turn.number, state.evidence)
        if old and stayed and old.results is not state.results and self.selected:
            self._arrange(self._same_row(self.selected) or self._opening_choice(), scroll=False)
        else:
            if old and (old.search is not state.search or old.evidence is not state.evidence):
                self._watched = None if state.search or state.evidence else self._watched
            self._arrange(self._opening_choice())
        self.label(("Context", "bold"), self._summary())

    def moved(self) -> None:
        self._watched = self.selected if isinstance(self.selected, Entry) else None
        self.post_message(self.Selected())

    def clicked(self, *, again: bool) -> None:
        if again or isinstance(self.selected, Fold):
            self.choose()

    def choose(self) -> None:
        row = self.selected
        if isinstance(row, Heading | Fold):
            self._unfolded ^= {row.partition}
            self._arrange(row if isinstance(row, Heading) else row.entries[-1])
            self.moved()
        else:
            self.call_later(self.screen.run_action, "switch('zoomed')")

    def on_resize(self) -> None:
        if self._state and self.size.height not in (0, self._room_arranged):
            self._arrange(self.selected.entries[-1] if isinstance(self.selected, Fold) else self.selected)

    def _arrange(self, wanted: Row | None, *, scroll: bool = True) -> None:
        state, self._room_arranged = self.state, self.size.height
        rows: list[Row] = [*self._entries]
        if state.by_partition:
            kept = [entry for entry in self._entries if self._is_hit(entry)] if state.search else []
            kept += [wanted] if isinstance(wanted, Entry) else []
            size = state.now.size
            rows = outline(self._entries, size, self._unfolded, kept, self.size.height)
        cursor = next((at for at, row in enumerate(rows) if _is_same(row, wanted)), 0)
        self.fill(rows, cursor, scroll=scroll)

    def _same_row(self, row: Row) -> Row | None:
        """Find a row in a newer reading of the same turn."""
        if not isinstance(row, Entry):
            return row
        return next((entry for entry in self._entries if entry.placed == row.placed), None)

    def _opening_choice(self) -> Entry | None:
        """Select the first that exists: the evidence, the user's block, a search hit, the newest block."""
        state, watched = self.state, self._watched
        tests: list[Callable[[Entry], object]] = []
        if state.evidence:
            tests += _evidence_tests(state.evidence, state.results.changes(state.turn))
        if watched:
            tests += [lambda entry: entry.placed == watched.placed, lambda entry: entry.part == watched.part]
        if state.search:
            tests.append(self._is_hit)
        tests += [lambda entry: entry.change in (Op.ADDED, Op.EDITED), lambda e: e.change is not Op.DROPPED]
        return next((entry for test in tests for entry in reversed(self._entries) if test(entry)), None)

    def _is_hit(self, entry: Entry) -> bool:
        search = self.state.search
        return bool(search and entry.fingerprint in search.hits.fingerprints)

    def _summary(self) -> Text:
        counts = _count_changes(self._entries)
        return styled(plural(len(self._entries) - counts[Op.DROPPED], "block"), _changes(counts))

    def draw(self, row: Row, width: int) -> Text:
        if isinstance(row, Heading):
            return self._heading(row, width)
        entries = row.entries if isinstance(row, Fold) else [row]
        change = entries[0].change
        exact = self.state.now.exact_blocks
        tokens = styled((amount(sum(map(attrgetter("tokens"), entries)), exact), "dim"))
        sign = (OP_SIGNS[change], f"bold {OP_STYLES[change]}") if change else " "
        if isinstance(row, Fold):
            words = styled((f"⋮ {len(entries):,} {CHANGE_WORDS[change] if change else 'unchanged'}", "dim"))
        else:
            words = self._words(row, width)
        return ends(styled(("▎", PARTITION_COLOURS[row.partition]), sign, " ", words), tokens, width)

    def _words(self, entry: Entry, width: int) -> Text:
        name: Piece = "" if self.state.by_partition else cell(_name(entry.partition), 14)
        words = styled(block_title(entry, width))
        if entry.change is Op.DROPPED:
            words.stylize("dim")
        hit = ("● ", "yellow") if self._is_hit(entry) else ""
        return styled(name, hit, ("failed ", "red") if entry.part.block.failed else "", words)

    def _heading(self, heading: Heading, width: int) -> Text:
        size = self.state.now.size
        tokens = size.partitions.get(heading.partition, 0)
        changes = _changes(_count_changes(heading.entries))
        name = styled(swatch(heading.partition), " ", _name(heading.partition), changes)
        count = cell((amount(tokens, size.exact_partitions), "bold"), 8, right=True)
        return ends(name, styled((f"{percent(tokens, size.total)} ", "dim"), count), width)


def _name(partition: Partition) -> Piece:
    return partition.value, f"bold {PARTITION_COLOURS[partition]}"


def _count_changes(entries: list[Entry]) -> Counter[Op]:
    return Counter(filter(None, map(attrgetter("change"), entries)))


def _changes(counts: Counter[Op]) -> Text:
    return styled(*((f" {OP_SIGNS[op]}{counts[op]:,}", OP_STYLES[op]) for op in Op if counts[op]))


def _drawn_from(state: State) -> tuple[object, ...]:
    return state.turn, state.evidence, state.search, state.by_partition


def _evidence_tests(evidence: Block | Part, changes: Iterable[Change]) -> list[Callable[[Entry], object]]:
    """Of equal blocks, prefer one that changed. Where the evidence was edited, take what it became."""

    def is_it(part: Part) -> bool:
        return evidence in (part, part.block)

    successors = {change.new for change in changes if change.old and is_it(change.old.part)}
    return [
        lambda entry: entry.change and is_it(entry.part),
        lambda entry: is_it(entry.part),
        lambda entry: entry.placed in successors,
    ]


def _is_same(row: Row, wanted: Row | None) -> bool:
    if isinstance(wanted, Heading | Fold):
        return type(row) is type(wanted) and row.partition is wanted.partition
    return row is wanted
