from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.cost.weights import Load
from ctxdbg.analysis.tools.noise import Cleaned, Noise, cleaned, opens_source_file
from ctxdbg.analysis.tools.runs import ToolRun, distinct_results
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.rules.base import Rule, setting
from ctxdbg.rules.common import run_name, show_command
from ctxdbg.rules.merging import ResultHit, grouped, one_per_tool
from ctxdbg.rules.stakes import Control, carrying, configured, control_over, load_of, uses_agent
from ctxdbg.support.text.display import amount
from ctxdbg.support.text.similarity import digest

_LEAST_SAVING = 0.1
_LEAST_NAMED = 0.05


class _Noisy(NamedTuple):
    run: ToolRun
    before: int
    after: int
    kinds: list[Noise]
    """The largest first."""
    load: Load


@dataclass(frozen=True)
class NoisyOutput(Rule[ResultHit]):
    r"""Much of a tool's result is of no use to the model.

    Noise is request ids, headers, debug fields, base64, binary data, terminal codes, HTML markup,
    `\uXXXX`-escaped text and JSON encoded twice. The finding gives the size once cleaned. A field
    that carries a real error or status is not noise, nor is the markup of a source file that the
    model opened. There is one finding for each tool, and it is a note where the noise cost little.

    Example: `get_weather` returns the whole HTTP response, 640 tokens, of which the forecast is 40.
    """

    id = "noisy-output"
    group = "tools"
    severity = Severity.WARNING
    fix = "Clean the result before it enters the context, and keep its errors and status."
    revision = 2
    compares_turns = False

    least_tokens: int = setting(200, "smaller results are not looked at")
    share: float = setting(0.33, "a result is noisy when this share of it is noise")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[ResultHit]:
        noisy = filter(None, (self.noise_in(analysis, run) for run in distinct_results(analysis, session)))
        for own in grouped(noisy, lambda one: (one.run.tool, control_over(one.run.turn, Control.WASTED))):
            stake = carrying(analysis, [one.load for one in own])
            severity = stake.severity(control_over(own[0].run.turn, Control.WASTED))
            if configured(analysis, self, "least_tokens", "share"):
                severity = Severity.WARNING
            for one in own:
                yield ResultHit(self._report(analysis, one, severity), digest(one.run.result.text))

    def merge(self, hits: Sequence[ResultHit]) -> Iterator[Finding]:
        return one_per_tool(hits, largest=True)

    def noise_in(self, analysis: Analysis, run: ToolRun) -> _Noisy | None:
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
        return _Noisy(
            run, before, after, kinds[::-1], load_of(analysis, run.turn, run.result, before - after)
        )

    def _report(self, analysis: Analysis, noisy: _Noisy, severity: Severity) -> Finding:
        run, kinds = noisy.run, noisy.kinds
        exact, stake = analysis.meter(run.turn).exact, carrying(analysis, [noisy.load])
        agent_fix = _AGENT_FIXES.get(kinds[0], _AGENT_FIX) if uses_agent(run.turn) else ""
        return self.finding(
            run.turn,
            f"{run_name(run)} returned {amount(noisy.before, exact)} tokens that would be"
            f" {amount(noisy.after, exact)} once cleaned: {', '.join(kinds)}",
            severity=severity,
            tool=run.tool,
            tokens=stake.tokens,
            block=run.result.block,
            command=show_command(run.turn, run.result.partition),
            fix=agent_fix or _FIXES.get(kinds[0], ""),
            cost=stake.cost(severity),
            revision=2 if kinds[0] is Noise.BINARY else 1,
        )


_FIXES = {
    Noise.BASE64: "Send media as an image or file block, or store it and return a reference.",
    Noise.BINARY: "Replace binary output with one line that gives its type and size.",
    Noise.TERMINAL_CODES: "Run the command with colour off (NO_COLOR=1), or strip the escape codes.",
    Noise.MARKUP: "Turn the page into text or Markdown before it enters the context.",
    Noise.ESCAPES: "Serialise with the characters as they are: json.dumps(value, ensure_ascii=False).",
    Noise.DOUBLE_JSON: "Serialise once: return the object, and not a JSON string inside JSON.",
}
_AGENT_FIX = "Put a form of this call that filters its output in the agent's instructions."
_AGENT_FIXES = {
    Noise.BINARY: "Tell the agent to run `file` on such a file, not to print it; then compact.",
    Noise.TERMINAL_CODES: "Set NO_COLOR=1 in the agent's environment.",
}


@memoized
def _cleaned(_analysis: Analysis, text: str) -> Cleaned:
    return cleaned(text)
