"""Every setting, with its type and default."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Any, Self

from msgspec import Struct, field

from ctxdbg.config.agents import AgentLimits, StateTools
from ctxdbg.config.binding import bind
from ctxdbg.config.fields import FieldPaths, ReadOptions
from ctxdbg.config.judge import JudgeSettings
from ctxdbg.config.policy import PolicySettings
from ctxdbg.errors import did_you_mean
from ctxdbg.model import HISTORY, Partition, Severity, replace
from ctxdbg.support.text.regex import lazy_regex

VERSION = 1
_PARTITION_GROUPS = {name.value: (name,) for name in Partition if name is not Partition.UNLOGGED} | {
    "history": HISTORY,
    "any": tuple(Partition),
}
_SHARE = lazy_regex(r"(\d+(?:\.\d+)?) ?%")


class PatternSettings(Struct, frozen=True):
    """One `[[patterns]]` table: a pattern that a partition must, or must never, contain."""

    name: str
    partition: str = "any"
    must: re.Pattern[str] | None = None
    never: re.Pattern[str] | None = None
    severity: Severity = Severity.ERROR
    fix: str = ""
    thread: str = "*"
    files: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.must is None) == (self.never is None):
            raise ValueError("set exactly one of `must` and `never`")
        if self.partition not in _PARTITION_GROUPS:
            raise ValueError(
                f"unknown partition {self.partition}. {did_you_mean(self.partition, _PARTITION_GROUPS)}"
            )

    @property
    def partitions(self) -> tuple[Partition, ...]:
        return _PARTITION_GROUPS[self.partition]


def matches_file(path: str, globs: Sequence[str]) -> bool:
    """True if a glob matches the path or its end, or if there are no globs."""
    posix = PurePath(path).as_posix()
    return not globs or any(fnmatch(posix, glob) or fnmatch(posix, f"*/{glob}") for glob in globs)


class Pin(Struct, frozen=True):
    """A string that must stay in the context once it has appeared."""

    text: str
    spellings: tuple[str, ...] = ()
    pattern: re.Pattern[str] | None = None
    files: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise ValueError("a pin cannot be empty")

    @classmethod
    def from_scalar(cls, value: object) -> Self:
        return cls(str(value))

    def applies_to(self, path: str) -> bool:
        return matches_file(path, self.files)


class Cap(Struct, frozen=True):
    """A partition's budget, in tokens or as a share of the usable window."""

    tokens: int | None = None
    share: float | None = None

    @classmethod
    def from_scalar(cls, value: object) -> Self:
        if type(value) is int and value >= 0:
            return cls(tokens=value)
        if type(value) is float and 0 <= value <= 1:
            return cls(share=value)
        if isinstance(value, str) and (percent := _SHARE.fullmatch(value)) and float(percent[1]) <= 100:
            return cls(share=float(percent[1]) / 100)
        raise ValueError(f'a budget is a number of tokens or a share such as "15%", not {value!r}')


class Price(Struct, frozen=True):
    """US dollars per million tokens. Cache prices default to the input price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


class Silence(Struct, frozen=True):
    """Hides a rule's findings for a tool or a file."""

    rule: str
    reason: str
    tool: str = ""
    file: str = ""

    def covers(self, rule: str, tool: str, path: str) -> bool:
        return (
            rule == self.rule
            and fnmatch(tool, self.tool or "*")
            and matches_file(path, [self.file] if self.file else [])
        )


class CheckSettings(Struct, frozen=True):
    fail_on: Severity | None = None
    """The default is error, or warning when there is a baseline."""
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    allow_skipped: bool = False
    growth_percent: float = 10
    growth_tokens: int = 100

    def selects(self, rule: str) -> bool:
        return (not self.select or rule in self.select) and rule not in self.ignore


class RedactSettings(Struct, frozen=True):
    patterns: tuple[re.Pattern[str], ...] = ()


class Config(Struct, frozen=True):
    version: int = VERSION
    window: int | None = None
    effective_window: int | None = None
    output_reserve: int | None = None
    encoding: str | None = None
    input_format: str | None = None
    text_encoding: str | None = None
    fields: FieldPaths = field(default_factory=FieldPaths)
    cache: bool = True
    """Keep results on disk between runs."""
    windows: Mapping[str, int] = field(default_factory=dict)
    prices: Mapping[str, Price] = field(default_factory=dict)
    budgets: Mapping[str, Cap] = field(default_factory=dict)
    partitions: Mapping[Partition, tuple[re.Pattern[str], ...]] = field(default_factory=dict)
    pins: tuple[Pin, ...] = ()
    rules: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each rule's table, which the rule engine checks against that rule's own settings."""
    patterns: tuple[PatternSettings, ...] = ()
    silence: tuple[Silence, ...] = ()
    check: CheckSettings = CheckSettings()
    agents: Mapping[str, AgentLimits] = field(default_factory=dict)
    state: StateTools = field(default_factory=StateTools)
    judge: JudgeSettings = field(default_factory=JudgeSettings)
    policy: PolicySettings = field(default_factory=PolicySettings)
    redact: RedactSettings = RedactSettings()

    def __post_init__(self) -> None:
        if self.version > VERSION:
            raise ValueError(f"this configuration has version {self.version}; upgrade ctxdbg to read it")
        if 0 in (self.window, self.effective_window, *self.windows.values()):
            raise ValueError("a window must be above 0")
        names = [*Partition, "history"]
        for name in self.budgets:
            if name not in names:
                raise ValueError(f"unknown partition budgets.{name}. {did_you_mean(name, names)}")

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(self.input_format, self.text_encoding, self.fields)

    def with_check(self, **flags: Any) -> Self:
        """Override `[check]` with the flags that were given. Rule ids may be separated by commas."""
        given = {name: value for name, value in flags.items() if value is not None}
        for name in given.keys() & {"select", "ignore"}:
            listed = given[name] if isinstance(given[name], str) else ",".join(given[name])
            given[name] = listed.replace(",", " ").split()
        if "fail_on" in given:
            given["fail_on"] = str(given["fail_on"])
        checked = bind(CheckSettings, given)
        return replace(self, check=replace(self.check, **{name: getattr(checked, name) for name in given}))
