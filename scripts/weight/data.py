"""The labelled sentences that the model learns from."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.model import replace
from ctxdbg.support.text.output_lines import is_sentence
from ctxdbg.support.text.sentences import sentences

EXAMPLES = Path(__file__).with_name("examples")
SHARED = Path(__file__).parents[3] / "shared"
FOLDS = 5
_MOST_PASTED = 10

_CLAUSE_END = re.compile(r"[,;:，；(]\s*| - |\.\.\.|\b(?:but|so|because)\b")


@dataclass(frozen=True)
class Example:
    text: str
    binding: bool
    firm: bool | None
    """None where the source does not say."""
    group: str
    """Examples of one group, such as a session, are held out together."""
    importance: float = 1


def fold_of(group: str) -> int:
    return zlib.crc32(group.encode()) % FOLDS


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def messages(shared: Path) -> list[dict]:
    return [row for row in rows(shared / "instruction-bench/messages.jsonl") if row["label"] != "unsure"]


def overlaps(sentence: str, spans: list[str]) -> bool:
    ours, *theirs = (re.sub(r"[\W_]+", "", text.lower()) for text in (sentence, *spans))
    return bool(ours) and any(span in ours or ours in span for span in theirs)


def written() -> Iterator[Example]:
    """Read the project's examples: one per line, under a heading `[firm]`, `[binding]` or `[none]`."""
    for path in sorted(EXAMPLES.glob("*.txt")):
        label = ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if line in ("[firm]", "[binding]", "[none]"):
                label = line
            elif line:
                yield Example(line, label != "[none]", label == "[firm]", line)


def instruction_bench(shared: Path) -> Iterator[Example]:
    """Real messages count double. Pasted text and the assistant's text are examples of no instruction."""
    for row in messages(shared):
        for sentence in typed_sentences(row["text"]):
            binding = overlaps(sentence, row["spans"])
            yield Example(sentence, binding, None if binding else False, row["session"], 2)
        for span in row["spans"]:
            yield Example(span, True, None, row["session"], 2)
        typed = " ".join(typed_sentences(row["text"]))
        pasted = [s for s in _worded(row["text"]) if s not in typed and not row["spans"]][:_MOST_PASTED]
        for sentence in (
            *pasted,
            *islice(_worded(row["previous_assistant"]), 1, None),
        ):  # The first one is incomplete.
            yield Example(sentence, False, False, row["session"], 0.3)


def _worded(text: str) -> Iterator[str]:
    cut = (" ".join(text[start:end].split()) for start, end in sentences(text))
    return filter(is_sentence, dict.fromkeys(cut))


def requirement_bench(shared: Path) -> Iterator[Example]:
    targets = {
        case["requirement"] or case["turns"][case["target"]]["content"]: case["label"] != "none"
        for case in rows(shared / "requirement-bench/cases.jsonl")
    }
    for text, binding in targets.items():
        yield Example(text, binding, None if binding else False, text)


def _clauses(example: Example) -> Iterator[Example]:
    """No clause of an unimportant sentence is an instruction. For an important one, we don't know which
    is."""
    clauses = [clause for clause in _CLAUSE_END.split(example.text) if len(clause.split()) >= 3]
    if len(clauses) > 1 and not example.binding:
        for clause in clauses:
            yield replace(example, text=clause, importance=min(example.importance, 0.5))


def examples(shared: Path) -> list[Example]:
    whole = [*written(), *instruction_bench(shared), *requirement_bench(shared)]
    return [*whole, *(clause for example in whole for clause in _clauses(example))]
