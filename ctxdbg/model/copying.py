"""Copies an immutable value with some fields changed.

Most of our types are `msgspec.Struct`s, which are fast to define at import. The types that plug-ins build on,
such as rules and findings, are dataclasses.
"""

import dataclasses
from typing import Any, TypeVar

from msgspec import Struct, structs

T = TypeVar("T")


def replace(value: T, /, **changes: Any) -> T:
    """Return a copy of a struct or a dataclass with some fields changed."""
    if isinstance(value, Struct):
        return structs.replace(value, **changes)
    return dataclasses.replace(value, **changes)  # type: ignore[type-var]  # noqa: TID251
