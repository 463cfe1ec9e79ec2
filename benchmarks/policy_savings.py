"""Prints what `simulate --recommended` saves on each given trace.

Usage: python benchmarks/policy_savings.py TRACE...
"""

import sys
from pathlib import Path

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config
from ctxdbg.config.policy import PolicySettings
from ctxdbg.errors import InputError
from ctxdbg.ingest.threads import load_trace
from ctxdbg.rewrite.policies.simulation import simulate

LISTED_FROM_CALLS = 50


def figures(path: str) -> list[float]:
    """Return the calls, then tokens, cost and lost facts, each before and after."""
    trace = load_trace([path])
    analysis = Analysis(trace, Config(policy=PolicySettings(recommended=True)))
    simulation = simulate(analysis, list(trace.threads()))
    before, after = simulation.before.measures, simulation.after.measures
    calls = sum(1 for _ in trace.turns())
    lost = (len(side.lost_facts) for side in (simulation.before, simulation.after))
    return [calls, before.tokens, after.tokens, before.cost, after.cost, *lost]


def change(before: float, after: float) -> str:
    return f"{after / before - 1:+.0%}".replace("-", "−") if before else ""


def print_row(name: str, rows: list[list[float]]) -> None:
    calls, tokens, tokens_after, cost, cost_after, lost, lost_after = map(sum, zip(*rows, strict=True))
    cells = (
        name,
        f"{calls:,}",
        f"{tokens / 1e6:.1f} → {tokens_after / 1e6:.1f} M",
        change(tokens, tokens_after),
        f"${cost:.2f} → ${cost_after:.2f}",
        change(cost, cost_after),
        f"{lost} → {lost_after}",
    )
    print(f"| {' | '.join(cells)} |")


def main(paths: list[str]) -> None:
    measured = {}
    for path in paths:
        try:
            measured[path] = figures(path)
        except InputError as error:
            print(error.message, file=sys.stderr)
    print("| trace | calls | input tokens | | cost | | facts lost |\n|---|--:|--:|--:|--:|--:|--:|")
    for path, row in measured.items():
        if row[0] >= LISTED_FROM_CALLS:
            print_row(Path(path).stem, [row])
    if short := [row for row in measured.values() if row[0] < LISTED_FROM_CALLS]:
        print_row(f"{len(short)} with under {LISTED_FROM_CALLS} calls", short)
    if len(measured) > 1:
        print_row(f"all {len(measured)}", list(measured.values()))


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
