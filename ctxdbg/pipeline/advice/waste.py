"""Groups what costs money in session after session."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from statistics import median

from ctxdbg.analysis.cost.prices import total_cost
from ctxdbg.model import Client
from ctxdbg.pipeline.advice.items import Advice, AdviceKind, Destination, Fix
from ctxdbg.pipeline.advice.observations import Expense, WasteKind
from ctxdbg.pipeline.advice.project import FEWEST_SESSIONS, ObservedSession, Project
from ctxdbg.support.text.display import amount
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import Words, base_name, is_plain

_TITLES = {
    WasteKind.FILE: "{} (SIZE tokens) is read whole again and again",
    WasteKind.COMMAND: "{} prints SIZE tokens",
    WasteKind.TOOL: "{} returns SIZE tokens",
    WasteKind.TERMINAL_CODES: "terminal codes take SIZE tokens of a result",
    WasteKind.SERVER: "the MCP server {} takes SIZE tokens and is never called",
    WasteKind.MODEL_SWITCH: "{} switches the model, which rebuilds SIZE tokens of cache",
}
_DOLLARS_LIKE_A_SESSION = 0.5
"""In the ranking, this many wasted dollars count as much as one session with a failure."""
_TOKENS_LIKE_A_SESSION = 1_000_000
_COSTLY = 1.0
"""Waste that costs this many dollars is reported after only two sessions."""
_PRINTS_PROGRESS = lazy_regex(r"test|lint|build|check|verify|install|commit|push|make|jest|tsc|\bci\b")
_QUIET = lazy_regex(r"-q|--(?:quiet|silent|dots?|reporter|only-failures|limit|short|brief|oneline|tb)\b.*")
_SMALLER = 0.25


def recurring_waste(project: Project) -> Iterator[Advice]:
    called = {_server_id(name) for session in project.sessions for name in session.observed.servers_called}
    groups: defaultdict[tuple[WasteKind, str], list[tuple[ObservedSession, Expense]]] = defaultdict(list)
    for session in project.sessions:
        for expense in session.observed.expenses:
            name = session.relative(expense.name) if expense.kind is WasteKind.FILE else expense.name
            is_used = expense.kind is WasteKind.SERVER and _server_id(name) in called
            is_outside = expense.kind is WasteKind.FILE and session.is_outside(name)
            if not is_used and not is_outside:
                groups[expense.kind, name].append((session, expense))
    for (kind, name), members in groups.items():
        sessions, cost = len({session for session, _ in members}), total_cost(e.cost for _, e in members)
        if sessions >= FEWEST_SESSIONS or (sessions > 1 and cost and cost.dollars >= _COSTLY):
            yield _advice(project, kind, name, members)


def _server_id(name: str) -> str:
    """A client replaces the punctuation in a server's name when it names that server's tools."""
    return re.sub(r"\W|_", "", name)


def _advice(
    project: Project, kind: WasteKind, name: str, members: Sequence[tuple[ObservedSession, Expense]]
) -> Advice:
    expenses = [expense for _, expense in members]
    size, tokens = round(median(e.size for e in expenses)), sum(e.tokens for e in expenses)
    cost = total_cost(expense.cost for expense in expenses)
    largest_first = sorted(members, key=lambda member: -member[1].tokens)
    ((client, _),) = Counter(session.observed.client for session, _ in members).most_common(1)
    return Advice(
        AdviceKind.WASTE,
        _TITLES[kind].replace("SIZE", amount(size, exact=False)),
        (_short_path(name) if kind is WasteKind.FILE else name,) if name else (),
        [s.occurrence(e.place, _example(e)) for s, e in largest_first],
        _fix(project, kind, name, size, client),
        weight=cost.dollars / _DOLLARS_LIKE_A_SESSION if cost else tokens / _TOKENS_LIKE_A_SESSION,
        tokens=tokens,
        cost=cost,
        sort=kind,
        had_chance=partial(_had_chance, kind, name),
    )


def _had_chance(kind: WasteKind, name: str, session: ObservedSession) -> bool:
    """A file is not solved only because the work has moved to other files."""
    if kind is WasteKind.FILE:
        return any(path.endswith(name) for path in session.observed.edited)
    return kind is not WasteKind.COMMAND or tuple(name.split()) in session.commands


def _short_path(path: str) -> str:
    """Many files are named like `index.ts`, so a short name keeps its folders."""
    return base_name(path) if len(PurePosixPath(path).stem) > len("index") else "/".join(path.split("/")[-3:])


def _example(expense: Expense) -> str:
    turns = round(expense.tokens / (expense.size or 1))
    carried = f" for {turns:,} turns" if turns > 1 else ""
    return f"{amount(expense.size, exact=False)} tokens{carried}"


def _fix(project: Project, kind: WasteKind, name: str, size: int, client: Client | None) -> Fix:
    match kind:
        case WasteKind.FILE if is_plain(name):
            text = f"Don't read large files such as `{_short_path(name)}` whole: search, then read a range."
            return Fix(text, is_stated_in=lambda line: base_name(name) in line and _says_large(line))
        case WasteKind.FILE:
            return Fix("Split the file, or tell the agent to read only a part of it.", Destination.NOWHERE)
        case WasteKind.COMMAND if project.has_worked(words := tuple(name.split())):
            return _quieter(project, words, size)
        case WasteKind.TOOL if client and is_plain(name):
            return Fix(f"`{name}` returns a lot: ask it for less, or call it from a sub-agent.")
        case WasteKind.TERMINAL_CODES:
            return _without_colour(client)
        case WasteKind.SERVER:
            return _without_server(name, client)
        case WasteKind.MODEL_SWITCH if name == "/model":
            return Fix("Choose the model when a session starts, or just after /compact.", Destination.NOWHERE)
        case WasteKind.MODEL_SWITCH:
            text = f"Delete the `model:` line from the file that defines `{name}`."
            return Fix(text, Destination.NOWHERE)
    text = "Make it return less: the totals and the first rows, with only the fields that the model uses."
    return Fix(text, Destination.NOWHERE)


def _says_large(line: str) -> bool:
    return any(word in line.lower() for word in ("large", "big", "huge", "whole", "大", "整个"))


def _quieter(project: Project, name: Words, size: int) -> Fix:
    """Prefer a quiet flag with which the command has worked here, and printed little."""
    endings: Counter[Words] = Counter()
    for session in project.sessions_running[name]:
        small = (
            words for words in session.commands[name] if session.observed.worked[words] <= _SMALLER * size
        )
        endings.update({ending for words in small for ending in _quiet_flags(words)})
    command = " ".join(name)
    proven = [" ".join(ending) for ending, sessions in endings.most_common() if sessions >= 2]
    if not proven and not _PRINTS_PROGRESS.search(command):  # Cutting off the end would lose data.
        text = f"`{command}` prints a lot: always filter it, and ask only for the fields that you need."
        return Fix(text, is_stated_in=lambda line: command in line and "filter" in line)
    ending = proven[0] if proven else "2>&1 | tail -n 40"
    return Fix(
        f"`{command}` prints a lot: end the command with `{ending}`.",
        is_stated_in=lambda line: command in line and (ending in line or "| tail" in line),
    )


def _quiet_flags(words: Words) -> Iterator[Words]:
    for position, word in enumerate(words if "|" not in words else ()):
        if _QUIET.fullmatch(word) and is_plain(word):
            value = words[position + 1 : position + 2] if word in ("--limit", "--reporter") else ()
            yield (word, *filter(is_plain, value))


def _without_colour(client: Client | None) -> Fix:
    match client:
        case Client.CLAUDE_CODE:
            return Fix('"env": {"NO_COLOR": "1"}', Destination.CLAUDE_SETTINGS)
        case Client.CODEX:
            return Fix('shell_environment_policy.set.NO_COLOR = "1"', Destination.CODEX_SETTINGS)
        case Client.OTHER:
            return Fix("export NO_COLOR=1", Destination.SHELL)
    return Fix("Run the tool's commands with NO_COLOR=1, or strip the codes.", Destination.NOWHERE)


def _without_server(name: str, client: Client | None) -> Fix:
    if client is Client.CLAUDE_CODE and is_plain(name):
        return Fix(f"/mcp disable {name}", Destination.CLAUDE_PROMPT)
    if client is Client.CODEX and is_plain(name):
        return Fix(f"mcp_servers.{json.dumps(name)}.enabled = false", Destination.CODEX_SETTINGS)
    return Fix("Switch that server off for this project.", Destination.NOWHERE)
