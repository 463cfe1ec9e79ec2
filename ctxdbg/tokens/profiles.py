"""Every constant of token counting, by model. As of 2026-12-25.

Framing comes from requests recorded with their providers' counts (benchmarks/token_accuracy.py measures
the fit). The estimates for Claude are a least-squares fit to the ctok package. Image rules and what
becomes of old reasoning come from the providers' documentation.
"""

from typing import NamedTuple

from msgspec import Struct

from ctxdbg.model import Api, replace
from ctxdbg.tokens.encoders import DEFAULT
from ctxdbg.tokens.estimates import Conversion
from ctxdbg.tokens.images import Crops, Flat, ImageRule, Patches, Tiles
from ctxdbg.tokens.models import OPENAI_O, look_up
from ctxdbg.tokens.spelling import AsJson, AsStrings, AsTypeScript, AsXml

_TYPESCRIPT = AsTypeScript()
_GPT_4O_TILES = Tiles(85, 170)


class OnResponses(NamedTuple):
    """What differs on OpenAI's Responses API."""

    tools: int
    call: int
    result: int


class Profile(Struct, frozen=True, kw_only=True):
    """How one model counts tokens. The numbers are tokens, and the defaults are for plain chat framing."""

    exact: bool = False
    encoding: str = DEFAULT
    estimate: Conversion | None = None
    """Converts a count in `encoding` to the model's real vocabulary."""
    bytes_scale: float | None = None
    """Scales `tokens_by_bytes` to the model's vocabulary. None if that estimate does not suit the model."""
    spelling: AsJson = _TYPESCRIPT

    frame: int = 3
    system: int = 4
    message: int = 4
    same_role: int = 4
    """Replaces `message` if the previous message came from the same side."""
    assistant_text: int = 0

    tools: int = 0
    """The hidden preamble of a request that has tools."""
    tools_beside_system: int = 0
    tool: int = 0
    required_tool: int = 0
    named_tool: int = 0
    serial_tools: int = 0
    call: int = 0
    result: int = 0
    several_calls: int = 0

    schema: int = 0
    thinking: int = 0
    adaptive_thinking: int = 0
    task_budget: int = 0
    pro_reasoning: int = 0

    image: ImageRule = _GPT_4O_TILES
    keeps_reasoning: bool = False
    keeps_inline_reasoning: bool = True
    on_responses: OnResponses | None = None


CHAT = Profile(tools=16, tools_beside_system=-4, named_tool=7, call=3, result=2, schema=1)

GPT_4O = replace(CHAT, exact=True, on_responses=OnResponses(10, 2, 1))
GPT_4 = replace(GPT_4O, encoding="cl100k_base")
O_SERIES = replace(GPT_4O, frame=2, image=Tiles(75, 150))
GPT_5 = replace(
    O_SERIES,
    assistant_text=2,
    tools=98,
    tools_beside_system=0,
    named_tool=0,
    call=8,
    result=3,
    image=Tiles(70, 140),
    on_responses=OnResponses(16, 8, 3),
)
GPT_5_2 = replace(GPT_5, image=Patches(32, 1536, 1.2))
GPT_5_4 = replace(
    GPT_5,
    pro_reasoning=1531,
    on_responses=OnResponses(16, 9, 3),
    image=Patches(32, 2500, 1.2, original_budget=10_000),
)
GPT_5_6 = replace(GPT_5_4, keeps_reasoning=True)

CLAUDE_4_5 = Profile(
    estimate=Conversion(
        1.05, chinese=0.41, capitals=0.31, newline=0.57, sign_before_word=0.32, underscore=0.32
    ),
    bytes_scale=1.0,
    spelling=AsXml(argument=13),
    frame=4,
    system=0,
    message=3,
    same_role=1,
    tools=497,
    tool=6,
    required_tool=91,
    named_tool=93,
    serial_tools=-207,
    call=24,
    result=16,
    several_calls=28,
    schema=81,
    thinking=29,
    task_budget=35,
    image=Patches(28, 1568, long_edge=1568),
)
CLAUDE_4 = replace(CLAUDE_4_5, tools=314, required_tool=1, named_tool=3, serial_tools=0)
CLAUDE_4_6 = replace(CLAUDE_4_5, keeps_reasoning=True)
CLAUDE_4_7 = replace(
    CLAUDE_4_6,
    estimate=Conversion(1.44, capitals=0.34, newline=0.69, sign_before_word=0.33, underscore=0.33),
    bytes_scale=1.38,
    frame=8,
    image=Patches(28, 4784, long_edge=2576),
)
CLAUDE_5 = replace(CLAUDE_4_7, frame=4, message=2, tools=275, serial_tools=0)

