"""Prints how well ctxdbg finds what a summary or a trim lost.

    python -m benchmarks.fact_accuracy FOLDER [--judge local] [--only NAME]

FOLDER holds instruction-bench, requirement-bench and fact-bench, each with its own score.py, and
`sessions`, a folder of coding agents' logs. The weight model has learned from the first two, so there
each sentence is weighed by a model that never saw its session. That needs the `train` extra.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ctxdbg.analysis import Analysis
from ctxdbg.ingest.threads import load_trace
from ctxdbg.model import Severity
from ctxdbg.output.json.facts import facts_json
from ctxdbg.pipeline.verdicts import run_rules
from ctxdbg.views.facts import facts_view

ROOT = Path(__file__).parent.parent
LANGUAGES = {"en": "English", "zh": "Chinese"}
Row = tuple[str, str, str]
"""What is measured, the share that is found, and the false alarms."""


def share(part: int, whole: int) -> str:
    return f"{part / whole:.2f} ({part}/{whole})"


def output_of(*command: object, given: str = "") -> str:
    arguments = [sys.executable, *map(str, command)]
    return subprocess.run(arguments, input=given, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def held_out_ctxdbg(folder: Path, scratch: Path) -> Path:
    """Write an executable that is ctxdbg with held-out weights, since that is what the scorers run."""
    code = (
        f"import pathlib, sys; sys.path.insert(0, {str(ROOT)!r}); from scripts.weight import held_out;"
        f" held_out.install(pathlib.Path({str(folder.resolve())!r})); from ctxdbg.cli import main; main()"
    )
    launcher = scratch / "ctxdbg"
    launcher.write_text(
        f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", code])} "$@"\n', encoding="utf-8"
    )
    launcher.chmod(0o700)
    return launcher


def instructions(bench: Path, ctxdbg: Path) -> Iterator[Row]:
    scored = json.loads(output_of(bench / "score.py", bench, "--json", "--", ctxdbg))
    rates = {name: share(score["count"], score["of"]) for name, score in scored.items()}
    yield "Real instructions, taken for a constraint", rates["A recall"], rates["A false alarms"]
    for letter, outcome in (("C", "listed as lost"), ("B", "a warning or an error")):
        yield (
            f"Dropped by a real summary: {outcome}",
            rates[f"{letter} recall, real-dropped"],
            rates[f"{letter} false alarms, kept"],
        )
        yield (
            f"Cut from it, or left only in other words: {outcome}",
            rates[f"{letter} recall, ablated"],
            rates[f"{letter} false alarms, reworded"],
        )


def requirements(bench: Path, ctxdbg: Path, judge: str) -> Iterator[Row]:
    scored = output_of(bench / "score.py", bench, ctxdbg, "--judge", judge)
    how = "by words" if judge == "off" else f"`--judge {judge}`"
    for language, recall, kept, none in re.findall(
        r"(\w+): recall (.+?\)).* kept (.+?\)), none (.+?\))", scored
    ):
        yield f"Freely reworded, {LANGUAGES[language]}, {how}", recall, f"{kept}; on small talk {none}"


def scores(bench: Path, language: str) -> dict[str, Any]:
    analysis = Analysis(load_trace([str(bench / f"{language}.jsonl")]))
    facts = json.dumps(facts_json(facts_view(analysis, list(analysis.trace.threads()))))
    return json.loads(
        output_of(bench / "score.py", bench / f"{language}.labels.jsonl", "-", "--json", given=facts)
    )


def values(bench: Path) -> Iterator[Row]:
    for language, name in LANGUAGES.items():
        scored = scores(bench, language)
        for status in ("lost", "stale"):
            recall, precision = scored[f"{status}_recall"], scored[f"{status}_precision"]
            wrong = share(precision["whole"] - precision["part"], precision["whole"])
            yield (
                f"Values that are {status}, {name}",
                share(recall["part"], recall["whole"]),
                f"{wrong} of reports",
            )


def sessions(folder: Path) -> str:
    """These have no labels, so what is reported goes to standard error, to be read."""
    logs, counts = sorted(folder.glob("*.jsonl*")), Counter[str]()
    for log in logs:
        for finding in run_rules(Analysis(load_trace([str(log)])), only=["lost-fact"]).findings:
            if finding.severity is not Severity.NOTE:
                counts.update({finding.severity: 1, "sentences": len(finding.sentences)})
                title = f"{log.name} turn {finding.turn.number}: {finding.severity}"
                print(title, *map(repr, finding.sentences), sep="\n    ", file=sys.stderr)
    return (
        f"On {len(logs)} coding sessions: {counts['error']} errors and {counts['warning']} warnings,"
        f" which list {counts['sentences']} sentences."
    )


def main() -> None:
    names = ("instruction-bench", "requirement-bench", "fact-bench", "sessions")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--judge", help="also score requirement-bench with this judge")
    parser.add_argument("--only", choices=names, action="append")
    options = parser.parse_args()
    chosen = {name: options.folder / name for name in options.only or names}
    if missing := [str(path) for path in chosen.values() if not path.is_dir()]:
        parser.error(f"no such folder: {', '.join(missing)}")
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        ctxdbg = held_out_ctxdbg(options.folder, Path(scratch))
        if bench := chosen.get("instruction-bench"):
            rows += instructions(bench, ctxdbg)
        if bench := chosen.get("requirement-bench"):
            for judge in filter(None, ("off", options.judge)):
                rows += requirements(bench, ctxdbg, judge)
    if bench := chosen.get("fact-bench"):
        rows += values(bench)
    print("| | found | false alarms |\n|---|---|---|", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    if logs := chosen.get("sessions"):
        print(f"\n{sessions(logs)}")


if __name__ == "__main__":
    main()
