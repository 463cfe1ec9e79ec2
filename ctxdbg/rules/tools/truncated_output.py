import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cuts import admits_cut, cut_structure
from ctxdbg.analysis.tool_runs import ToolRun, distinct_results
from ctxdbg.model import Finding, Severity
from ctxdbg.rules.base import Rule
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import quote

_ASKS_FOR_BYTES = re.compile(r"\b(?:head|tail|cut|sed) -|\| ?(?:head|tail)\b|\[:\d+\]")
_ASKS_FOR_LINES = re.compile(r'"\w{0,12}(?:offset|range|lines?|limit)"|\b(?:head|grep) ')
_SHOWN_END = 40


@dataclass(frozen=True)
class TruncatedOutput(Rule):
    """A tool's result was cut in mid-structure, and does not say so.

    The model takes what is left for the whole, or invents the rest. The rule finds JSON, a Python
    repr, XML or HTML that never closes, and plain text where a tool's longest results all stop at
    the same round length. It holds back when the result says that it was shortened, and when the
    call itself asked for a part, as with `head`.

    Example: `result[:4000]` leaves a list of laptops that ends in `{"name": "ThinkBook 14", "pri`.
    """

    id = "truncated-output"
    severity = Severity.WARNING
    fix = "Drop whole rows or fields before serialising, and say how many are left out and how to get them."
    compares_turns = False

    def check(self, analysis: Analysis) -> Iterator[Finding]:
        by_tool: defaultdict[str, list[ToolRun]] = defaultdict(list)
        for run in distinct_results(analysis):
            by_tool[run.tool].append(run)
        for runs in by_tool.values():
            yield from one_per_subject(self._cuts(analysis, runs))

    def _cuts(self, analysis: Analysis, runs: list[ToolRun]) -> Iterator[Finding]:
        limit = _length_limit(runs)
        for run in runs:
            text = run.result.text
            inside = cut_structure(text) or ("text" if len(text) == limit else None)
            if inside and not admits_cut(text) and not _asked_for_part(run):
                yield self.finding(
                    run.turn,
                    f"{run.tool} returned {inside} that breaks off after {len(text):,} characters,"
                    " with no notice",
                    tool=run.tool,
                    tokens=analysis.tokens(run.result, run.turn),
                    evidence=[f"it ends {quote(text[-_SHOWN_END:])}"],
                    block=run.result.block,
                    command=("show", f"turn{run.turn.number}", "--partition", run.result.partition, "--full"),
                )


def _length_limit(runs: list[ToolRun]) -> int | None:
    """Return the round length that several results have and none passes."""
    lengths = [len(run.result.text) for run in runs]
    longest = max(lengths)
    is_round = longest >= 500 and (longest % 500 == 0 or longest.bit_count() == 1)
    return longest if is_round and lengths.count(longest) > 1 else None


def _asked_for_part(run: ToolRun) -> bool:
    arguments, text = run.call.text if run.call else "", run.result.text
    whole_lines = "\n" in text and text.rstrip()[-1:] in ",[]{}"
    return bool(_ASKS_FOR_BYTES.search(arguments) or (whole_lines and _ASKS_FOR_LINES.search(arguments)))
