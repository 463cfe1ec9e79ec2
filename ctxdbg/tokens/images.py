"""Counts the tokens of an image from its size in pixels."""

from math import ceil, sqrt
from typing import NamedTuple

from ctxdbg.model import Media

_ASSUMED_SIDE = 1024  # The size of a linked image is not in the log.


class Tiles(NamedTuple):
    """OpenAI's older scheme: 512-pixel tiles, once the short side is at most 768."""

    base: int
    tile: int

    def cost(self, media: Media) -> int:
        if media.detail == "low":
            return self.base
        width, height = _size(media)
        shrink = min(1, 2048 / max(width, height), 768 / min(width, height))
        return self.base + self.tile * _cells(width * shrink, height * shrink, 512)


class Patches(NamedTuple):
    """The image is scaled down to at most `budget` square patches."""

    side: int
    budget: int
    factor: float = 1.0
    long_edge: int = 2**32
    original_budget: int = 0
    """The budget with `detail: original`, if the model supports that."""

    def cost(self, media: Media) -> int:
        width, height = _size(media)
        budget = max(self.budget, self.original_budget if media.detail == "original" else 0)
        shrink = min(1, self.long_edge / max(width, height), self.side * sqrt(budget / (width * height)))
        return ceil(min(budget, _cells(width * shrink, height * shrink, self.side)) * self.factor)


class Crops(NamedTuple):
    """Gemini up to 2.5: 768-pixel crops. A linked image counts as one crop."""

    crop: int

    def cost(self, media: Media) -> int:
        return self.crop * _cells(media.width or 1, media.height or 1, 768)


class Flat(NamedTuple):
    tokens: int

    def cost(self, _media: Media) -> int:
        return self.tokens


ImageRule = Tiles | Patches | Crops | Flat


def _size(media: Media) -> tuple[int, int]:
    return media.width or _ASSUMED_SIDE, media.height or _ASSUMED_SIDE


def _cells(width: float, height: float, side: int) -> int:
    return ceil(max(1, round(width)) / side) * ceil(max(1, round(height)) / side)
