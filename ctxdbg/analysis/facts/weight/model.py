"""Two logistic regressions over the features of a sentence, and their file."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import orjson
from msgspec import Struct

from ctxdbg.analysis.facts.weight.features import features

VERSION = 1
"""Raise this when the file format or the features change."""
BIAS = ""
SCALE = 1000
"""Coefficients are stored as whole thousandths."""


class Weight(NamedTuple):
    binding: float
    firm: float
    """How likely the sentence is to be a limit or a prohibition."""


class Model(Struct, frozen=True):
    coefficients: Mapping[str, Sequence[int]]
    """Each feature has one coefficient for each field of `Weight`."""

    @classmethod
    def loads(cls, data: bytes) -> Self:
        stored = orjson.loads(data)
        if stored["version"] != VERSION:
            raise ValueError(f"the weight model has version {stored['version']}, not {VERSION}")
        return cls(stored["coefficients"])

    def dumps(self) -> bytes:
        return orjson.dumps({"version": VERSION, "coefficients": self.coefficients})

    def weigh(self, sentence: str) -> Weight:
        binding, firm = map(float, self.coefficients[BIAS])
        for feature, value in features(sentence).items():
            if coefficients := self.coefficients.get(feature):
                binding += coefficients[0] * value
                firm += coefficients[1] * value
        return Weight(_probability(binding), _probability(firm))


def _probability(log_odds: float) -> float:
    return round((1 + math.tanh(log_odds / SCALE / 2)) / 2, 3)
