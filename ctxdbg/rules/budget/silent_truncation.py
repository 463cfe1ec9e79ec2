from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.ingest.dialects.content import COMPACTION
from ctxdbg.model import Extent, Finding, Kind, Part, Partition, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Coverage, Rule, setting
from ctxdbg.rules.common import NO_USAGE, REBUILT, SAFE_TRIMMING, answered, coverage, earliest
from ctxdbg.rules.grouping import Grouping, earliest_first, most_tokens
from ctxdbg.support.text.display import amount
from ctxdbg.support.text.json import dig

_NEARLY = 0.15


@dataclass(frozen=True)
class SilentTruncation(Rule[Finding]):
    """The provider counted far fewer tokens than were sent, so it cut the input without saying so.

    Ollama does this past its context length, and the Responses API with `truncation: "auto"`. It is an
    error if our token count is exact, and a warning if it is an estimate. Cached tokens, media, reasoning
    and edits that the server reports are allowed for.

    Example: the request has 9,000 tokens and the server reports 4,096, turn after turn.
    """

    id = "silent-truncation"
    group = "budget"
    severity = Severity.ERROR
    fix = (
        "Raise the server's context length (for Ollama, num_ctx or OLLAMA_CONTEXT_LENGTH) or turn its"
        f" truncation off, and choose what to drop yourself. {SAFE_TRIMMING}"
    )
    compares_turns = False
    grouping = Grouping(earliest_first, most_tokens)

    share: float = setting(0.7, "it fires when the provider counts less than this share of what was sent")
    least_tokens: int = setting(500, "a smaller difference in tokens is ignored")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        turns = answered(session)
        as_sent = [turn for turn in turns if not turn.call.request.rebuilt]
        measured = [turn for turn in as_sent if turn.call.reply.usage.input]
        yield coverage(NO_USAGE, len(measured), len(as_sent) - len(measured))
        yield coverage(REBUILT, len(measured), len(turns) - len(as_sent))
        yield Coverage(bool(measured), NO_USAGE, tolerable=True)
        cut: defaultdict[str, dict[Turn, int]] = defaultdict(dict)
        for turn in measured:
            if self._falls_short(turn, analysis.counted(turn).tokens) and not _explained(analysis, turn):
                sent = _surely_sent(analysis, turn)
                if self._falls_short(turn, sent):
                    cut[turn.model][turn] = sent
        for same_model in cut.values():
            yield self._report(analysis, same_model)

    def _falls_short(self, turn: Turn, sent: int) -> bool:
        reported = turn.call.reply.usage.input or 0
        return reported < self.share * sent and sent - reported >= self.least_tokens

    def _report(self, analysis: Analysis, cut: dict[Turn, int]) -> Finding:
        turn = earliest(cut)
        exact, reported = analysis.meter(turn).exact, turn.call.reply.usage.input or 0
        return self.finding(
            turn,
            f"{amount(cut[turn], exact)} tokens were sent, but the provider counted only {reported:,}",
            severity=Severity.ERROR if exact else Severity.WARNING,
            subject=turn.model,
            tokens=max(sent - (other.call.reply.usage.input or 0) for other, sent in cut.items()),
            times=len(cut),
            evidence=[f"the model did not see {amount(cut[turn] - reported, False)} tokens"],
            extent=Extent(len(cut)),
        )


def _explained(analysis: Analysis, turn: Turn) -> bool:
    reply, counted = turn.call.reply, analysis.counted(turn).tokens
    summarised = reply.usage.passes or any(block.name == COMPACTION for block in reply.blocks or ())
    if summarised or dig(reply.diagnostics, "context_management", "applied_edits"):
        return True
    reported, cached = reply.usage.input or 0, (reply.usage.cache_read or 0) + (reply.usage.cache_write or 0)
    # Some gateways leave the cached tokens out of the input count, and some servers don't even name them.
    if reply.usage.cache_read is None and turn.previous:
        new = counted - analysis.counted(turn.previous).tokens
        answer = turn.previous.call.reply.usage.output or 0  # a local server still holds its own answer
        return (1 - _NEARLY) * (new - answer) <= reported <= (1 + _NEARLY) * new
    return cached > reported or (cached > 0 and abs(counted - cached - reported) <= _NEARLY * counted)


def _surely_sent(analysis: Analysis, turn: Turn) -> int:
    counted = analysis.counted(turn)
    unsure = max(_unsure(analysis, turn.thread)[turn], 0)
    compactions = _compactions(analysis, turn.thread)[turn]
    meter = analysis.meter(turn)
    unsure += 0 if meter.exact else meter.request(turn.call.request)  # a hidden preamble that we assume
    # The server ignores everything before a summary that it wrote.
    return 0 if compactions else counted.tokens - unsure - counted.partitions.get(Partition.REASONING, 0)


@memoized
def _unsure(analysis: Analysis, thread: Thread) -> dict[Turn | None, int]:
    """For each turn, the tokens whose cost we can only guess."""

    def guessed(part: Part, turn: Turn) -> int:
        opaque = part.block.kind in (Kind.MEDIA, Kind.OTHER) or part.block.server_side
        return analysis.tokens(part, turn) if opaque else 0

    return analysis.sum_over_parts(thread, guessed)


@memoized
def _compactions(analysis: Analysis, thread: Thread) -> dict[Turn | None, int]:
    """For each turn, how many of its summaries the server wrote."""
    return analysis.sum_over_parts(thread, lambda part, _: part.block.name == COMPACTION)
