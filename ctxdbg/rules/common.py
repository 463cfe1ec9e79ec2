"""What rules share: how they gather a cause, say what they lack, and describe a context."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ctxdbg.analysis import Analysis, Part, Step, memoized
from ctxdbg.model import Finding, Kind, Partition, Thread, Turn
from ctxdbg.rules.base import NotRun
from ctxdbg.text.display import amount, plural
from ctxdbg.tools.runs import UNNAMED, tool_runs

NO_REPLIES = "no replies recorded"
NO_SESSION_IDS = "no session ids"
NO_USAGE = "no usage recorded"
NO_WINDOW = "window unknown; set --window"
REBUILT = "requests rebuilt from an agent's log"

SAFE_TRIMMING = "Trim by tokens, not characters, and drop a tool call only together with its result."

_BARE_TAGS = re.compile(r"(?:\s|</?think(?:ing)?>)*+")


def is_blank(text: str) -> bool:
    """There is nothing in it but space and reasoning tags."""
    return _BARE_TAGS.fullmatch(text) is not None


def lacking(reason: str, judged: int, unjudged: int) -> Iterator[NotRun]:
    if unjudged:
        yield NotRun(reason, partly=judged > 0)


def answered(analysis: Analysis) -> list[Turn]:
    """The turns that the provider did not refuse."""
    return [turn for turn in analysis.trace.turns() if not turn.call.reply.error]


def reply_is_missing(turn: Turn) -> bool:
    """An agent's log may end on a request that was never sent; that is no gap in the recording."""
    return turn.call.reply.blocks is None and not turn.call.request.rebuilt


def earliest(turns: Iterable[Turn]) -> Turn:
    return min(turns, key=lambda turn: turn.order)


def spread(turns: Iterable[Turn]) -> list[str]:
    """An evidence line for a cause that holds on more than one turn."""
    distinct = set(turns)
    sessions = len({turn.session for turn in distinct})
    where = f" in {sessions:,} sessions" if sessions > 1 else ""
    return [f"this holds on {plural(len(distinct), 'turn')}{where}"] if len(distinct) > 1 else []


def filling(analysis: Analysis, turn: Turn) -> str:
    """Name the largest partitions of a turn."""
    size = analysis.size(turn)
    largest = sorted(size.partitions.items(), key=lambda item: -item[1])[:3]
    shares = (
        f"{name} {amount(tokens, size.exact_partitions)} ({tokens / size.total:.0%})"
        for name, tokens in largest
        if tokens * 20 >= size.total > 0
    )
    return f"filled by {', '.join(shares) or 'nothing that the log holds'}"


def share_of(tokens: int, whole: int, exact: bool) -> str:
    return "under 1%" if 100 * tokens < whole else f"{'' if exact else '~'}{tokens / whole:.0%}"


def steps_in_order(analysis: Analysis, thread: Thread) -> Iterator[Step]:
    """Yield what changed from each turn to the next, also across a rewind, to keep a running state."""
    last = None
    for turn in thread.turns:
        yield analysis.step(turn) if turn.previous is last else analysis.diff(last, turn)
        last = turn


def tool_of(analysis: Analysis, thread: Thread, part: Part) -> str:
    """The tool that a part calls or answers, if any."""
    if part.block.kind is Kind.TOOL_RESULT:
        return _tools_by_result(analysis, thread).get(part, "")
    return part.block.name if part.block.kind is Kind.TOOL_CALL else ""


@memoized
def _tools_by_result(analysis: Analysis, thread: Thread) -> dict[Part, str]:
    return {run.result: run.tool for run in tool_runs(analysis, thread) if run.tool != UNNAMED}


def show_command(turn: Turn, partition: Partition | str) -> tuple[str, ...]:
    return ("show", f"turn{turn.number}", "--partition", partition)


def one_per_subject(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Keep the earliest of each subject's worst findings, with the tokens and times of them all."""
    by_subject: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_subject[finding.subject].append(finding)
    for group in by_subject.values():
        first = min(group, key=lambda f: (f.turn.doubtful, f.severity.rank, f.turn.order))
        others = list(
            dict.fromkeys(f.turn.session for f in group if f.turn.session is not first.turn.session)
        )
        turns = len({finding.turn for finding in group})
        if others:
            spread = [f"the same happens in {plural(len(others), 'more session')}"]
        else:
            spread = [f"the same happens on {plural(turns - 1, 'more turn')}"] if turns > 1 else []
        tokens = sum(finding.tokens for finding in group)
        times = sum(finding.times for finding in group)
        yield replace(first, tokens=tokens, times=times, evidence=(*first.evidence, *spread))
