"""Weights for the benchmarks' sentences, from models that never saw their sessions.

The shipped model has learned from both benchmarks, so its own scores on them mean nothing.
"""

from functools import cache
from pathlib import Path

from ctxdbg.analysis.facts import weight
from ctxdbg.analysis.facts.weight.model import Model, Weight
from ctxdbg.support.disk_cache import DiskCache
from ctxdbg.support.text.similarity import digest
from scripts.weight.data import FOLDS, SHARED, examples, fold_of, requirement_bench, rows, written


class HeldOut:
    def __init__(self, shared: Path) -> None:
        self._data = examples(shared)
        self._digest = digest(repr(self._data) + weight.MODEL_FILE.read_text(encoding="utf-8"))
        bench = shared / "instruction-bench"
        texts = [(row["text"], row["session"]) for row in rows(bench / "messages.jsonl")]
        texts += [(row["message"], row["session"]) for row in rows(bench / "compactions.jsonl")]
        texts += [(example.text, example.group) for example in requirement_bench(shared)]
        self._texts = [(" ".join(text.split()), fold_of(group)) for text, group in texts]
        self._without = cache(self._train_without)

    def weigh(self, sentence: str) -> Weight:
        """Leave out the fold that has this sentence or clause. If several have it, leave out all."""
        wanted = " ".join(sentence.split())
        folds = {fold for text, fold in self._texts if wanted in text}
        return self._without(tuple(folds if len(folds) < 2 else range(FOLDS))).weigh(sentence)

    def _train_without(self, folds: tuple[int, ...]) -> Model:
        store, key = DiskCache("held-out-weights"), f"{self._digest} {folds}"
        if stored := store.get(key):
            return Model.loads(stored)
        from scripts.weight.train import train

        own = {example.group for example in written()}
        model = train([one for one in self._data if one.group in own or fold_of(one.group) not in folds])
        store.put(key, model.dumps())
        store.prune()
        return model


def install(shared: Path = SHARED) -> None:
    """Make `weigh` and `is_firm` answer with held-out weights, in this process."""
    held_out = HeldOut(shared)
    weight._model = lambda: held_out
    weight._weight.cache_clear()
