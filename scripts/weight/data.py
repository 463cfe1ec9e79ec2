"""The labelled sentences that the model learns from."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ctxdbg.facts.sentences import typed_sentences

EXAMPLES = Path(__file__).with_name("examples")


@dataclass(frozen=True)
class Example:
    text: str
    binding: bool
    firm: bool | None
    """None where the source does not say."""
    source: str
    group: str
    """Examples of one group are held out together."""


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def written() -> Iterator[Example]:
    """The project's own examples: one a line, under a heading `[firm]`, `[binding]` or `[none]`."""
    for path in sorted(EXAMPLES.glob("*.txt")):
        label = ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if line in ("[firm]", "[binding]", "[none]"):
                label = line
            elif line:
                yield Example(line, label != "[none]", label == "[firm]", "written", line)


def overlaps(sentence: str, spans: list[str]) -> bool:
    ours, *theirs = (re.sub(r"[\W_]+", "", text.lower()) for text in (sentence, *spans))
    return bool(ours) and any(span in ours or ours in span for span in theirs)


def instruction_bench(shared: Path) -> Iterator[Example]:
    for row in rows(shared / "instruction-bench/messages.jsonl"):
        if row["label"] != "unsure":
            for sentence in typed_sentences(row["text"]):
                binding = overlaps(sentence, row["spans"])
                yield Example(sentence, binding, None if binding else False, "instruction-bench", row["session"])


def requirement_bench(shared: Path) -> Iterator[Example]:
    targets = {
        case["requirement"] or case["turns"][case["target"]]["content"]: case["label"] != "none"
        for case in rows(shared / "requirement-bench/cases.jsonl")
    }
    for text, binding in targets.items():
        yield Example(text, binding, None if binding else False, "requirement-bench", text)


def examples(shared: Path) -> list[Example]:
    return [*written(), *instruction_bench(shared), *requirement_bench(shared)]
