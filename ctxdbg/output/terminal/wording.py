"""How reports name turns, blocks and numbers."""

import shlex
from collections.abc import Callable, Iterable
from pathlib import Path

from ctxdbg.model import MAIN, Api, Cost, Entry, Event, Finding, Identity, Kind, Part, ThreadRef, TurnRef
from ctxdbg.output.terminal.page import Piece, styled
from ctxdbg.support.text.display import amount, excerpt, listed, plural
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.views.turns import CallTotals, TraceView

_UUID = lazy_regex(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}")
"""A random UUID. Time-based ones cannot be shortened, because many have the same start."""

_RESTORE = ("rerun", "--restore", "--bad", "REGEX")
_BLAME = ("blame", "--bad", "REGEX")
EXPERIMENTS = {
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

_EVENT_MEANINGS = {
    Event.COMPACTED: "a summary replaced the history",
    Event.TRIMMED: "history was dropped or shortened, with no summary",
    Event.RESTARTED: "the whole history was dropped, with no summary",
    Event.SHRANK: "the input got smaller, and the log does not show what was dropped",
    Event.FAILED: "the call returned an error",
    Event.RETRIED: "the previous request was sent again",
    Event.BRANCHED: "this turn continues an earlier turn, not the previous one",
    Event.REWOUND: "the conversation later went back to before this turn",
    Event.ASIDE: "a side call, such as for a title; the conversation does not use it",
    Event.SUMMARISER: "this call wrote a summary of the history",
    Event.HAND_OFF: "another agent passed the conversation to this one",
}
UNLOGGED_MEANING = "unlogged: tokens that the provider counted but the log does not show"


def event_meanings(events: Iterable[Event]) -> list[str]:
    return [f"{event}: {_EVENT_MEANINGS[event]}" for event in dict.fromkeys(events)]


def signed(change: int) -> str:
    return f"{change:+,}".replace("-", "−") if change else "0"


def percent(part: float, whole: float, *, exact: bool = True) -> str:
    share = 100 * part / whole if whole else 0
    return "<1%" if 0 < share < 0.5 else f"{'' if exact else '~'}{share:.0f}%"


def dollars(cost: Cost) -> str:
    """Format a cost in cents, or with more decimals if it is small."""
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
    name = "" if thread.name == MAIN else f" · thread {thread.name}"
    return f"session {_short(session.id)}{guessed}{name}"


def turn_title(turn: TurnRef, trace: TraceView) -> str:
    """Name a turn with as much of its address as this trace needs."""
    session = [excerpt(_short(turn.session.id), 24)] if trace.sessions > 1 else []
    thread = [] if turn.thread.main else [excerpt(turn.thread.name, 24)]
    return " ".join([*session, *thread, f"turn {turn.number}"])


def late_start(trace: TraceView) -> list[str]:
    if not (first := trace.late_start):
        return []
    return [f"The trace starts at turn {first}, so earlier messages are shown as said at turn {first}."]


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


def block_name(entry: Entry) -> str:
    return entry.name or (entry.part.block.name if entry.part.block.kind is Kind.OTHER else "")


def block_details(entry: Entry, api: Api, exact: bool) -> str:
    part = entry.part
    details = [entry.placed.address(api), f"{amount(entry.tokens, exact)} tokens"]
    if part.block.failed:
        details.append("failed")
    if part.injected:
        details.append(f"from {excerpt(part.source.title, 40)}" if part.source else "not typed by the user")
    return " · ".join(details)


def short_amount(tokens: int, exact: bool) -> str:
    for size, letter in ((10**9, "B"), (10**6, "M")):
        if tokens >= size:
            return f"{'' if exact else '~'}{tokens / size:,.1f}{letter}"
    return amount(tokens, exact)


def cost_sentence(totals: CallTotals, write: Callable[[int, bool], str] = amount) -> str:
    output = f" and {write(totals.output, totals.exact_output)} output" if totals.output else ""
    tokens = f"{write(totals.input, totals.exact_input)} input{output} tokens"
    if totals.cost is None:
        return f"{tokens}; no price is known"
    unpriced = f"; no price for {plural(totals.unpriced, 'call')}" if totals.unpriced else ""
    return f"{dollars(totals.cost)} for {tokens}{unpriced}"


def unpriced_sentence(totals: CallTotals, models: Iterable[str]) -> str:
    names = listed((excerpt(model or "an unnamed model", 40) for model in models), 2)
    return f"No price for {plural(totals.unpriced, 'call')} to {names}. Set it under [prices] in ctxdbg.toml."


def selectors(thread: ThreadRef, trace: TraceView) -> list[str]:
    """The flags that pick this thread out of the trace."""
    session = [("--session", thread.session.id)] if trace.sessions > 1 else []
    flags = session + ([] if thread.main else [("--thread", thread.name)])
    return [word for flag in flags for word in (["=".join(flag)] if flag[1].startswith("-") else flag)]


def command_line(*arguments: str) -> str:
    """Write a command that is safe to paste, whatever trace text is in it."""
    return " ".join(["ctxdbg", *(shlex.quote(" ".join(argument.splitlines())) for argument in arguments)])


def next_command(finding: Finding, trace: TraceView) -> str:
    """The command names no trace, so it uses the trace that was last opened."""
    return command_line(*finding.command, *selectors(finding.turn.thread, trace))


def experiment_command(finding: Finding, trace: TraceView) -> str:
    """Return the command that tests whether a finding changed the answer, or "" if none could."""
    experiment = EXPERIMENTS.get(finding.rule)
    if not experiment or (experiment is _RESTORE and not finding.sentences):
        return ""
    command, *flags = experiment
    turn = [f"turn{finding.turn.number}", *selectors(finding.turn.thread, trace)]
    return command_line(command, *turn, *flags, "--endpoint", "URL")
