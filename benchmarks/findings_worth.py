"""Prints how well warnings and errors on real coding sessions agree with labels of their worth.

    python benchmarks/findings_worth.py FOLDER [--misses]

FOLDER holds the logs, `SESSIONS.tsv` (`file`, `rebuild_share`) and `LABELS.tsv` (`file`, `rule`, `thread`,
`turn`, and a `label` of `useful`, `useless` or `false`). Thresholds were chosen on the odd rows of
`SESSIONS.tsv`, so the even rows are reported apart.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.runs import tool_runs
from ctxdbg.ingest.threads import load_trace
from ctxdbg.model import Finding, Severity
from ctxdbg.pipeline.verdicts import run_rules

Row = dict[str, str]

MUCH_REBUILT = 0.25
MEASURES = {
    "useful": "useful findings reported as a warning or an error",
    "useless": "useless findings reported as a warning or an error",
    "false": "false findings reported as a warning or an error",
    "fails": "sessions that `check` fails",
    "told": "sessions with costly cache rebuilds that get a warning",
}


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def large_tools(analysis: Analysis, label: Row) -> set[str]:
    """The tools whose result a label may be about: those with a large one on its turn."""
    threads = (thread for thread in analysis.trace.threads() if thread.name == label["thread"])
    runs = (run for thread in threads for run in tool_runs(analysis, thread))
    on_turn = (run for run in runs if run.turn.number == int(label["turn"]))
    return {run.tool for run in on_turn if analysis.tokens(run.result, run.turn) >= 4_000}


def is_reported(analysis: Analysis, label: Row, warnings: list[Finding]) -> bool:
    """A finding is reported at its largest case, so match on rule, thread and tool, and ignore the turn."""
    tools = large_tools(analysis, label)
    in_thread = [finding for finding in warnings if finding.turn.thread.name == label["thread"]]
    dumped = any(finding.rule == "bloated-output" and finding.tool in tools for finding in in_thread)
    if label["rule"] == "bloated-output":
        return dumped
    # A useful spike may be reported as part of the finding about its tool result.
    part_of_one = dumped and (label["rule"], label["label"]) == ("growth-spike", "useful")
    return part_of_one or any(finding.rule == label["rule"] for finding in in_thread)


def score(folder: Path, sessions: list[Row], labels: list[Row], misses: bool) -> Counter[tuple[str, bool]]:
    tally: Counter[tuple[str, bool]] = Counter()
    for session in sessions:
        analysis = Analysis(load_trace([str(folder / session["file"])]))
        warnings = [
            finding for finding in run_rules(analysis).findings if finding.severity is not Severity.NOTE
        ]
        errors = [finding.rule for finding in warnings if finding.severity is Severity.ERROR]
        outcomes = [("fails", bool(errors), ", ".join(errors))]
        if float(session["rebuild_share"]) >= MUCH_REBUILT:
            outcomes.append(("told", any(finding.rule == "cache-rebuild" for finding in warnings), ""))
        outcomes += (
            (
                label["label"],
                is_reported(analysis, label, warnings),
                f"{label['rule']} at turn {label['turn']}",
            )
            for label in labels
            if label["file"] == session["file"]
        )
        for measure, holds, what in outcomes:
            tally[measure, holds] += 1
            if misses and holds != (measure in ("useful", "told")):
                print(f"{session['file']}: {measure}: {what}")
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list what comes out wrong")
    options = parser.parse_args()
    sessions, labels = (read_rows(options.folder / name) for name in ("SESSIONS.tsv", "LABELS.tsv"))
    tuned, other = (score(options.folder, sessions[start::2], labels, options.misses) for start in (0, 1))
    print("| Measure | Odd rows | Even rows | All |\n|---|---|---|---|")
    for measure, name in MEASURES.items():
        tallies = (tuned, other, tuned + other)
        cells = (
            f"{tally[measure, True]} of {tally[measure, True] + tally[measure, False]}" for tally in tallies
        )
        print(f"| {name.capitalize()} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
