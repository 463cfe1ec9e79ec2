from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.rules.base import Rule, setting
from ctxdbg.rules.merging import (
    ResultHit,
    one_per_tool,
)
from ctxdbg.text.display import amount
from ctxdbg.text.similarity import digest
from ctxdbg.tools.noise import Cleaned, Noise, cleaned, opens_source_file
from ctxdbg.tools.runs import ToolRun, distinct_results

_LEAST_SAVING = 0.1
_LEAST_NAMED = 0.05


@dataclass(frozen=True)
class NoisyOutput(Rule[ResultHit]):
    r"""Much of a tool's result is of no use to the model.

    Noise is request ids, headers, debug fields, base64, terminal codes, HTML markup,
    `\uXXXX`-escaped text and JSON encoded twice. The finding gives the size once cleaned. A field
    that carries a real error or status is not noise, nor is the markup of a source file that the
    model opened. There is one finding for each tool.

    Example: `get_weather` returns the whole HTTP response, 640 tokens, of which the forecast is 40.
    """

    id = "noisy-output"
    group = "tools"
    severity = Severity.WARNING
    fix = "Clean the result before it enters the context, and keep its errors and status."
    compares_turns = False

    least_tokens: int = setting(200, "smaller results are not looked at")
    share: float = setting(0.33, "a result is noisy when this share of it is noise")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[ResultHit]:
        for run in distinct_results(analysis, session):
            if finding := self._judge(analysis, run):
                yield ResultHit(finding, digest(run.result.text))

    def merge(self, hits: Sequence[ResultHit]) -> Iterator[Finding]:
        return one_per_tool(hits)

    def _judge(self, analysis: Analysis, run: ToolRun) -> Finding | None:
        if analysis.tokens(run.result, run.turn) < self.least_tokens:
            return None
        text, noise = _cleaned(analysis, run.result.text)
        if not noise or (Noise.MARKUP in noise and opens_source_file(run.call.text if run.call else "")):
            return None
        meter = analysis.meter(run.turn)
        before, after = meter.text(run.result.text), meter.text(text)
        sizes = {kind: meter.text(pieces) for kind, pieces in noise.items()}
        # Cleaning also drops JSON's indentation, which is not counted as noise.
        whole = max(min(before, sum(sizes.values()) + after), 1)
        if sum(sizes.values()) < self.share * whole or after > (1 - _LEAST_SAVING) * before:
            return None
        kinds = sorted(
            (k for k in sizes if sizes[k] >= _LEAST_NAMED * max(sizes.values())), key=sizes.__getitem__
        )
        return self.finding(
            run.turn,
            f"{run.tool} returned {amount(before, meter.exact)} tokens that would be"
            f" {amount(after, meter.exact)} once cleaned: {', '.join(reversed(kinds))}",
            tool=run.tool,
            tokens=(before - after) * lifetime_of(analysis, run.turn.thread, run.result).turns,
            block=run.result.block,
            command=("show", f"turn{run.turn.number}", "--partition", run.result.partition),
            fix=_FIXES.get(kinds[-1], ""),
        )


_FIXES = {
    Noise.BASE64: "Send media as an image or file block, or store it and return a reference.",
    Noise.TERMINAL_CODES: "Run the command with colour off (NO_COLOR=1), or strip the escape codes.",
    Noise.MARKUP: "Turn the page into text or Markdown before it enters the context.",
    Noise.ESCAPES: "Serialise with the characters as they are: json.dumps(value, ensure_ascii=False).",
    Noise.DOUBLE_JSON: "Serialise once: return the object, and not a JSON string inside JSON.",
}


@memoized
def _cleaned(_analysis: Analysis, text: str) -> Cleaned:
    return cleaned(text)
