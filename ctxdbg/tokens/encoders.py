"""Token encoders. toktok embeds the common vocabularies, and tiktoken provides the others."""

from collections.abc import Callable, Iterable
from functools import partial

from ctxdbg.errors import UsageError, did_you_mean
from ctxdbg.support.text.json import without_surrogates
from ctxdbg.tokens import worker

DEFAULT = "o200k_base"
EMBEDDED = (DEFAULT, "cl100k_base", "o200k_harmony", "qwen3.5")

CountAll = Callable[[list[str]], list[int]]

_BATCH_TEXTS = 2_000  # The counting process holds a copy of each batch.
_MAX_RUN_LENGTH = 5_000
_MIN_CHARACTERS_FOR_THREADS = 20_000


class Encoder:
    """Counts each distinct text once. Special tokens such as `<|endoftext|>` are ordinary text."""

    def __init__(self, count_all: CountAll) -> None:
        self._count_all = count_all
        self._counts: dict[str, int] = {}

    def prepare(self, texts: Iterable[str]) -> None:
        """Count many texts at once, on all cores."""
        new = [text for text in dict.fromkeys(texts) if text not in self._counts]
        if not new:
            return
        try:
            counts = self._count_all(new)
        except UnicodeEncodeError:
            counts = self._count_all([without_surrogates(text) for text in new])
        self._counts.update(zip(new, counts, strict=True))

    def count(self, text: str) -> int:
        if text not in self._counts:
            self.prepare([text])
        return self._counts[text]


def new_encoder(name: str) -> Encoder:
    """Only an encoding that is not embedded may need the network."""
    return Encoder(partial(_count_embedded, name) if name in EMBEDDED else tiktoken_counter(name))


def _count_embedded(name: str, texts: list[str]) -> list[int]:
    batches = (texts[start : start + _BATCH_TEXTS] for start in range(0, len(texts), _BATCH_TEXTS))
    return [count for batch in batches for count in worker.count(batch, name, 1 if _is_small(batch) else 0)]


def _is_small(texts: list[str]) -> bool:
    return len(texts) == 1 or sum(map(len, texts)) < _MIN_CHARACTERS_FOR_THREADS


def tiktoken_counter(name: str) -> CountAll:
    from concurrent.futures import ThreadPoolExecutor

    import tiktoken

    known = {*EMBEDDED, *tiktoken.list_encoding_names()}
    if name not in known:
        raise UsageError(f"There is no encoding {name!r}.", did_you_mean(name, known))
    try:
        encoding = tiktoken.get_encoding(name)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"The encoding {name!r} could not be downloaded or read ({type(error).__name__}).",
            f"Set TIKTOKEN_CACHE_DIR to a folder that holds it, or use one of {', '.join(EMBEDDED)}.",
        ) from error

    def count(text: str) -> int:
        return sum(len(encoding.encode_ordinary(piece)) for piece in _pieces(text))

    def count_all(texts: list[str]) -> list[int]:
        if _is_small(texts):
            return list(map(count, texts))
        with ThreadPoolExecutor() as pool:
            return list(pool.map(count, texts))

    return count_all


def _pieces(text: str) -> Iterable[str]:
    """Split very long runs of spaces or of non-spaces, which make tiktoken crash or run very slowly."""
    start = 0
    for end in range(_MAX_RUN_LENGTH, len(text), _MAX_RUN_LENGTH):
        stretch = text[end - _MAX_RUN_LENGTH : end]
        if stretch.isspace() or stretch.split(maxsplit=1) == [stretch]:
            yield text[start:end]
            start = end
    yield text[start:]
