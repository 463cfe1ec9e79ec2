"""Cuts a file of JSON Lines into slices that can be read side by side."""

import re
from itertools import pairwise
from pathlib import Path

# No JSON value has an object right after another, so this is always between two records.
_BETWEEN_RECORDS = re.compile(rb'\}\r?\n(?=\{")')
_SEARCHED_BYTES = 8 << 20
_FIRST_SHARE = 0.9
"""Whoever reads the first slice also has to gather the others, so it is smaller."""


def slices(path: str, size: int, most: int) -> list[range]:
    """Return ranges of bytes that cover the file. There is only one if it is not plain JSON Lines."""
    cuts = {0, size}
    with Path(path).open("rb") as file:
        for number in range(most - 1) if file.read(2) == b'{"' else ():
            near = file.seek(int(size * (number + _FIRST_SHARE) / most))
            if gap := _BETWEEN_RECORDS.search(file.read(min(_SEARCHED_BYTES, size - near))):
                cuts.add(near + gap.end())
    return [range(start, stop) for start, stop in pairwise(sorted(cuts))]
