"""Prints how well the fact ledger finds lost and stale facts in labelled dialogues.

    python benchmarks/fact_accuracy.py FOLDER

FOLDER holds, for each language, a trace `<language>.jsonl` and its `<language>.labels.jsonl`, and
`score.py`, which matches the output of `ctxdbg facts --json` with the labels.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from ctxdbg.analysis import Analysis
from ctxdbg.report.json.facts import fact_json
from ctxdbg.threads import load_trace
from ctxdbg.views.facts import ledger_view

MEASURES = {
    "lost_recall": "recall of lost facts",
    "lost_precision": "precision of lost facts",
    "lost_precision_labelled": "the same, without unlabelled values",
    "exact_lost_turn": "exact turn of the loss",
    "stale_recall": "recall of stale facts",
    "stale_precision": "precision of stale facts",
    "reworded_false_alarm_rate": "false alarms on re-worded facts",
    "full_history_false_alarms": "false alarms on full histories",
}


def scores(folder: Path, language: str) -> dict[str, Any]:
    analysis = Analysis(load_trace([str(folder / f"{language}.jsonl")]))
    facts = [
        fact_json(fact) for thread in analysis.trace.threads() for fact in ledger_view(analysis, thread).facts
    ]
    command = [sys.executable, folder / "score.py", folder / f"{language}.labels.jsonl", "-", "--json"]
    scored = subprocess.run(
        command, input=json.dumps({"facts": facts}).encode(), stdout=subprocess.PIPE, check=True
    )
    return json.loads(scored.stdout)


def shown(score: Any) -> str:
    if isinstance(score, int):
        return str(score)
    return f"{score['value']:.2f} ({score['part']}/{score['whole']})" if score["whole"] else "n/a"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    languages = sorted(path.name.partition(".")[0] for path in folder.glob("*.labels.jsonl"))
    if not languages or not (folder / "score.py").is_file():
        parser.error(f"{folder} must hold score.py and a file such as en.labels.jsonl")
    results = [scores(folder, language) for language in languages]
    print(f"| | {' | '.join(languages)} |\n|---|{'---|' * len(languages)}")
    for key, title in MEASURES.items():
        print(f"| {title} | {' | '.join(shown(result[key]) for result in results)} |")


if __name__ == "__main__":
    main()
