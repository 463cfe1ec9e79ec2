"""How reports name turns, blocks and numbers."""

import shlex
from pathlib import Path

from ctxdbg.model import MAIN, Cost, Entry, Finding, Identity, Part, ThreadRef, TurnRef
from ctxdbg.output.terminal.page import Piece, styled
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.views.turns import TraceView

_UUID = lazy_regex(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}")
"""A random one. Those that start with the time share their start."""

_RESTORE = ("rerun", "--restore", "--bad", "REGEX")
_BLAME = ("blame", "--bad", "REGEX")
_EXPERIMENTS = {
    "lost-fact": _RESTORE,
    "stale-fact": _RESTORE,
    "buried-fact": ("rerun", "--add", "TEXT", "--bad", "REGEX"),
    "invented-fact": ("rerun", "--without", "summary", "--bad", "REGEX"),
    "retrieval-quality": ("rerun", "--without", "retrieval", "--bad", "REGEX"),
    "empty-completion": ("blame", "--bad", r"^\s*$"),
    "repeated-text": _BLAME,
    "stale-plan": _BLAME,
    "unexecuted-call": _BLAME,
}
"""For each rule whose findings may or may not explain a bad answer: the command that tests it."""


def signed(change: int) -> str:
    return f"{change:+,}".replace("-", "−") if change else "0"


def percent(part: float, whole: float, *, exact: bool = True) -> str:
    share = 100 * part / whole if whole else 0
    return "<1%" if 0 < share < 0.5 else f"{'' if exact else '~'}{share:.0f}%"


def dollars(cost: Cost) -> str:
    """Write cents, and for a small sum its fractions."""
    if 0 < cost.dollars < 0.00005:
        return "<$0.0001"
    in_cents = not cost.dollars or cost.dollars >= (0.1 if cost.estimated else 1)
    decimals = 2 if in_cents else 3 if cost.estimated and cost.dollars >= 0.01 else 4
    figure = f"{cost.dollars:,.{decimals}f}"
    return f"{'~' if cost.estimated else ''}${figure}"


def agent_name(name: str) -> str:
    return excerpt(name, 40)


def short_path(path: str) -> str:
    """Drop the working folder from the front of a path."""
    here = Path.cwd()
    return str(Path(path).relative_to(here)) if Path(path).is_relative_to(here) else path


def origin(turn: TurnRef) -> str:
    return f"{Path(turn.path).name}:{turn.line}"


def _short(session: str) -> str:
    """The start of a UUID is enough for `--session`."""
    return session[:8] if _UUID.fullmatch(session) else session


def thread_title(thread: ThreadRef) -> str:
    session = thread.session
    guessed = " (no ids in the log)" if session.identity is Identity.INFERRED else ""
    return f"session {_short(session.id)}{guessed}" + (
        "" if thread.name == MAIN else f" · thread {thread.name}"
    )


def turn_title(turn: TurnRef, trace: TraceView) -> str:
    """Name a turn with as much of its address as this trace needs."""
    session = [excerpt(_short(turn.session.id), 24)] if trace.sessions > 1 else []
    thread = [] if turn.thread.main else [excerpt(turn.thread.name, 24)]
    return " ".join([*session, *thread, f"turn {turn.number}"])


def late_start(trace: TraceView) -> list[str]:
    first = trace.late_start
    caveat = (
        f"The trace starts at turn {first}. What was said earlier is dated then, and findings may differ."
    )
    return [caveat] if first else []


def preview(part: Part, limit: int = 200) -> str:
    if part.block.encrypted:
        return "(encrypted)"
    return excerpt(unescape(part.text[: limit * 8]), limit) or "(empty)"


def block_title(entry: Entry, limit: int = 200) -> Piece:
    """Name a block on one line: by its file, command or query where it has one, else by how it starts."""
    if entry.target:
        return styled((entry.tool, "bold"), f" {entry.target}")
    name = entry.tool or (entry.part.source.title if entry.part.source else "")
    return styled((f"{name} " if name else "", "bold"), preview(entry.part, limit))


def authorship(part: Part) -> list[str]:
    """Return the remark for a text in a user message that the user did not write."""
    if not part.injected:
        return []
    return [f"from {excerpt(part.source.title, 40)}" if part.source else "not typed by the user"]


def selectors(thread: ThreadRef, trace: TraceView) -> list[str]:
    """The flags that pick this thread out of the trace."""
    session = [("--session", thread.session.id)] if trace.sessions > 1 else []
    flags = session + ([] if thread.main else [("--thread", thread.name)])
    return [word for flag in flags for word in (["=".join(flag)] if flag[1].startswith("-") else flag)]


def command_line(*arguments: str) -> str:
    """Write a command that is safe to paste, whatever trace text is in it."""
    return " ".join(["ctxdbg", *(shlex.quote(" ".join(argument.splitlines())) for argument in arguments)])


def next_command(finding: Finding, trace: TraceView) -> str:
    """It names no trace, because a command that is given none takes the one last opened."""
    return command_line(*finding.command, *selectors(finding.turn.thread, trace))


def experiment_command(finding: Finding, trace: TraceView) -> str:
    """Return the command that tests whether a finding changed the answer, or "" if none could."""
    experiment = _EXPERIMENTS.get(finding.rule)
    if not experiment or (experiment is _RESTORE and not finding.sentences):
        return ""
    command, *flags = experiment
    turn = [f"turn{finding.turn.number}", *selectors(finding.turn.thread, trace)]
    return command_line(command, *turn, *flags, "--endpoint", "URL")
