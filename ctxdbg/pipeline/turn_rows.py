"""The figures that are kept of each turn once its session is scanned."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.prices import has_exact_output, output_tokens, turn_cost
from ctxdbg.analysis.references import system_blocks
from ctxdbg.analysis.tools.runs import UNNAMED, tool_of
from ctxdbg.model import Cost, Partition, Session, Thread, Turn, TurnRef
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import digest
from ctxdbg.support.text.volatile import without_random_ids

_LAST_SECOND = 32_503_680_000  # This is the year 3000. A later timestamp is a mistake.
_PROMPT = (Partition.SYSTEM, Partition.TOOLS)
_CLOCK = lazy_regex(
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
    """None if the provider did not report it."""
    cost: Cost | None
    partitions: Mapping[Partition, int]
    exact_partitions: bool
    tools: Mapping[str, int]
    """The tokens of the `tool_results` partition, by tool."""
    prompt: str
    """A hash of the system prompt and the tools that ignores times and ids. Empty if they are unlogged."""


def turn_rows(analysis: Analysis, session: Session) -> list[TurnRow]:
    rows = (row for thread in session.threads for row in _rows_of(analysis, thread))
    return sorted(rows, key=lambda row: row.ref.order)


def _rows_of(analysis: Analysis, thread: Thread) -> Iterator[TurnRow]:
    tokens_by_tool: dict[Turn | None, dict[str, int]] = {None: {}}
    prompts: dict[Turn | None, str] = {None: ""}
    for turn in thread.turns:
        call, size, step = turn.call, analysis.size(turn), analysis.step(turn)
        results = tokens_by_tool[turn] = tokens_by_tool[turn.previous].copy()
        for sign, parts in ((1, step.arrived), (-1, step.left)):
            for part in parts:
                if part.partition is Partition.TOOL_RESULTS:
                    tool = tool_of(analysis, thread, part) or UNNAMED
                    results[tool] = results.get(tool, 0) + sign * analysis.tokens(part, turn)
        edited = any(part.partition in _PROMPT for part in (*step.arrived, *step.left))
        prompts[turn] = _prompt_hash(analysis, turn) if edited else prompts[turn.previous]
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
            _divide(size.partitions.get(Partition.TOOL_RESULTS, 0), results),
            prompts[turn],
        )


def _divide(total: int, weights: Mapping[str, int]) -> dict[str, int]:
    weight_sum = sum(weight for weight in weights.values() if weight > 0)
    return {name: total * weight // weight_sum for name, weight in weights.items() if weight > 0}


def _prompt_hash(analysis: Analysis, turn: Turn) -> str:
    if turn.call.request.rebuilt:
        return ""
    blocks = (*turn.snapshot.tools, *system_blocks(turn.call))
    parts = (part for block in blocks for part in analysis.parts(block))
    lines = (line for part in parts if part.partition in _PROMPT for line in part.text.split("\n"))
    hashes = sorted(map(_line_hash, lines))
    return f"{digest(str(hashes)):016x}"[:8] if hashes else ""


@lru_cache(maxsize=2048)
def _line_hash(line: str) -> int:
    return digest(without_random_ids(_CLOCK.sub("*", line)))
