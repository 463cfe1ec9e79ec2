import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.analysis.tools.runs import arguments_of, distinct_results
from ctxdbg.model import Block, Finding, Kind, Part, Partition, Session, Severity, Turn
from ctxdbg.rules.base import Rule, show_command
from ctxdbg.rules.grouping import Grouping
from ctxdbg.rules.memory.blank_sections import BlankSection, blank_sections
from ctxdbg.support.text import garbling
from ctxdbg.support.text.call_names import file_of
from ctxdbg.support.text.display import listed, plural, quote
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.lines import by_line
from ctxdbg.support.text.regex import lazy_regex

_PLACES = {
    Partition.SYSTEM: "the system prompt",
    Partition.KEY_FACTS: "the key facts block",
    Partition.RETRIEVAL: "the retrieved text",
    Partition.USER: "the prompt",
}
_CODE_ARGUMENTS = {"command", "cmd", "script", "pattern", "expression", "chars"}
_CODE_TOOL = lazy_regex(r"python|console|(?<![a-z])(?:exec|code|diff|git|repl)(?![a-z])")
_FILE_ARGUMENT = lazy_regex(r'"[^"\s@]{1,300}\.[a-z]{1,6}"')
_SLOT = lazy_regex(
    r"^(?:context|question|query|input|history|documents|data|profile|上下文|问题|资料)[:：]\s*(.{1,120})$",
    re.IGNORECASE | re.MULTILINE,
)
"""A line of an application's template, in a user message."""


class _Damage(NamedTuple):
    subject: str
    find: Callable[[str], list[str]]
    noun: str
    fix: str


_OBJECT = _Damage(
    "unserialised value",
    garbling.unserialised,
    "unserialised value",
    "Convert the value to text, for example as JSON. If it is a promise or a coroutine, await it first.",
)
_VARIABLE = _Damage(
    "unfilled variable",
    garbling.unfilled,
    "unfilled placeholder",
    "Fill in the template before sending it, and make a missing variable an error.",
)
_ENCODING = _Damage(
    "wrong encoding",
    garbling.misdecoded,
    "wrongly decoded passage",
    "Decode the bytes with the encoding that they were written in, for example UTF-8.",
)
_CHARACTER = _Damage(
    "broken character",
    garbling.broken_characters,
    "broken character",
    "Decode the text with the right encoding before you shorten it. Never cut it by bytes.",
)
_ALL = (_OBJECT, _VARIABLE, _ENCODING, _CHARACTER)
_IN_SOURCE_CODE = (_ENCODING, _CHARACTER)
_damaged_lines = by_line(lambda line: [damage for damage in _ALL if damage.find(unescape(line))])


@dataclass(frozen=True)
class GarbledContent(Rule[Finding]):
    """A prompt, retrieved text or a tool result is garbled or has an empty section.

    The rule looks for objects that were never converted to text, unfilled template variables and encoding
    errors. These are errors in a prompt, and warnings elsewhere. It ignores source code, command output and
    what the user typed.

    A section that a prompt announces but leaves empty, such as a knowledge base, is a warning. It is a note
    if most turns fill the section.

    Example: the system prompt reads "Current stock: [object Object]".
    """

    id = "garbled-content"
    group = "memory"
    severity = Severity.ERROR
    fix = "Find the code that builds this text, and test it with real values."
    revision = 2
    compares_turns = False
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        seen: set[Part] = set()
        for turn in session.turns_by_thread():
            # A coding agent's prompts are its maker's, and hold the user's files.
            for part in analysis.step(turn).arrived if not turn.call.request.client else ():
                if part.partition in _PLACES and part.block.kind is Kind.TEXT and part not in seen:
                    seen.add(part)
                    if not turn.summariser and (damaged := _in_prompt(part.text, part.typed, part.partition)):
                        yield self._report(turn, part, _PLACES[part.partition], *damaged)
        for run in distinct_results(analysis, session):
            if not run.error and (damaged := _in_result(run.result.text, run.call, run.turn)):
                yield self._report(run.turn, run.result, f"the result of {run.tool}", *damaged, tool=run.tool)
        yield from map(self._blank, blank_sections(analysis, session))

    def _blank(self, section: BlankSection) -> Finding:
        return self.finding(
            section.turn,
            f"the prompt announces {quote(section.label)}, but that section is empty",
            severity=Severity.WARNING if section.blank > section.filled else Severity.NOTE,
            subject=f"empty section {section.label[:60]}",
            evidence=section.evidence(),
            block=section.block,
            command=show_command(section.turn),
            fix="Check that the code that fills this section runs. If it finds nothing, say so in the"
            " prompt.",
            revision=2,
        )

    def _report(
        self, turn: Turn, part: Part, place: str, damage: _Damage, marks: list[str], tool: str = ""
    ) -> Finding:
        shown = listed(map(quote, dict.fromkeys(marks)), 3)
        in_prompt = part.partition not in (Partition.RETRIEVAL, Partition.TOOL_RESULTS)
        return self.finding(
            turn,
            f"{place} contains {plural(len(marks), damage.noun)}: {shown}",
            severity=None if in_prompt else Severity.WARNING,
            subject=f"{damage.subject} in {tool or part.partition}",
            tool=tool,
            block=part.block,
            command=show_command(turn, "" if part.typed else part.partition),
            fix=damage.fix,
        )


@lru_cache(maxsize=256)
def _in_prompt(text: str, typed: bool, partition: Partition) -> tuple[_Damage, list[str]] | None:
    if partition is Partition.RETRIEVAL and garbling.is_source_code(text):
        return _first(unescape(text), _IN_SOURCE_CODE)
    if not typed:
        # Check each line first: a prompt often differs from the last one in only a line.
        return _first(unescape(text), _ALL) if any(_damaged_lines(text)) else None
    # People paste such text to ask about it. It is a program's fault only if it fills a whole slot.
    prose = "".join(text.split("```")[::2])
    slots = () if garbling.is_source_code(prose) else _SLOT.finditer(prose)
    values = [*(slot[1].strip() for slot in slots), text.strip()[:200]]
    for damage in (_OBJECT, _VARIABLE):
        if marks := [value for value in dict.fromkeys(values) if _is_only(value, damage)]:
            return damage, marks
    return None


def _in_result(text: str, call: Block | None, turn: Turn) -> tuple[_Damage, list[str]] | None:
    if len(text) < 1_000 and _is_only(text.strip(), _OBJECT):
        return (_OBJECT, [text.strip()]) if not (call and _runs_code(call)) else None
    if call is None or turn.call.request.client or _runs_code(call):
        return None
    text = unescape(text)
    # A file or a page may be source code, but it should still be decoded correctly.
    is_file = file_of(call) or _FILE_ARGUMENT.search(call.text)
    source = is_file or "</" in text or garbling.is_source_code(text.replace("\\n", "\n"))
    return _first(text, _IN_SOURCE_CODE if source else _ALL)


def _runs_code(call: Block) -> bool:
    takes_code = kind_of(call.name) in (ToolKind.SHELL, ToolKind.SEARCH) or _CODE_TOOL.search(
        call.name.lower()
    )
    return bool(takes_code or _CODE_ARGUMENTS & arguments_of(call).keys())


def _is_only(text: str, damage: _Damage) -> bool:
    marks = damage.find(text)
    return bool(marks) and not text.replace(marks[0], "").strip(', "')


def _first(text: str, damages: tuple[_Damage, ...]) -> tuple[_Damage, list[str]] | None:
    return next(((damage, marks) for damage in damages if (marks := damage.find(text))), None)
