"""How well the local judge does on requirement-bench. Needs the `judge` and `train` extras.

python -m benchmarks.judge_accuracy [FOLDER OF BENCHMARKS]

A target is flagged if its held-out weight is likely and the judge does not call it kept.
"""

import sys
from collections import Counter
from pathlib import Path

from benchmarks.weight_accuracy import share
from ctxdbg.config.judge import LOCAL, JudgeSettings
from ctxdbg.facts.weight import LIKELY, weigh
from ctxdbg.judges import Judgement, open_judge
from scripts.weight import held_out
from scripts.weight.data import SHARED, rows

LABELS = {"recall": ("lost", "contradicted"), "false alarms on kept": ("kept",), "on none": ("none",)}


def main(shared: Path) -> None:
    held_out.install(shared)
    judge = open_judge(JudgeSettings().chosen(LOCAL), cache=False)
    cases = rows(shared / "requirement-bench/cases.jsonl")
    verdicts, flagged = Counter(), set()
    for case in cases:
        target = case["requirement"] or case["turns"][case["target"]]["content"]
        likely = weigh(target) >= LIKELY
        if likely or case["requirement"]:
            [verdict] = judge.judge([target], case["summary"])
            verdicts[case["label"], verdict] += 1
            if likely and verdict != Judgement.KEPT:
                flagged.add(case["id"])
    for language in ("en", "zh"):
        for name, labels in LABELS.items():
            chosen = [case for case in cases if case["lang"] == language and case["label"] in labels]
            print(language, name, share([case["id"] in flagged for case in chosen]))
    for label in Judgement:
        print(
            f"{label} was judged", ", ".join(f"{verdict} {verdicts[label, verdict]}" for verdict in Judgement)
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED)
