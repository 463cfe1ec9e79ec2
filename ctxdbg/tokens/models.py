"""Looks up a model, and its context window, under any spelling of its name."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


T = TypeVar("T")

OPENAI_O = r"(^|[/:]|openai-|azure-)o"  # Other vendors' names also contain "o1".

_BEDROCK_ID = r"[a-z-]+\.[a-z]"  # A Bedrock id starts with a region or a vendor.
_MAX_NAME_LENGTH = 300
_SEPARATORS = str.maketrans("._ @", "----")

_SET_BY_HOST = 0
"""The window of an open model depends on how its server was started, so no catalogue has it."""

# As of 2026-12-25. The first match wins. For the models in `_OUTPUT_ROOM` the figure is the input limit.
_WINDOWS: tuple[tuple[str, int | None], ...] = (
    (r"\[1m\]", 1_000_000),
    (r"^(ollama|hosted-vllm|vllm|lm-?studio|qwen|qwq|(meta-)?llama)|distill", _SET_BY_HOST),
    (
        r"audio|realtime|transcribe|tts|-live|-image",
        None,
    ),  # These differ from their families: ask genai-prices.
    (r"(^|/)deepseek-(chat|reasoner)$", 128_000),
    (r"\bgpt-?5(-\d)?-chat", 128_000),
    (r"\bgpt-?5-4-(mini|nano)", 272_000),
    (r"\bgpt-?(5-[456]|6)\b", 922_000),
    (r"\bgpt-?5(-[123])?\b(?!-\d\d?\b)", 272_000),
    (r"\bgpt-?4-?1\b", 1_047_576),
    (r"gpt-?4o|\bgpt-4-(5|turbo|vision|1106|0125)\b", 128_000),
    (r"\bgpt-4-32k", 32_768),
    (r"\bgpt-4(-0314|-0613)?$", 8_192),
    (r"\bgpt-3-?5-turbo(-16k|-1106|-0125)?$", 16_385),
    (rf"{OPENAI_O}1-(mini|preview)", 128_000),
    (rf"{OPENAI_O}[134]\b", 200_000),
    (r"claude-((opus|sonnet)-4-[678]|(opus|sonnet|haiku|fable|mythos)-5)\b", 1_000_000),
    (r"claude-(3|4(-[015])?-[a-z]|(opus|sonnet|haiku)-4\b(?!-[6-9]\b))", 200_000),
    (r"gemini-1-5-pro", 2_097_152),
    (r"gemini-(1-5|[234]\b|(flash|flash-lite|pro)-latest)", 1_048_576),
)
_OUTPUT_ROOM = (
    (r"\bgpt-?5(-\d)?-chat", 0),
    (r"\bgpt-?[56](-[1-6])?\b(?!-\d\d?\b)", 128_000),
    (r"gemini-(1-5|2-0)", 8_192),
    (r"gemini", 65_536),
)


def look_up(model: str, table: Iterable[tuple[str, T]]) -> T | None:
    """Return the value of the first matching row. The name is lower-cased, with `-` for `.` and `_`."""
    name = model.strip()[-_MAX_NAME_LENGTH:].lower().translate(_SEPARATORS)
    return next((value for pattern, value in table if re.search(pattern, name)), None)


def configured_for(model: str, table: Mapping[str, T]) -> T | None:
    """Return the entry whose key is the model's name, or else the first whose key matches it as a glob."""
    if model in table:
        return table[model]
    name = model.lower()
    # Try exact names first, because a name such as `claude-opus-4-5[1m]` is also a valid glob.
    for matches in (str.__eq__, fnmatchcase):
        for pattern, entry in table.items():
            if matches(name, pattern.lower()):
                return entry
    return None


def catalogued(model: str, url: str = "") -> Iterator["ModelInfo"]:
    """Yield the matching entries of genai-prices, best first. Loading it takes about a second."""
    from genai_prices.data_snapshot import get_snapshot

    name = model.strip().lower()
    host, _, hosted = name.partition("/")
    bare = name.rpartition("/")[2]
    on_bedrock = "aws" if re.match(_BEDROCK_ID, bare) else None
    for reference, provider, address in (
        (name, None, url),
        (hosted, host, None),
        (bare, on_bedrock, None),
        (bare, None, None),
    ):
        try:
            yield get_snapshot().find_provider_model(reference, None, provider, address)[1]
        except LookupError:
            continue


def window_of(model: str, configured: Mapping[str, int]) -> int | None:
    """Return a model's context window, or None if it is unknown."""
    return configured_for(model, configured) or _published_window(model.strip().lower())


def output_room(model: str) -> int:
    """Return the output tokens that a model allows on top of its published window. For most it is 0."""
    return look_up(model, _OUTPUT_ROOM) or 0


@lru_cache(maxsize=4096)
def _published_window(name: str) -> int | None:
    window = look_up(name, _WINDOWS)
    if window is None and name:
        return next((entry.context_window for entry in catalogued(name) if entry.context_window), None)
    return window or None
