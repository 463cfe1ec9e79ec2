"""How each provider caches prompts. As of 2026-12-25, from their documentation."""

from functools import lru_cache

from msgspec import Struct

from ctxdbg.model import Api, Turn, replace
from ctxdbg.tokens.models import OPENAI_O, look_up

HOUR = 3_600


class CacheTerms(Struct, frozen=True):
    """The defaults are for an unknown server, which is assumed to cache an exact prefix automatically."""

    minimum: int = 1_024
    """A shorter prefix is not cached."""
    step: int = 1
    """A hit is a multiple of this many tokens."""
    lifetime: int | None = None
    """The idle seconds after which an entry expires. None if the provider does not document it."""
    needs_marks: bool = False
    """Entries are written only at the request's cache marks."""
    look_back: int = 0
    """How many messages before a mark are searched for an entry."""
    charges_writes: bool = False
    settings: tuple[str, ...] = ()
    """Changing one of these request settings invalidates the whole cache."""
    message_settings: tuple[str, ...] = ()
    """Changing one of these invalidates everything after the tools and the system prompt."""


_CLAUDE = CacheTerms(
    lifetime=300,
    needs_marks=True,
    look_back=20,
    charges_writes=True,
    settings=("speed",),
    message_settings=("tool_choice", "thinking"),
)
_OPENAI = CacheTerms(
    step=128,
    settings=("prompt_cache_key", "response_format", "text", "reasoning", "reasoning_effort", "verbosity"),
)

# The first match wins. If the sources disagree on a minimum, this uses the most common figure.
_TERMS = (
    (r"(opus|fable|mythos)-5|(sonnet|haiku)-5-5", replace(_CLAUDE, minimum=512)),
    (r"opus-4-7|mythos-preview|3-5-haiku|claude-3-haiku", replace(_CLAUDE, minimum=2_048)),
    (r"opus-4-[56]\b|haiku-4-5", replace(_CLAUDE, minimum=4_096)),
    (r"claude|(^|/)(opus|sonnet|haiku|fable)\b", _CLAUDE),
    (r"\bgpt-?(5-[6-9]\b|[6-9]\b)", replace(_OPENAI, step=1, charges_writes=True)),
    (rf"gpt-?[45]|{OPENAI_O}[134]\b", _OPENAI),
    (r"gemini-2-5", CacheTerms(minimum=2_048)),
    (r"gemini-3-flash", CacheTerms()),
    (r"gemini", CacheTerms(minimum=4_096)),
)
_BEDROCK = replace(_CLAUDE, message_settings=())


def cache_terms(turn: Turn) -> CacheTerms:
    return _terms_of(turn.model, turn.call.request.api)


@lru_cache(maxsize=4096)
def _terms_of(model: str, api: Api) -> CacheTerms:
    return look_up(model, _TERMS) or (_BEDROCK if api is Api.BEDROCK else CacheTerms())
