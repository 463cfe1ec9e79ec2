"""An entailment model on this machine, as a judge."""

import re
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec

from ctxdbg.errors import UsageError
from ctxdbg.judges.base import Verdict
from ctxdbg.judges.entailment import EntailmentModel
from ctxdbg.text.similarity import dice, terms

DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"


class LocalJudge:
    def __init__(self, model: str | None, *, may_download: bool) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise UsageError("the local judge is not installed", 'In the checkout, run: pip install ".[judge]"')
        self.name = model or DEFAULT_MODEL
        self.identity = self.name
        self._may_download = may_download

    @cached_property
    def _model(self) -> EntailmentModel:
        return EntailmentModel(self.name, may_download=self._may_download)

    def judge(self, sentences: Sequence[str], summary: str) -> list[Verdict]:
        lines = [line for line in re.split(r"\n|(?<=[.!?]) |(?<=[。！？])", summary) if line.strip()]
        return [self._verdict(sentence, lines) for sentence in sentences]

    def _verdict(self, sentence: str, lines: list[str]) -> Verdict:
        nearest = sorted(lines, key=lambda line: -dice(terms(line), terms(sentence)))[:4]
        scores = self._model.score([(line, sentence) for line in nearest])
        if any(score.entailment > 0.5 for score in scores):
            return Verdict.KEPT
        return Verdict.CONTRADICTED if scores and scores[0].contradiction > 0.9 else Verdict.LOST
