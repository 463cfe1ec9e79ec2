"""`advise`: what recurs in a project, without secrets, and checked against the project's instructions."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.model import Client, Cost, TurnRef
from ctxdbg.pipeline.advice.advising import advice_for
from ctxdbg.pipeline.advice.instructions import (
    InstructionLine,
    file_read_by,
    lines_stating,
    read_instructions,
)
from ctxdbg.pipeline.advice.items import Advice, AdviceKind, Destination
from ctxdbg.pipeline.advice.project import Occurrence, Project, count_sessions
from ctxdbg.pipeline.results import SessionLocation
from ctxdbg.rewrite.redaction.removal import secret_remover
from ctxdbg.support.text.display import enumerated, excerpt, quote

_EXAMPLES = 2
_LONGEST_SUBJECT = 160
_LONGEST_LEAD_IN = 15
_MOST_MODELS = 2
_CLAUDE_HOOKS = {
    AdviceKind.REQUEST: "a Stop hook that checks it, and exits with 2 to send the agent back",
    AdviceKind.FAILURE: "a PreToolUse hook that corrects the call, or exits with 2 to refuse it",
    AdviceKind.WASTE: "a PreToolUse hook that narrows the call, or exits with 2 to refuse it",
}
_OTHER_HOOK = "a hook that checks it, such as git's pre-commit hook"


class AdviceOccurrence(NamedTuple):
    turn: TurnRef
    line: int


class AdviceExample(NamedTuple):
    text: str
    turn: TurnRef
    location: SessionLocation
    client: Client | None
    is_buried: bool
    """True if the example may be below the first line of its message or result."""


class AdviceItem(NamedTuple):
    kind: AdviceKind
    text: str
    """Trace text in it stands between quotation marks, as in a finding."""
    fix: str
    paste_into: str
    """The file to paste the fix into. Empty if the fix is an action for the user."""
    note: str
    """What the instruction files already say about it."""
    sessions: int
    tokens: int
    cost: Cost | None
    last_seen: float | None
    clean_sessions: int
    """If it is solved, the sessions since it was last seen. Otherwise 0."""
    examples: list[AdviceExample]
    occurrences: list[AdviceOccurrence]


class AdviceView(Struct, frozen=True):
    sessions: int
    left_out: int
    """How many of the oldest sessions were left out, because there were too many."""
    session_ids: list[str]
    items: list[AdviceItem]


def advice_view(
    project: Project, patterns: Sequence[re.Pattern[str]] = (), here: Path | None = None
) -> AdviceView:
    """Read the instructions in the sessions' working folder, or else `here`. Without `here`, read none."""
    named = Counter(session.folder for session in project.sessions if session.folder).most_common(1)
    folders = [*(Path(folder) for folder, _ in named if _is_local(folder)), here] if here else []
    instructions = read_instructions(folders)
    found = advice_for(project)
    hide = secret_remover((text for advice in found for text in _texts(advice)), patterns)
    return AdviceView(
        len(project.sessions),
        project.total - len(project.sessions),
        sorted(session.id for session in project.sessions),
        [_item(advice, instructions, hide) for advice in found],
    )


def _is_local(folder: str) -> bool:
    """Windows would connect to the host of a path such as `//host/share`, and a log is untrusted."""
    return Path(folder).is_absolute() and not folder.startswith(("//", "\\\\", "/\\", "\\/"))


def _texts(advice: Advice) -> list[str]:
    return [*advice.subjects, advice.fix.text, *(example.text for example in _examples(advice.occurrences))]


def _item(advice: Advice, instructions: Sequence[InstructionLine], hide: Callable[[str], str]) -> AdviceItem:
    occurrences = sorted(advice.occurrences, key=lambda occurrence: (occurrence.turn.order, occurrence.line))
    fix, paste_into, note = advice.fix.text, str(advice.fix.destination), ""
    if advice.fix.destination is Destination.INSTRUCTIONS:
        fix, paste_into, note = _against_instructions(advice, occurrences, instructions)
    return AdviceItem(
        advice.kind,
        advice.title.format(*(quote(hide(subject), _LONGEST_SUBJECT) for subject in advice.subjects)),
        " ".join(hide(fix).split()),
        paste_into,
        note,
        count_sessions(occurrences),
        advice.tokens,
        advice.cost,
        occurrences[-1].time,
        advice.clean_sessions,
        [
            _example(occurrence, hide(occurrence.text), advice.kind)
            for occurrence in _examples(advice.occurrences)
        ],
        [AdviceOccurrence(occurrence.turn, occurrence.line) for occurrence in occurrences],
    )


def _example(occurrence: Occurrence, text: str, kind: AdviceKind) -> AdviceExample:
    session, start = occurrence.session, text.find(occurrence.focus)
    text = text[start:] if start > _LONGEST_LEAD_IN else text
    is_buried = kind is AdviceKind.FAILURE or bool(occurrence.focus)
    return AdviceExample(text, occurrence.turn, session.location, session.observed.client, is_buried)


def _examples(best_first: Sequence[Occurrence]) -> list[Occurrence]:
    """Take the best example, and the best from another session. Prefer one with different wording."""
    first = best_first[0]
    others = [occurrence for occurrence in best_first if occurrence.session is not first.session]
    return [first, *sorted(others, key=lambda occurrence: occurrence.text == first.text)][:_EXAMPLES]


def _against_instructions(
    advice: Advice, occurrences: Sequence[Occurrence], instructions: Sequence[InstructionLine]
) -> tuple[str, str, str]:
    """Return the fix, where to paste it, and a note."""
    clients = [client for occurrence in occurrences if (client := occurrence.session.observed.client)]
    if not clients:
        return advice.fix.text, "the system prompt", ""
    files = sorted({file_read_by(client) for client in clients})
    stating = {line.family: line for line in reversed(lines_stating(advice.fix, instructions))}
    if not stating:
        return advice.fix.text, " and ".join(files), ""
    lacking = [file for file in files if file not in stating]
    line = next((stating[file] for file in files if file in stating), next(iter(stating.values())))
    place = f"{line.file}:{line.number}"
    # Other agents differ in which files they read, so nothing is claimed of them.
    if blind := [
        c for c in (Client.CLAUDE_CODE, Client.CODEX) if c in clients and file_read_by(c) in lacking
    ]:
        agent = "Claude Code" if blind[0] is Client.CLAUDE_CODE else "Codex"
        return advice.fix.text, file_read_by(blind[0]), f"It is only in {place}, which {agent} does not read."
    if advice.clean_sessions:
        return advice.fix.text, "", f"It is in {place}."
    last = occurrences[-1]
    models = enumerated((excerpt(o.model, 40) for o in reversed(occurrences) if o.model), _MOST_MODELS)
    note = f"It is already in {place}, and {models or 'the model'} still missed it"
    if last.time is None or line.changed > last.time:
        note += ", unless that line is newer than these sessions"
    hook = _CLAUDE_HOOKS[advice.kind] if Client.CLAUDE_CODE in clients else _OTHER_HOOK
    return f"Enforce it with {hook}.", "", f"{note}."
