"""Settings of a context policy."""

from collections.abc import Mapping
from typing import Any, Self

from msgspec import Struct, field

from ctxdbg.config.binding import bind
from ctxdbg.model import replace
from ctxdbg.support.text.regex import lazy_regex

_RECOMMENDED = {
    "strip_noise": True,
    "cap_results": 2_000,
    "merge_failures": True,
    "drop_reasoning": True,
    "drop_duplicates": True,
    "stable_first": True,
    "keep_turns": 10,
}
_RECOMMENDED_COMPACTION = 0.7
_SHARE = lazy_regex(r"(\d{0,3}\.?\d{1,6}) ?(%?)")


class Share(Struct, frozen=True):
    """A share of the window, written 0.7, 70 or "70%". 0 turns its step off."""

    value: float

    def __bool__(self) -> bool:
        return self.value > 0

    def __str__(self) -> str:
        return f"{100 * self.value:g}%"

    @classmethod
    def from_scalar(cls, value: object) -> Self:
        if not (found := _SHARE.fullmatch(str(value))) or (number := float(found[1])) > 100:
            raise ValueError(f'a share of the window is written like "70%" or 0.7, not {value!r}')
        return cls(number / 100 if found[2] or number > 1 else number)


class PolicySettings(Struct, frozen=True):
    """A step that is None is left to `recommended`; false or 0 turns it off."""

    recommended: bool = False
    keep_fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    strip_noise: bool | None = None
    cap_results: int | None = None
    merge_failures: bool | None = None
    drop_reasoning: bool | None = None
    drop_duplicates: bool | None = None
    cap_retrieval: int | None = None
    used_tools: bool | None = None
    stable_first: bool | None = None
    keep_turns: int | None = None
    compact_at: Share | None = None
    reset_at: Share | None = None
    batch: int = 10
    """How many turns gather beyond `keep_turns` before they are compacted."""
    words_budget: int | None = None
    """The tokens of the user's own words that outlive their turns. None leaves it to the window."""

    def __post_init__(self) -> None:
        if self.batch < 1:
            raise ValueError("batch must be 1 or more")
        if not all(self.keep_fields.values()):
            raise ValueError("keep_fields needs at least one field for each tool")

    def overridden(self, **steps: Any) -> Self:
        """Set steps, spelled as in the configuration. None leaves one as it is."""
        given = {name: value for name, value in steps.items() if value is not None}
        checked = bind(PolicySettings, given, "policy")
        return replace(self, **{name: getattr(checked, name) for name in given})

    def in_force(self) -> Self:
        """Fill in the recommended steps."""
        defaults = _RECOMMENDED | {"compact_at": Share(_RECOMMENDED_COMPACTION)} if self.recommended else {}
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(self, recommended=False, **unset)

    @property
    def replaces_history(self) -> bool:
        return bool(self.keep_turns or self.compact_at or self.reset_at)
