from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.ingest.dialects.blocks import INLINE_REASONING
from ctxdbg.model import Block, Extent, Finding, Kind, Session, Severity, Size, Stop, Turn, Window, replace
from ctxdbg.rules.base import Coverage, Rule
from ctxdbg.rules.common import (
    NO_REPLIES,
    SAFE_TRIMMING,
    answered,
    coverage,
    earliest,
    filling,
    is_blank,
    reply_is_missing,
    share_of,
)
from ctxdbg.rules.grouping import Grouping, earliest_first, grouped, shown_tokens
from ctxdbg.support.text.display import amount

_ANSWER_TO_FOLLOW = ("pause_turn", "compaction", "tool_calls", "tool_use", "function_call", "stop_sequence")
_ROOMY = 0.5
_NEARLY_EMPTY = 0.05
_RETRY = (
    "Treat a blank reply as a failure and retry. The context was not full, so check the request's last"
    " message."
)


class _Blank(NamedTuple):
    """A session's first blank reply from one model."""

    finding: Finding
    size: Size
    window: Window | None


class _Answered(NamedTuple):
    """A session's largest request that one model answered."""

    model: str
    size: Size


@dataclass(frozen=True)
class EmptyCompletion(Rule[_Blank | _Answered]):
    """The model stops normally, but its reply is empty.

    The reply has no text, or only reasoning. No error is raised, so the user just sees a blank. A context
    that is too full is a common cause, so the finding says how full it was and what filled it.

    Example: at 98,000 tokens the model answers `<think>` and nothing else, with `finish_reason: "stop"`.
    """

    id = "empty-completion"
    group = "budget"
    severity = Severity.ERROR
    fix = (
        "Treat a blank reply as a failure, and retry with a smaller context: leave out old reasoning and"
        f" shorten old tool results. {SAFE_TRIMMING}"
    )
    compares_turns = False

    def scan(self, analysis: Analysis, session: Session) -> Iterator[_Blank | _Answered | Coverage]:
        turns = answered(session)
        recorded = [turn for turn in turns if turn.call.reply.blocks is not None]
        yield coverage(NO_REPLIES, len(recorded), sum(map(reply_is_missing, turns)))
        yield Coverage(bool(recorded), NO_REPLIES, tolerable=True)
        blank: defaultdict[str, list[Turn]] = defaultdict(list)
        with_answer: defaultdict[str, list[Turn]] = defaultdict(list)
        for turn in recorded:
            if not all(map(_says_nothing, turn.call.reply.blocks or ())):
                with_answer[turn.model].append(turn)
            elif _ended_normally(turn):
                blank[turn.model].append(turn)
            elif turn.call.reply.stop is Stop.UNKNOWN and not turn.call.request.rebuilt:
                yield Coverage(len(recorded) > 1, "a blank reply has no stop reason")
        yield from (self._report(analysis, same_model) for same_model in blank.values())
        for model, same_model in with_answer.items():
            yield _Answered(model, max(map(analysis.size, same_model), key=lambda size: size.total))

    def merge(self, hits: Sequence[_Blank | _Answered]) -> Iterator[Finding]:
        answers = sorted((hit for hit in hits if isinstance(hit, _Answered)), key=lambda hit: -hit.size.total)
        largest = {hit.model: hit.size for hit in reversed(answers)}
        blanks = (hit for hit in hits if isinstance(hit, _Blank))
        for same_model in grouped(blanks, lambda hit: hit.finding.subject):
            first = min(same_model, key=lambda hit: hit.finding.turn.order)
            yield _compared(first, [hit.finding for hit in same_model], largest.get(first.finding.subject))

    def _report(self, analysis: Analysis, blank: list[Turn]) -> _Blank:
        turn = earliest(blank)
        size = analysis.size(turn)
        thought = any(block.kind is Kind.REASONING for block in turn.call.reply.blocks or ())
        finding = self.finding(
            turn,
            f"the reply {'has only reasoning' if thought else 'is empty'},"
            f" with a context of {amount(size.total, size.exact)} tokens",
            subject=turn.model,
            tokens=size.total,
            times=len(blank),
            evidence=[filling(analysis, turn)],
            extent=Extent(len(blank)),
        )
        return _Blank(finding, size, analysis.window(turn))


def _compared(first: _Blank, findings: list[Finding], largest: Size | None) -> Finding:
    """Say how full the window was, or else how the turn compares with the largest that was answered."""
    finding, size, window = first
    message, had_room = finding.message, bool(largest and size.total < _ROOMY * largest.total)
    if window:
        name = "effective window" if window.effective < window.size else "window"
        message += f" ({share_of(size.total, window.effective, size.exact)} of the {name})"
        had_room |= size.total < _NEARLY_EMPTY * window.effective
    elif largest:
        message += f"; the largest request that got an answer had {amount(largest.total, largest.exact)}"
    fix = _RETRY if had_room else finding.fix
    (grouped_finding,) = Grouping(earliest_first, shown_tokens).apply(findings)
    return replace(grouped_finding, message=message, fix=fix)


def _says_nothing(block: Block) -> bool:
    return block.kind is Kind.REASONING or (
        block.kind is Kind.TEXT and not block.partition and is_blank(block.text)
    )


def _ended_normally(turn: Turn) -> bool:
    reply, request = turn.call.reply, turn.call.request
    if reply.stop_reason in _ANSWER_TO_FOLLOW or request.settings.get("generate") is False:
        return False
    if reply.stop is not Stop.UNKNOWN:
        return reply.stop is Stop.NORMAL
    # With no stop reason the stream may have broken off, unless the thought is whole.
    thoughts = [block.text.rstrip() for block in reply.blocks or () if block.name == INLINE_REASONING]
    if request.rebuilt:
        return False
    streamed = request.settings.get("stream") or "stream" in turn.call.url.lower()
    return not (streamed or reply.blocks) or any(text.endswith(("<think>", "</think>")) for text in thoughts)
