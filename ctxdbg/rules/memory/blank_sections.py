"""Counts, for `garbled-content`, how often a session's prompts leave each announced section blank."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.model import Block, Kind, Part, Partition, Placed, Role, Session, Turn
from ctxdbg.rules.memory.history.deliveries import has_arrived
from ctxdbg.rules.memory.history.follow_ups import is_question
from ctxdbg.rules.memory.history.wording import answer_of
from ctxdbg.support.text.display import plural, quote
from ctxdbg.support.text.empty_sections import AnnouncedSection, announced_sections

_LONGEST_QUESTION = 300


class BlankSection(NamedTuple):
    turn: Turn
    block: Block
    label: str
    blank: int
    filled: int
    writer: Turn | None
    """The call of another agent just before, if its output is nowhere in the request."""

    def evidence(self) -> Iterator[str]:
        if self.writer:
            output = quote(answer_of(self.writer))
            yield f"{self.writer.thread.name} had just answered {output}, and that is missing"
        if self.filled:
            yield f"it has content in {plural(self.filled, 'other prompt')} of this session"


def blank_sections(analysis: Analysis, session: Session) -> Iterator[BlankSection]:
    counts: Counter[tuple[str, bool]] = Counter()
    first: dict[str, tuple[Turn, Block, Turn | None]] = {}
    turns = session.turns()
    for before, turn in zip([None, *turns], turns, strict=False):
        # A coding agent's prompts are its maker's, and hold the user's files.
        changes = () if turn.call.request.client else analysis.step(turn).changes
        arrived = [change.new for change in changes if change.new]
        prompts = {placed.part.block: placed for placed in arrived if _is_prompt(placed.part.block)}
        for block, placed in prompts.items():
            for section in _sections(block.text):
                writer = _unheard(analysis, before, turn) if section.blank else None
                blank = section.blank and _is_slot(section, placed, turn, arrived, writer)
                counts[section.label, blank] += 1
                if blank:
                    first.setdefault(section.label, (turn, block, writer))
    for label, (turn, block, writer) in first.items():
        yield BlankSection(turn, block, label, counts[label, True], counts[label, False], writer)


@lru_cache(maxsize=256)
def _sections(text: str) -> list[AnnouncedSection]:
    return list(announced_sections(text))


def _is_prompt(block: Block) -> bool:
    return block.kind is Kind.TEXT and block.role in (Role.SYSTEM, Role.USER)


def _unheard(analysis: Analysis, before: Turn | None, turn: Turn) -> Turn | None:
    if before is None or before.thread is turn.thread or not (output := answer_of(before)):
        return None
    return None if has_arrived(analysis, output, turn) else before


def _is_slot(
    section: AnnouncedSection, placed: Placed, turn: Turn, arrived: list[Placed], writer: Turn | None
) -> bool:
    """Tell a slot that stayed empty from a label that introduces the next block, or cues the answer."""
    if not section.at_end:
        # People paste forms and documents with empty headings. A program's template asks a question too.
        return not (
            placed.part.typed and section.label.startswith("#") and not section.is_retrieved and not writer
        )
    later = [
        other.part
        for other in arrived
        if other[:2] > placed[:2] and other.part.block is not placed.part.block
    ]
    if placed.part.block.role is Role.USER:
        is_last = placed.message == len(turn.snapshot.history) - 1 and not later
        return is_last and (section.is_announced or (section.is_retrieved and writer is not None))
    asks_only = all(part.partition is Partition.USER and len(part.text) < _LONGEST_QUESTION for part in later)
    has_a_gap = placed.part.block.text[-1].isspace()
    return asks_only and has_a_gap and (section.is_retrieved or writer is not None) and _is_question(later)


def _is_question(parts: list[Part]) -> bool:
    return not parts or is_question(parts[-1].text)
