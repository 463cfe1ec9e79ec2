"""Keeps the outcomes of a search on disk, so that an interrupted one goes on where it stopped."""

from collections import Counter, defaultdict
from hashlib import blake2b

from ctxdbg.experiments.search import AnswerOutcome
from ctxdbg.support.disk_cache import DiskCache
from ctxdbg.support.text.json import Json, dumps, loads


class Journal:
    """It stores only the hash of each body, with its outcomes.

    `key` must include everything else that an outcome depends on, such as the endpoint and the patterns.
    """

    def __init__(self, key: str, *, enabled: bool) -> None:
        self._cache, self._key = DiskCache("searches", enabled, most_bytes=4 << 20), key
        self._outcomes = defaultdict[str, list[str]](list, loads(self._cache.get(key) or b"{}"))
        self._used: Counter[str] = Counter()
        self.replayed = 0
        self._cache.prune()

    def replay(self, body: Json) -> AnswerOutcome | None:
        """Return the next stored outcome for this body. Each is returned only once."""
        digest = _digest(body)
        if self._used[digest] == len(self._outcomes[digest]):
            return None
        self._used[digest] += 1
        self.replayed += 1
        return AnswerOutcome(self._outcomes[digest][self._used[digest] - 1])

    def add(self, body: Json, outcome: AnswerOutcome) -> None:
        digest = _digest(body)
        self._outcomes[digest].append(outcome)
        self._used[digest] += 1
        self._cache.put(self._key, dumps(self._outcomes).encode())

    def clear(self) -> None:
        self._cache.put(self._key, b"{}")


def _digest(body: Json) -> str:
    return blake2b(dumps(body).encode(), digest_size=12).hexdigest()
