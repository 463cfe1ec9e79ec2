import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.runs import ToolRun, distinct_results
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.rules.base import show_command
from ctxdbg.rules.common import run_name
from ctxdbg.rules.grouping import Grouping, grouped
from ctxdbg.rules.joining import JoinedRule
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import digest

_JSON_OPENING = lazy_regex(
    r"""\s{0,40}+(?:[\w ]{1,40}[:：]\s{0,8})?(?:```\w{0,8}\s{1,8})?"""
    r"""(?=(?:\[\s*+){0,8}\{\s*+["']|(?:\[\s*+){1,8}(?:["']|(?:-?[\d.]++,\s*+){4}))"""
)
_STRING = lazy_regex(r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""", re.DOTALL)
_BRACKET_OR_WORD = lazy_regex(r"[\[\]{}]|[^\s\[\]{},]++")
_ROOT = lazy_regex(
    r"\s{0,40}+(?:<!doctype html|<html|(?:<\?xml[^<>]*+>\s*+|(?=<\w++>\s*+<\w))<(?P<name>[\w:.-]++))",
    re.IGNORECASE,
)
_NOTICE = lazy_regex(
    r"(?:truncat|shorten|omitt|clipp|elid|abridg|abbreviat|trimm)\w*+(?![\"']?: ?false)"
    r"|cut (?:off|short|at|to)|too (?:long|large)|(?:showing|only the) first"
    r"|\bsnip|\d more\b|\bmore (?:rows|results|items|lines|char)"
    r"|截断|省略|截取|已略|过长|仅显示|只显示|未显示|还有 ?\d",
    re.IGNORECASE,
)
_NOTICE_ROOM = 300

_ASKS_FOR_BYTES = lazy_regex(r"\b(?:head|tail|cut|sed) -|\| ?(?:head|tail)\b|\[:\d+\]")
_ASKS_FOR_LINES = lazy_regex(r'"\w{0,12}(?:offset|range|lines?|limit)"|\b(?:head|grep) ')
_SHOWN_END = 40


class _Longest(NamedTuple):
    """A tool's longest results in one session. Plain text shows a cut only by their length."""

    tool: str
    length: int
    texts: frozenset[int]
    suspects: list[Finding]


@dataclass(frozen=True)
class TruncatedOutput(JoinedRule[_Longest]):
    """A tool's result was cut short and does not say so.

    The model takes the part for the whole, or invents what is missing. The rule finds JSON, XML or HTML
    that never closes, and plain results that all stop at the same round length. It ignores calls that asked
    for only a part, such as `head`.

    Example: `result[:4000]` leaves a list of laptops that ends in `{"name": "ThinkBook 14", "pri`.
    """

    id = "truncated-output"
    group = "tools"
    severity = Severity.WARNING
    fix = "Drop whole rows or fields before serialising, and say how many are left out and how to get them."
    compares_turns = False
    grouping = Grouping(once_per_text=True)

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | _Longest]:
        for runs in grouped(distinct_results(analysis, session), lambda run: run.tool):
            length = max(len(run.result.text) for run in runs)
            longest = [run for run in runs if len(run.result.text) == length and _is_round(length)]
            suspects: list[Finding] = []
            for run in runs:
                if inside := cut_structure(run.result.text):
                    yield from self._unannounced(analysis, run, inside)
                elif run in longest:
                    suspects += self._unannounced(analysis, run, "text")
            yield _Longest(
                runs[0].tool, length, frozenset(digest(run.result.text) for run in longest), suspects
            )

    def join(self, evidence: Sequence[_Longest]) -> Iterator[Finding]:
        for sessions in grouped(evidence, lambda longest: longest.tool):
            limit = max(longest.length for longest in sessions)
            at_limit = [longest for longest in sessions if longest.length == limit]
            if len({text for longest in at_limit for text in longest.texts}) > 1:
                yield from (suspect for longest in at_limit for suspect in longest.suspects)

    def _unannounced(self, analysis: Analysis, run: ToolRun, inside: str) -> Iterator[Finding]:
        text = run.result.text
        if not admits_cut(text) and not _asked_for_part(run):
            yield self.finding(
                run.turn,
                f"{run_name(run)} returned {inside} that breaks off after {len(text):,} characters,"
                " without saying so",
                run=run,
                tokens=analysis.tokens(run.result, run.turn),
                evidence=[f"it ends with {quote(text[-_SHOWN_END:])}"],
                command=(*show_command(run.turn, run.result.partition), "--full"),
                agent_fix="Have the agent save such output to a file and query that.",
            )


def cut_structure(text: str) -> str | None:
    """Return "JSON", "HTML" or "XML" where the text opens one and ends inside it."""
    if opening := _JSON_OPENING.match(text):
        return "JSON" if _ends_inside(text[opening.end() :]) else None
    if root := _ROOT.match(text):
        whole = f"</{root['name'] or 'html'}".lower() in text.lower() or text.rstrip().endswith(">")
        return None if whole else "XML" if root["name"] else "HTML"
    return None


def admits_cut(text: str) -> bool:
    label = opening[0] if (opening := _JSON_OPENING.match(text)) else text[:_NOTICE_ROOM]
    return bool(_NOTICE.search(label) or _NOTICE.search(text[-_NOTICE_ROOM:]))


def _ends_inside(text: str) -> bool:
    last = text.rstrip()[-1:]
    if last in "]}" and text.count("{") == text.count("}") and text.count("[") == text.count("]"):
        return False
    depth = 0
    for token in _BRACKET_OR_WORD.findall(_STRING.sub("", text)):
        if token in ("{", "["):
            depth += 1
        elif depth <= 0:  # the JSON is over, and other output follows
            return False
        elif token in ("}", "]"):
            depth -= 1
    return depth > 0


def _is_round(length: int) -> bool:
    return length >= 500 and (length % 500 == 0 or length.bit_count() == 1)


def _asked_for_part(run: ToolRun) -> bool:
    arguments, text = run.call.text if run.call else "", run.result.text
    whole_lines = "\n" in text and text.rstrip()[-1:] in ",[]{}"
    return bool(_ASKS_FOR_BYTES.search(arguments) or (whole_lines and _ASKS_FOR_LINES.search(arguments)))
