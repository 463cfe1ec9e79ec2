"""Runs an entailment model. The only module that needs the `judge` extra."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.analysis.judges.base import JudgeError

_MAX_TOKENS = 256


class Scores(NamedTuple):
    """How likely a premise is to imply a hypothesis, and to rule it out."""

    entailment: float
    contradiction: float


class EntailmentModel:
    def __init__(self, name: str, *, may_download: bool) -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        # For safety, never run a model's custom code or load a pickle.
        options = {"local_files_only": not may_download, "trust_remote_code": False}
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name, **options)
            # Half precision, which many checkpoints ask for, is very slow on a CPU.
            self._network = AutoModelForSequenceClassification.from_pretrained(
                name, use_safetensors=True, dtype="float32", **options
            )
        except Exception as error:  # The hub, the tokenizer and safetensors each have errors of their own.
            hint = "Name a model on the hub, or a folder that holds one with safetensors weights."
            if not may_download:
                hint += " To allow the download, pass --judge local once."
            reason = str(error).partition("\n")[0]
            raise JudgeError(f"the judge {name} could not be loaded: {reason}", hint) from None
        labels = {label.lower(): index for index, label in self._network.config.id2label.items()}
        if not labels.keys() >= set(Scores._fields):
            raise JudgeError(
                f"{name} is not an entailment model: it lacks the labels entailment and contradiction"
            )
        self._columns = [labels[label] for label in Scores._fields]

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Scores]:
        """Score each (premise, hypothesis)."""
        import torch

        if not pairs:
            return []
        premises, hypotheses = (
            [text.encode(errors="replace").decode() for text in side] for side in zip(*pairs, strict=True)
        )
        batch = self._tokenizer(
            premises, hypotheses, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            rows = self._network(**batch).logits.softmax(-1)[:, self._columns].tolist()
        return [Scores(*row) for row in rows]


@lru_cache(maxsize=1)
def load(name: str, *, may_download: bool) -> EntailmentModel:
    return EntailmentModel(name, may_download=may_download)
