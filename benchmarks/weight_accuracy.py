"""How well the weight model tells standing instructions from the rest, cross-validated by session.

python -m benchmarks.weight_accuracy [FOLDER OF BENCHMARKS]
"""

import sys
from pathlib import Path

from ctxdbg.facts.sentences import typed_sentences
from ctxdbg.facts.weight import LIKELY, is_firm, weigh
from ctxdbg.text.similarity import has_chinese
from scripts.weight import held_out
from scripts.weight.data import SHARED, messages, overlaps, requirement_bench


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.2f} ({sum(flags)}/{len(flags)})"


def main(shared: Path) -> None:
    held_out.install(shared)
    found, alarms, firm = [], [], []
    for row in messages(shared):
        heavy = [sentence for sentence in typed_sentences(row["text"]) if weigh(sentence) >= LIKELY]
        if row["label"] == "standing":
            found.append(any(overlaps(sentence, row["spans"]) for sentence in heavy))
        else:
            alarms.append(bool(heavy))
            firm.append(any(map(is_firm, heavy)))
    print(f"instruction-bench: recall {share(found)}, false alarms {share(alarms)}, as firm {share(firm)}")
    for language, chinese in (("English", False), ("Chinese", True)):
        targets = [target for target in requirement_bench(shared) if has_chinese(target.text) == chinese]
        found = [weigh(target.text) >= LIKELY for target in targets if target.binding]
        alarms = [weigh(target.text) >= LIKELY for target in targets if not target.binding]
        print(f"requirement-bench, {language}: recall {share(found)}, false alarms {share(alarms)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED)
