from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.dialects.blocks import INLINE_REASONING
from ctxdbg.model import Block, Finding, Kind, Severity, Stop, Turn
from ctxdbg.rules.base import NotRun, Rule
from ctxdbg.rules.common import (
    NO_REPLIES,
    SAFE_TRIMMING,
    answered,
    earliest,
    filling,
    is_blank,
    lacking,
    reply_is_missing,
    share_of,
    spread,
)
from ctxdbg.text.display import amount

_ANSWER_TO_FOLLOW = ("pause_turn", "compaction", "tool_calls", "tool_use", "function_call", "stop_sequence")
_ROOMY = 0.5
_NEARLY_EMPTY = 0.05
_RETRY = "Treat a blank reply as a failure and retry. The context had room, so look at its last message."


@dataclass(frozen=True)
class EmptyCompletion(Rule):
    """The model stops normally, and has said nothing.

    The reply is empty, or holds only a `<think>` tag or reasoning. No error is raised, so the user
    just sees a blank. An overfull context is a common cause, so the finding says how full the window
    was, or else how the turn compares with the largest that was answered, and what filled it. A reply
    that calls a tool is not empty, and one that ran into the output limit is `cut-off`.

    Example: a checkpointer keeps all reasoning and tool results. At 98,000 tokens the model
    answers `<think>` and nothing else, with `finish_reason: "stop"`.
    """

    id = "empty-completion"
    severity = Severity.ERROR
    fix = (
        "Treat a blank reply as a failure, and retry with a smaller context: leave out old reasoning and"
        f" shorten old tool results. {SAFE_TRIMMING}"
    )
    compares_turns = False

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        turns = answered(analysis)
        recorded = [turn for turn in turns if turn.call.reply.blocks is not None]
        yield from lacking(NO_REPLIES, len(recorded), sum(map(reply_is_missing, turns)) or not recorded)
        blank: defaultdict[str, list[Turn]] = defaultdict(list)
        spoken: defaultdict[str, list[Turn]] = defaultdict(list)
        for turn in recorded:
            if not all(map(_says_nothing, turn.call.reply.blocks or ())):
                spoken[turn.model].append(turn)
            elif _ended_normally(turn):
                blank[turn.model].append(turn)
            elif turn.call.reply.stop is Stop.UNKNOWN and not turn.call.request.rebuilt:
                yield NotRun("a blank reply has no stop reason", partly=len(recorded) > 1)
        for model, found in blank.items():
            yield self._report(analysis, found, spoken[model])

    def _report(self, analysis: Analysis, blank: list[Turn], spoken: list[Turn]) -> Finding:
        turn = earliest(blank)
        size, window = analysis.size(turn), analysis.window(turn)
        thought = any(block.kind is Kind.REASONING for block in turn.call.reply.blocks or ())
        largest = max((analysis.size(other) for other in spoken), key=lambda s: s.total, default=None)
        message = f"the reply {'holds only reasoning' if thought else 'is empty'}, at "
        message += f"{amount(size.total, size.exact)} tokens"
        roomy = bool(largest and size.total < _ROOMY * largest.total)
        if window:
            name = "effective window" if window.effective < window.size else "window"
            message += f" ({share_of(size.total, window.effective, size.exact)} of the {name})"
            roomy |= size.total < _NEARLY_EMPTY * window.effective
        elif largest:
            message += f"; the largest turn that was answered had {amount(largest.total, largest.exact)}"
        return self.finding(
            turn,
            message,
            subject=turn.model,
            tokens=size.total,
            times=len(blank),
            evidence=[filling(analysis, turn), *spread(blank)],
            fix=_RETRY if roomy else "",
        )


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
