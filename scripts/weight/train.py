"""Trains the weight model.

    python -m scripts.weight.train [SHARED]
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from ctxdbg.facts.weight import MODEL_FILE
from ctxdbg.facts.weight.features import features
from ctxdbg.facts.weight.model import BIAS, SCALE, Model
from scripts.weight.data import Example, examples


def train(data: Sequence[Example]) -> Model:
    seen = [features(example.text) for example in data]
    counts = Counter(feature for found in seen for feature in found)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([{f: v for f, v in found.items() if counts[f] > 1} for found in seen])
    heads = []
    for labels in ([example.binding for example in data], [example.firm for example in data]):
        known = [at for at, label in enumerate(labels) if label is not None]
        fitted = LogisticRegression(C=20, max_iter=1000).fit(matrix[known], [labels[at] for at in known])
        heads.append([round(value * SCALE) for value in (*fitted.intercept_, *fitted.coef_[0])])
    return Model(dict(zip([BIAS, *vectorizer.feature_names_], zip(*heads, strict=True), strict=True)))


if __name__ == "__main__":
    MODEL_FILE.write_bytes(train(examples(Path(sys.argv[1] if sys.argv[1:] else "../shared"))).dumps())
