"""A judge that runs an entailment model locally."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ctxdbg.analysis.judges.base import Judgement
from ctxdbg.analysis.judges.entailment import Scores, load
from ctxdbg.support.extras import require_extra
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import dice, has_chinese, terms

DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
NEAREST = 4
"""How many statements of a summary the model reads for each sentence."""
_STATEMENT_END = lazy_regex(r"\n|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) |(?<=[。！？])")
_STEM = 5


class Comparison(NamedTuple):
    """The scores for a statement of the summary and a sentence of the user's, in both directions."""

    forward: Scores
    backward: Scores
    overlap: float

    @property
    def keeps(self) -> float:
        """The log odds that the statement keeps the sentence. The constants were fitted on requirement-bench.

        Both directions are needed. With only one, a mere mention of the topic would count as kept.
        """
        implied = _log_odds(self.forward.entailment) + _log_odds(self.backward.entailment)
        return 2.8 + 0.53 * implied + 3.4 * self.overlap

    @property
    def contradicts(self) -> bool:
        """These models also call unrelated statements contradictory, so some words must be shared."""
        return self.overlap >= 0.2 and min(self.forward.contradiction, self.backward.contradiction) >= 0.9


class LocalJudge:
    def __init__(self, model: str | None, *, may_download: bool) -> None:
        require_extra("judge", "the local judge")
        self.name = model or DEFAULT_MODEL
        folder = Path(self.name).expanduser()
        self._source = str(folder.resolve()) if folder.is_dir() else self.name
        self._may_download = may_download
        # A folder's model may be replaced under its name.
        saved = sorted(file.stat().st_mtime_ns for file in folder.glob("*.safetensors"))
        self.identity = f"{self._source}\0{saved}"

    def judge(self, sentences: Sequence[str], summary: str) -> list[Judgement]:
        statements = Statements(summary)
        return [verdict(self._compare(sentence, statements.nearest(sentence))) for sentence in sentences]

    def _compare(self, sentence: str, statements: list[str]) -> list[Comparison]:
        # An order is neither true nor false, so it is reworded as a claim.
        claim = ("用户要求：" if has_chinese(sentence) else "The user requires: ") + sentence
        model = load(self._source, may_download=self._may_download)
        forward = model.score([(statement, claim) for statement in statements])
        backward = model.score([(sentence, statement) for statement in statements])
        overlaps = [dice(terms(sentence), terms(statement)) for statement in statements]
        return list(map(Comparison, forward, backward, overlaps))


def verdict(comparisons: Sequence[Comparison]) -> Judgement:
    if any(comparison.keeps > 0 and not comparison.contradicts for comparison in comparisons):
        return Judgement.KEPT
    return (
        Judgement.CONTRADICTED
        if any(comparison.contradicts for comparison in comparisons)
        else Judgement.LOST
    )


class Statements:
    """A summary's sentences, to be searched by their rarer words."""

    def __init__(self, summary: str) -> None:
        cut = (piece.strip(" \t\r-*#") for piece in _STATEMENT_END.split(summary))
        self._stems = {text: _stems(text) for text in cut if any(map(str.isalpha, text))}
        self._uses = Counter(stem for stems in self._stems.values() for stem in stems)

    def nearest(self, sentence: str) -> list[str]:
        wanted = _stems(sentence)

        def nearness(text: str) -> float:
            return math.fsum(self._uses[stem] ** -0.5 for stem in wanted & self._stems[text])

        return sorted(self._stems, key=nearness, reverse=True)[:NEAREST]


def _stems(text: str) -> set[str]:
    return {term[:_STEM] for term in terms(text)}


def _log_odds(probability: float) -> float:
    return math.log(max(probability, 1e-4) / max(1 - probability, 1e-4))
