"""Helpers and phrases that several rules use."""

from collections.abc import Iterable

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.analysis.tools.runs import ToolRun
from ctxdbg.model import Session, Turn
from ctxdbg.rules.base import Coverage
from ctxdbg.support.text.call_names import file_of, target_of
from ctxdbg.support.text.display import amount, quote
from ctxdbg.support.text.regex import lazy_regex

NO_REPLIES = "no replies recorded"
NO_SESSION_IDS = "no session ids"
NO_USAGE = "no usage recorded"
NO_WINDOW = "window unknown; set --window"
REBUILT = "requests rebuilt from an agent's log"

SAFE_TRIMMING = "Trim by tokens, not characters, and drop a tool call only together with its result."
NO_KNOWN_FIX = "The log does not show the cause, so there is no fix to suggest."
SUBAGENT_REPORT_FIX = "This is a sub-agent's report. Ask for a short one, with the details in a file."
STUCK_AGENT = "Interrupt the agent when it repeats itself, and tell it what to try instead."

_LONGEST_TARGET = 32
_BARE_TAGS = lazy_regex(r"(?:\s|</?think(?:ing)?>)*+")


def is_blank(text: str) -> bool:
    """Say whether a text holds only white space and reasoning tags."""
    return _BARE_TAGS.fullmatch(text) is not None


def coverage(reason: str, judged: int, unjudged: int) -> Coverage:
    return Coverage(judged > 0, reason if unjudged else "")


def answered(session: Session) -> list[Turn]:
    """Return the turns that the provider did not refuse."""
    return [turn for turn in session.turns_by_thread() if not turn.call.reply.error]


def reply_is_missing(turn: Turn) -> bool:
    """An agent's log may end on a request that was never sent; that is no gap in the recording."""
    return turn.call.reply.blocks is None and not turn.call.request.rebuilt


def earliest(turns: Iterable[Turn]) -> Turn:
    return min(turns, key=lambda turn: turn.order)


def filling(analysis: Analysis, turn: Turn) -> str:
    """Name the largest partitions of a turn."""
    size = analysis.size(turn)
    largest = sorted(size.partitions.items(), key=lambda item: -item[1])[:3]
    shares = (
        f"{name} {amount(tokens, size.exact_partitions)} ({tokens / size.total:.0%})"
        for name, tokens in largest
        if tokens * 20 >= size.total > 0
    )
    return f"the largest parts of the context: {', '.join(shares) or 'none that the log shows'}"


def share_of(tokens: int, whole: int, exact: bool) -> str:
    return "under 1%" if 100 * tokens < whole else f"{'' if exact else '~'}{tokens / whole:.0%}"


def is_subagent_report(run: ToolRun) -> bool:
    return kind_of(run.tool) is ToolKind.AGENT


def run_name(run: ToolRun) -> str:
    """Name a result by its tool, and by the file, command or query that it answers."""
    if not run.call or not (target := target_of(run.call)):
        return run.tool
    return f"{run.tool} {quote(target) if file_of(run.call) else quote(target, _LONGEST_TARGET)}"
