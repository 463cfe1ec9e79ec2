"""Finds a model in the user's tables, or in the catalogue that comes with genai-prices."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

T = TypeVar("T")


def configured_for(model: str, table: Mapping[str, T]) -> T | None:
    """Return the entry whose key is the model's name, or else a glob that fits it."""
    if model in table:
        return table[model]
    name = model.lower()
    # Names come before globs, because a name such as `claude-opus-4-5[1m]` reads as a glob too.
    for matches in (str.__eq__, fnmatchcase):
        for pattern, entry in table.items():
            if matches(name, pattern.lower()):
                return entry
    return None


def catalogued(model: str) -> Iterator["ModelInfo"]:
    """Yield the entries that fit, best first. The bundled catalogue takes about a second to load."""
    from genai_prices.data_snapshot import get_snapshot

    name = model.strip().lower()
    host, _, hosted = name.partition("/")
    bare = name.rpartition("/")[2]
    on_bedrock = "aws" if "." in bare and "-v" in bare else None
    for reference, provider in ((hosted, host), (bare, on_bedrock), (bare, None)):
        try:
            yield get_snapshot().find_provider_model(reference, None, provider, None)[1]
        except LookupError:
            continue
