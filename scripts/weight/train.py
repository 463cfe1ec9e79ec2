"""Trains the weight model, and writes it into the package. Needs the `train` extra.

python -m scripts.weight.train [FOLDER OF BENCHMARKS]
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from ctxdbg.analysis.facts.weight import MODEL_FILE
from ctxdbg.analysis.facts.weight.features import features
from ctxdbg.analysis.facts.weight.model import BIAS, SCALE, Model
from scripts.weight.data import SHARED, Example, examples

INVERSE_PENALTY = 2
LEAST_GROUPS = 2
"""A feature from only one session does not generalise, and would leak that session's words."""
LEAST_COEFFICIENT = 20


def train(data: Sequence[Example]) -> Model:
    seen = [features(example.text) for example in data]
    uses = {(name, example.group) for example, found in zip(data, seen, strict=True) for name in found}
    groups = Counter(name for name, _ in uses)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {name: value for name, value in found.items() if groups[name] >= LEAST_GROUPS} for found in seen
    )
    importance = np.array([example.importance for example in data])
    binding = _fit(matrix, [example.binding for example in data], importance)
    firm = _fit(matrix, [example.firm for example in data], importance)
    pairs = zip([BIAS, *vectorizer.feature_names_], zip(binding, firm, strict=True), strict=True)
    return Model(
        {name: pair for name, pair in pairs if name == BIAS or max(map(abs, pair)) >= LEAST_COEFFICIENT}
    )


def _fit(matrix, labels: list[bool | None], importance: np.ndarray) -> list[int]:
    """Return the bias and the coefficients. A feature that leans to one class is penalised less."""
    known = [at for at, label in enumerate(labels) if label is not None]
    matrix, wanted = matrix[known], np.array([labels[at] for at in known])
    inside, outside = (np.asarray((matrix[side] > 0).sum(axis=0)).ravel() + 1 for side in (wanted, ~wanted))
    lean = np.sqrt(np.abs(np.log(inside / inside.sum() * outside.sum() / outside))) + 0.2
    regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    regression.fit(matrix.multiply(lean).tocsr(), wanted, sample_weight=importance[known])
    return [round(value * SCALE) for value in (*regression.intercept_, *regression.coef_[0] * lean)]


if __name__ == "__main__":
    MODEL_FILE.write_bytes(train(examples(Path(sys.argv[1]) if sys.argv[1:] else SHARED)).dumps())