GEMINI_2 = Profile(
    estimate=Conversion(0.99, digit=1, sign_at_line_end=1, sign_before_word=0.2, underscore=1, contraction=2),
    spelling=AsStrings(),
    frame=0,
    system=0,
    message=0,
    same_role=0,
    image=Crops(258),
)
VERTEX_2_5 = replace(GEMINI_2, spelling=AsStrings(schema_strings=True))
VERTEX_3 = replace(GEMINI_2, spelling=AsStrings(schema_copies=2), image=Flat(1120), keeps_reasoning=True)
GEMINI_2_5 = replace(
    GEMINI_2,
    spelling=AsStrings(property=8, nested_property=20, argument=1),
    system=1,
    message=1,
    same_role=1,
    tool=17,
    call=8,
    result=8,
)
GEMINI_3 = replace(
    GEMINI_2_5,
    spelling=AsStrings(property=6, nested_property=6, description=5, listing=11, item=2, argument=1),
    tool=12,
    image=VERTEX_3.image,
    keeps_reasoning=True,
)

OPEN_MODEL = Profile(spelling=AsJson(), call=10, result=4)
QWEN = replace(
    OPEN_MODEL,
    encoding="qwen3.5",
    system=5,
    message=5,
    same_role=5,
    tools=80,
    image=Patches(32, 16_384),
    keeps_inline_reasoning=False,
)
DEEPSEEK = replace(
    OPEN_MODEL, frame=2, system=0, message=2, same_role=1, tools=215, call=40, keeps_inline_reasoning=False
)
NOVA_1 = replace(
    OPEN_MODEL,
    frame=0,
    system=0,
    message=0,
    same_role=0,
    tools=332,
    call=20,
    estimate=Conversion(digit=1, capitals=0.1, newline=0.5, sign_before_word=0.5, underscore=1),
)
NOVA_2 = replace(NOVA_1, frame=46, tools=790, call=45)

# The first match wins. Each family ends with its newest profile, which future models then use.
MODELS: tuple[tuple[str, Profile], ...] = (
    (r"qwen|\bqwq", QWEN),
    (r"deepseek-(r1|v[23]|chat|coder|reasoner)", DEEPSEEK),
    (r"deepseek", replace(DEEPSEEK, keeps_reasoning=True)),
    (r"gpt-oss", replace(CHAT, frame=63, tools=33, call=12)),
    (r"\bgpt-?4o-mini", replace(GPT_4O, image=Tiles(2833, 5667))),
    (r"\bgpt-?4-?1-mini", replace(GPT_4O, image=Patches(32, 1536, 1.62))),
    (r"\bgpt-?4-?1-nano", replace(GPT_4O, image=Patches(32, 1536, 2.46))),
    (r"\b(chat)?gpt-?4(o|-?[15])\b|\bgpt-(audio|realtime)", GPT_4O),
    (r"\bgpt-?(4|3-?5)\b", GPT_4),
    (rf"{OPENAI_O}4-mini|^codex-mini", replace(O_SERIES, image=Patches(32, 1536, 1.72))),
    (rf"{OPENAI_O}[1-9]\b|computer-use-preview$|^computer-use", O_SERIES),
    (r"\bgpt-?5(-1)?(-codex)?-mini", GPT_5_2),
    (r"\bgpt-?5-nano", replace(GPT_5, image=Patches(32, 1536, 1.5))),
    (r"\bgpt-?5-[23]\b", GPT_5_2),
    (r"\bgpt-?5-[45]\b", GPT_5_4),
    (r"\bgpt-?5\b(?!-([6-9]|[1-9]\d)\b)", GPT_5),
    (r"\bgpt-?[5-9]\b", GPT_5_6),
    (r"opus-4-6\b|claude-4-6-opus", replace(CLAUDE_4_6, adaptive_thinking=17)),
    (r"sonnet-4-6\b|opus-4-5\b|claude-4-(6|5-opus)\b", CLAUDE_4_6),
    (r"(sonnet|haiku)-4-5\b|claude-4-5\b", CLAUDE_4_5),
    (r"opus-4-7\b|claude-4-7\b", CLAUDE_4_7),
    (r"(claude|opus|sonnet|haiku)-(v?[123]\b|instant|4\b(?!-[89]\b))", CLAUDE_4),
    (r"claude|(^|/)(opus|sonnet|haiku|fable)\b", CLAUDE_5),
    (r"gemini-(1|2-0|pro$|(pro|flash)-1-5)", GEMINI_2),
    (r"gemini-2", GEMINI_2_5),
    (r"gemini", GEMINI_3),
    (r"\bnova-(micro|lite|pro|premier)", NOVA_1),
    (r"amazon[-/]nova|\bnova-\d", NOVA_2),
    (r"llama|[mp]i[sx]tral|magistral|ministral|gemma|glm|kimi|minimax|nemotron", OPEN_MODEL),
)

_ON_VERTEX = {GEMINI_2_5: VERTEX_2_5, GEMINI_3: VERTEX_3}


def profile_of(model: str, api: Api, url: str) -> Profile:
    """Return a model's constants. The same model counts differently by API and by host."""
    profile = look_up(model, MODELS) or CHAT
    if "aiplatform" in url or "vertex" in model.lower() or "publishers/google/" in model:
        return _ON_VERTEX.get(profile, profile)
    if profile.on_responses and api is Api.RESPONSES:
        return replace(profile, **profile.on_responses._asdict(), tools_beside_system=0, schema=0)
    return profile
