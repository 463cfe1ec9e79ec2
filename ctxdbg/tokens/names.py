"""Model names, which come with provider prefixes, Bedrock ids, dates and any letter case."""

import re
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

OPENAI_O = r"(^|[/:]|openai-|azure-)o"  # other makers' names hold "o1" too

_LONGEST_NAME = 300
_SEPARATORS = str.maketrans("._ @", "----")


def look_up(model: str, table: Iterable[tuple[str, T]]) -> T | None:
    """Return the first row whose pattern is in the name, spelled in lower case with `-` for `.` and `_`."""
    name = model.strip()[-_LONGEST_NAME:].lower().translate(_SEPARATORS)
    return next((value for pattern, value in table if re.search(pattern, name)), None)
