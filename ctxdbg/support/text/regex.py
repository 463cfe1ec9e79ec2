"""Regular expressions that are compiled on first use.

The package defines hundreds of patterns, and a command uses few of them. Compiling them all at import
would take longer than reading a log.
"""

import re
from typing import Any, AnyStr, cast


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use this in place of `re.compile` at module level. Call its methods; don't pass it to `re.sub`."""
    return cast("re.Pattern[AnyStr]", LazyRegex(pattern, flags))


class LazyRegex:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        # Python calls this only for a missing attribute, so later calls go straight to the compiled pattern.
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute

    def __reduce__(self) -> tuple[Any, ...]:
        return LazyRegex, (self.pattern, self._flags)
