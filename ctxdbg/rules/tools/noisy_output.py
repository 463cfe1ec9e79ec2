from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.cost.weights import Load
from ctxdbg.analysis.tools.noise import Cleaned, Noise, cleaned, opens_source_file
from ctxdbg.analysis.tools.runs import ToolRun, distinct_results
from ctxdbg.model import Extent, Finding, Session, Severity, replace
from ctxdbg.rules.base import Rule, setting, show_command
from ctxdbg.rules.common import run_name
from ctxdbg.rules.grading import Control, Waste, carrying, control_over, load_of
from ctxdbg.rules.grouping import Grouping, grouped, largest_first
from ctxdbg.support.text.display import amount

_LEAST_SAVING = 0.1
_LEAST_NAMED = 0.05
_SMALL_ONCE_CLEANED = 1_000
_FIXES = {
    Noise.BASE64: "Send media as an image or file block, or store it and return a reference.",
    Noise.BINARY: "Replace binary output with one line that gives its type and size.",
    Noise.TERMINAL_CODES: "Run the command with colour off (NO_COLOR=1), or strip the escape codes.",
    Noise.MARKUP: "Turn the page into text or Markdown before it enters the context.",
    Noise.ESCAPES: "Serialise without escaping: json.dumps(value, ensure_ascii=False).",
    Noise.DOUBLE_JSON: "Serialise once: return the object, and not a JSON string inside JSON.",
}
_AGENT_FIX = "In the agent's instructions, give a form of this call that filters its output."
_AGENT_FIXES = {
    Noise.BINARY: "Tell the agent to run `file` on a binary file instead of printing it. Then compact.",
    Noise.TERMINAL_CODES: "Set NO_COLOR=1 in the agent's environment.",
}


class _Noisy(NamedTuple):
    run: ToolRun
    before: int
    after: int
    kinds: list[Noise]
    """The largest first."""
    load: Load


@dataclass(frozen=True)
class NoisyOutput(Rule[Finding]):
    r"""Much of a tool's result is of no use to the model.

    Noise is request ids, headers, debug fields, base64, binary data, terminal codes, HTML markup, `\uXXXX`
    escapes and JSON that was encoded twice. Real errors and status fields are not noise, and neither is
    markup in a source file. Each tool gets one finding, which is a note if the noise cost little.

    Example: `get_weather` returns the whole HTTP response, 640 tokens, of which the forecast is 40.
    """

    id = "noisy-output"
    group = "tools"
    severity = Severity.WARNING
    fix = "Clean the result before it enters the context, and keep its errors and status."
    revision = 2
    compares_turns = False
    grouping = Grouping(largest_first, once_per_text=True)

    least_tokens: int = setting(200, "results smaller than this are not checked")
    share: float = setting(0.33, "a result is noisy when this share of it is noise")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Waste]:
        noisy_results = filter(
            None, (self._noise_in(analysis, run) for run in distinct_results(analysis, session))
        )
        for results in grouped(noisy_results, lambda noisy: (noisy.run.tool, _control(noisy))):
            # A tool's noise is graded as a whole, and each result is priced by itself.
            whole = carrying(analysis, [noisy.load for noisy in results], _control(results[0]))
            for noisy in results:
                single = carrying(analysis, [noisy.load], whole.control)
                stake = replace(whole, tokens=single.tokens, cost=single.cost)
                yield Waste(self._report(analysis, noisy, single.tokens), stake)

    def explains(self, analysis: Analysis, run: ToolRun) -> bool:
        noisy = self._noise_in(analysis, run)
        return noisy is not None and noisy.after < _SMALL_ONCE_CLEANED

    def _noise_in(self, analysis: Analysis, run: ToolRun) -> _Noisy | None:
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
        named = (kind for kind, size in sizes.items() if size >= _LEAST_NAMED * max(sizes.values()))
        kinds = sorted(named, key=sizes.__getitem__)[::-1]
        return _Noisy(run, before, after, kinds, load_of(analysis, run.turn, run.result, before - after))

    def _report(self, analysis: Analysis, noisy: _Noisy, carried: int) -> Finding:
        run, kinds, exact = noisy.run, noisy.kinds, analysis.meter(noisy.run.turn).exact
        return self.finding(
            run.turn,
            f"{run_name(run)} returned {amount(noisy.before, exact)} tokens, which would be"
            f" {amount(noisy.after, exact)} without this noise: {', '.join(kinds)}",
            run=run,
            command=show_command(run.turn, run.result.partition),
            fix=_FIXES.get(kinds[0], ""),
            agent_fix=_AGENT_FIXES.get(kinds[0], _AGENT_FIX),
            extent=Extent(largest=carried),
        )


def _control(noisy: _Noisy) -> Control:
    return control_over(noisy.run.turn, Control.WASTED)


@memoized
def _cleaned(_analysis: Analysis, text: str) -> Cleaned:
    return cleaned(text)
