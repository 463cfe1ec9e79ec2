"""Counts, for `garbled-content`, how often a session's prompts leave each announced section blank."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.model import Block, Kind, Part, Placed, Role, Session, Turn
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
            yield (
                f"{self.writer.thread.name} had just answered {output}, but that answer is not in this"
                " request"
            )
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
                writer = _missing_writer(analysis, before, turn) if section.blank else None
                blank = section.blank and _is_slot(section, placed, turn, arrived, writer is not None)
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


def _missing_writer(analysis: Analysis, before: Turn | None, turn: Turn) -> Turn | None:
    if before is None or before.thread is turn.thread or not (output := answer_of(before)):
        return None
    return None if has_arrived(analysis, output, turn) else before


def _is_slot(
    section: AnnouncedSection, placed: Placed, turn: Turn, arrived: list[Placed], output_missing: bool
) -> bool:
    """Tell a slot that stayed empty from a label that introduces the next block, or cues the answer.

    `output_missing` says that another agent has just written something that the request lacks.
    """
    block = placed.part.block
    if not section.at_end:
        # People paste forms and documents with empty headings.
        in_a_paste = block.role is Role.USER and section.label.startswith("#")
        return output_missing or section.is_retrieved or not in_a_paste
    later = [other.part for other in arrived if other[:2] > placed[:2] and other.part.block is not block]
    # A template has a space or a new line between the label and its slot.
    has_gap = block.text[-1].isspace()
    if block.role is Role.USER:
        is_last = placed.message == len(turn.snapshot.history) - 1 and not later
        if section.is_announced:
            return is_last and (has_gap or output_missing)
        return is_last and has_gap and section.is_retrieved and output_missing
    only_asks = all(part.typed and len(part.text) < _LONGEST_QUESTION for part in later)
    return (
        has_gap
        and only_asks
        and (output_missing or (section.is_retrieved and not _may_be_content(section, later)))
    )


def _may_be_content(section: AnnouncedSection, later: list[Part]) -> bool:
    """After `Summarise the following document:`, the user's message is the document unless it asks."""
    return section.is_announced and any(not is_question(part.text) for part in later)
