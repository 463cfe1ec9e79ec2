import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from ctxdbg.analysis import Analysis
from ctxdbg.ingest.dialects.blocks import INLINE_REASONING
from ctxdbg.model import Api, Block, Extent, Finding, Kind, Part, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, setting, show_command
from ctxdbg.rules.common import earliest, is_blank
from ctxdbg.rules.grading import Control, Waste, carrying, control_over, resent_load
from ctxdbg.rules.grouping import Grouping, earliest_first, peak_and_where_else
from ctxdbg.support.text.display import amount, quote
from ctxdbg.support.text.json import dig
from ctxdbg.support.text.regex import lazy_regex

_FIELDS = ("reasoning_content", "reasoning")
_NEEDS_ALL_THOUGHTS = lazy_regex("minimax", re.IGNORECASE)


@dataclass(frozen=True)
class RetainedReasoning(Rule[Finding]):
    """The model's `<think>` text from earlier questions is sent again as history.

    It is often longer than the answers, and the model has no use for it. It is a note if the server removes
    it. Reasoning about the current question is ignored, and so is reasoning that the provider needs back.

    Example: the application stores each reply whole, so turn 12 resends eleven `<think>` sections.
    """

    id = "retained-reasoning"
    group = "budget"
    severity = Severity.WARNING
    fix = "Remove the reasoning from a reply once the user asks the next question. Keep signed reasoning."
    compares_turns = False
    grouping = Grouping(
        earliest_first, summary=peak_and_where_else, cause=attrgetter("severity"), lasting=True
    )

    least_tokens: int = setting(20, "less old reasoning than this is ignored")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Waste]:
        by_stripped: defaultdict[bool, dict[Turn, int]] = defaultdict(dict)
        for thread in session.threads:
            retained = {
                turn: tokens
                for turn, tokens in _old_reasoning(analysis, thread)
                if tokens >= max(self.least_tokens, 1) and not _needs_old_reasoning(turn)
            }
            if retained and (block := _first_thought(first := earliest(retained))):
                by_stripped[not analysis.meter(first).keeps_old_reasoning(block)] |= retained
        for stripped, retained in by_stripped.items():
            yield self._report(analysis, retained, stripped)

    def _report(self, analysis: Analysis, retained: dict[Turn, int], stripped: bool) -> Waste:
        turn = earliest(retained)
        meter, block = analysis.meter(turn), _first_thought(turn)
        evidence = [f"it starts with {quote(block.text)}"] if block else []
        loads = [resent_load(other, tokens) for other, tokens in retained.items()]
        stake = carrying(analysis, loads, control_over(turn, Control.NONE))
        finding = self.finding(
            turn,
            f"{amount(retained[turn], meter.exact)} tokens of reasoning from earlier user turns are resent"
            + ("; the server strips them, but they count when the application trims" if stripped else ""),
            severity=Severity.NOTE if stripped else Severity.WARNING,
            subject="reasoning",
            evidence=evidence,
            block=block,
            command=show_command(turn, "reasoning"),
            extent=Extent(len(retained), max(retained.values()), meter.exact, retained[turn]),
        )
        return Waste(finding, stake)


def _first_thought(turn: Turn) -> Block | None:
    return next((block for block in turn.snapshot.blocks() if _needless(block, turn)), None)


def _old_reasoning(analysis: Analysis, thread: Thread) -> Iterator[tuple[Turn, int]]:
    held = analysis.sum_over_parts(thread, lambda part, turn: _tokens(analysis, turn, [part]))
    old: dict[Turn | None, int] = {None: 0}
    for turn in thread.turns:
        step = analysis.step(turn)
        arrived, left = step.arrived, step.left
        old[turn] = old[turn.previous] if held[turn] > 0 else 0
        if held[turn] > 0 and (left or any(part.typed for part in arrived)):
            old[turn] = held[turn] - _tokens(analysis, turn, _since_the_user_spoke(analysis, turn))
        yield turn, old[turn]


def _since_the_user_spoke(analysis: Analysis, turn: Turn) -> Iterator[Part]:
    for message in reversed(turn.snapshot.history):
        parts = [part for block in message.blocks for part in analysis.parts(block)]
        if any(part.typed for part in parts):
            return
        yield from parts


def _tokens(analysis: Analysis, turn: Turn, parts: Iterable[Part]) -> int:
    return sum(analysis.tokens(part, turn) for part in parts if _needless(part.block, turn))


def _needless(block: Block, turn: Turn) -> bool:
    if block.kind is not Kind.REASONING or block.signature or is_blank(block.text):
        return False
    if block.name == INLINE_REASONING:
        return True
    request = turn.call.request
    return block.name in _FIELDS and request.api is Api.CHAT and not (request.rebuilt or turn.snapshot.tools)


def _needs_old_reasoning(turn: Turn) -> bool:
    """Say whether the model needs its old reasoning, or the request asks the server to keep it."""
    settings = turn.call.request.settings
    asked = settings.get("preserve_thinking") or dig(settings, "chat_template_kwargs", "preserve_thinking")
    return bool(asked or _NEEDS_ALL_THOUGHTS.search(turn.model))
