"""Asks a judge each question once."""

from collections.abc import Sequence
from hashlib import blake2b

from ctxdbg.analysis.judges.base import Judge, JudgeError, Judgement
from ctxdbg.support.disk_cache import DiskCache

_BATCH = 25
"""The most sentences in one request. Answers are stored after each request, so a failure loses few."""


class CachedJudge:
    """Only hashes and verdicts reach the disk. Answers are also remembered when the disk cache is off."""

    def __init__(self, judge: Judge, cache: DiskCache) -> None:
        self.name = judge.name
        self.identity = judge.identity
        self._judge = judge
        self._cache = cache
        self._known: dict[str, Judgement] = {}
        self._pruned = False
        self._failure: JudgeError | None = None

    def judge(self, sentences: Sequence[str], summary: str) -> list[Judgement]:
        digest = blake2b(summary.encode(errors="surrogatepass")).hexdigest()
        keys = {sentence: f"{self.identity}\0{digest}\0{sentence}" for sentence in sentences}
        for key in keys.values():
            if key not in self._known and (stored := self._cache.get(key)):
                self._known[key] = Judgement(stored.decode())
        new = [sentence for sentence, key in keys.items() if key not in self._known]
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            for sentence, verdict in zip(batch, self._ask(batch, summary), strict=True):
                self._known[keys[sentence]] = verdict
                self._cache.put(keys[sentence], verdict.encode())
        if new and not self._pruned:
            self._pruned = True
            self._cache.prune()
        return [self._known[keys[sentence]] for sentence in sentences]

    def _ask(self, sentences: list[str], summary: str) -> list[Judgement]:
        """A judge that has failed is not asked again: each event would wait for the same timeout."""
        if self._failure is None:
            try:
                return self._judge.judge(sentences, summary)
            except JudgeError as error:
                self._failure = error
        raise self._failure.with_traceback(None)
