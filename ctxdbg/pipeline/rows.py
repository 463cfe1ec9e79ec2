"""What is kept of a session once it is scanned: its figures and findings, and none of its context."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import count, takewhile
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.prices import has_exact_output, output_tokens, turn_cost
from ctxdbg.analysis.tools.runs import UNNAMED, tool_of
from ctxdbg.model import (
    Block,
    Cost,
    Finding,
    Identity,
    Partition,
    Role,
    Session,
    SessionRef,
    Snapshot,
    Thread,
    Turn,
    TurnRef,
)
from ctxdbg.support.text.similarity import digest
from ctxdbg.support.text.volatile import without_random_ids

_LAST_SECOND = 32_503_680_000  # a later timestamp is a mistake, and may be no date at all
_PROMPT = (Partition.SYSTEM, Partition.TOOLS)
_CLOCK = (
    r"\d+(?:[-/:年月]\d+)+(?:\.\d+)?(?: ?[AP]M)?"
    r"|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|(?:星期|周)[一二三四五六日天]"
    r"|\b(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* (?:\d\d?, )?\d{4}"
)


class TurnRow(NamedTuple):
    ref: TurnRef
    time: float | None
    model: str
    user: str
    fields: tuple[tuple[str, str], ...]
    input: int
    exact_input: bool
    output: int
    exact_output: bool
    cached: int | None
    """None where the provider did not say."""
    cost: Cost | None
    partitions: Mapping[Partition, int]
    exact_partitions: bool
    tools: Mapping[str, int]
    """The `tool_results` partition, by the tool that gave them."""
    prompt: str
    """The same for system prompts and tools that differ only in times and ids. Empty if they are unlogged."""


class SessionRow(NamedTuple):
    ref: SessionRef
    paths: tuple[str, ...]
    """The files to open in order to find it under this name."""
    alone: bool
    """They hold no other session."""
    turns: list[TurnRow]
    """By time."""
    findings: list[Finding]
    """Its own: not yet merged with the same fault in other sessions."""


def turn_rows(analysis: Analysis, session: Session) -> list[TurnRow]:
    rows = (row for thread in session.threads for row in _rows_of(analysis, thread))
    return sorted(rows, key=lambda row: row.ref.order)


def without_blocks(findings: Iterable[Finding]) -> list[Finding]:
    return [replace(finding, block=None) if finding.block else finding for finding in findings]


def numbered(sessions: Iterable[SessionRow], paths: tuple[str, ...]) -> Iterator[SessionRow]:
    """Give the sessions without an id the numbers that they have when all these files are opened."""
    numbers = count(1)
    for session in sessions:
        if session.ref.identity is Identity.INFERRED:
            session = _renamed(session, f"inferred-{next(numbers)}")._replace(paths=paths, alone=False)
        yield session


def _renamed(session: SessionRow, name: str) -> SessionRow:
    ref = session.ref._replace(id=name)

    def moved(turn: TurnRef) -> TurnRef:
        return turn._replace(thread=turn.thread._replace(session=ref))

    turns = [turn._replace(ref=moved(turn.ref)) for turn in session.turns]
    findings = [replace(finding, turn=moved(finding.turn)) for finding in session.findings]
    return session._replace(ref=ref, turns=turns, findings=findings)


def _rows_of(analysis: Analysis, thread: Thread) -> Iterator[TurnRow]:
    held: dict[Turn | None, Counter[str]] = {None: Counter()}
    prompts: dict[Turn | None, str] = {None: ""}
    for turn in thread.turns:
        call, size, step = turn.call, analysis.size(turn), analysis.step(turn)
        results = held[turn] = held[turn.previous].copy()
        for sign, parts in ((1, step.arrived), (-1, step.left)):
            for part in parts:
                if part.partition is Partition.TOOL_RESULTS:
                    results[tool_of(analysis, thread, part) or UNNAMED] += sign * analysis.tokens(part, turn)
        edited = any(part.partition in _PROMPT for part in (*step.arrived, *step.left))
        prompts[turn] = _prompt(analysis, turn) if edited else prompts[turn.previous]
        yield TurnRow(
            turn.ref,
            call.timestamp if call.timestamp and 0 < call.timestamp < _LAST_SECOND else None,
            turn.model,
            call.labels.user,
            call.labels.fields,
            size.total,
            size.exact,
            output_tokens(analysis, turn),
            has_exact_output(turn),
            call.reply.usage.cache_read,
            turn_cost(analysis, turn),
            size.partitions,
            size.exact_partitions,
            _shared_out(size.partitions.get(Partition.TOOL_RESULTS, 0), results),
            prompts[turn],
        )


def _shared_out(total: int, weights: Mapping[str, int]) -> dict[str, int]:
    whole = sum(weight for weight in weights.values() if weight > 0)
    return {name: total * weight // whole for name, weight in weights.items() if weight > 0}


def prompt_blocks(snapshot: Snapshot) -> list[Block]:
    """The tools, and the system text that stands ahead of the conversation."""
    leading = takewhile(lambda message: message.role is Role.SYSTEM, snapshot.history)
    return [*snapshot.tools, *snapshot.instructions, *(b for message in leading for b in message.blocks)]


def _prompt(analysis: Analysis, turn: Turn) -> str:
    parts = (part for block in prompt_blocks(turn.snapshot) for part in analysis.parts(block))
    lines = (line for part in parts if part.partition in _PROMPT for line in part.text.split("\n"))
    steady = sorted(map(_steady, lines))
    return f"{digest(str(steady)):016x}"[:8] if steady and not turn.call.request.rebuilt else ""


@lru_cache(maxsize=2048)
def _steady(line: str) -> int:
    return digest(without_random_ids(re.sub(_CLOCK, "*", line)))
