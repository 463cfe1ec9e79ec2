"""Counts a request the way that its provider does."""

from collections.abc import Iterable

from ctxdbg.errors import RecordError
from ctxdbg.model import EMPTY_HISTORY, Api, Block, History, Kind, Message, Request, Role, Snapshot, replace
from ctxdbg.support.text.json import Json, as_dict, dig, dumps, first, structure
from ctxdbg.tokens import settings
from ctxdbg.tokens.encoders import Encoder, new_encoder
from ctxdbg.tokens.estimates import tokens_by_bytes
from ctxdbg.tokens.profiles import Profile, profile_of
from ctxdbg.tokens.spelling import Rendered

_INLINE_REASONING = "think"
_INPUT_ROLES = (Role.USER, Role.TOOL)


class Meter:
    """A request costs `request` + `block` for each block + `message` for each message of its history."""

    def __init__(self, profile: Profile, encoder: Encoder, *, rough: bool = False) -> None:
        """A `rough` meter estimates from bytes where it can, and so rarely has to load a vocabulary."""
        self._bytes_scale = profile.bytes_scale if rough else None
        self.exact = profile.exact
        """True if the counts match the provider's, or nearly. Otherwise they are shown as estimates."""
        self._profile = profile
        self._encoder = encoder
        self._texts: dict[str, int] = {}
        self._blocks: dict[Block, int] = {}
        self._call_groups: dict[tuple[Block, ...], int] = {}
        self._schemas: dict[str, int] = {}
        self._system_first: dict[History, bool] = {EMPTY_HISTORY: False}

    def prepare(self, blocks: Iterable[Block]) -> None:
        """Count many blocks in parallel and cache the counts for `block`."""
        if self._bytes_scale:
            return
        new = {block: self._render(block) for block in dict.fromkeys(blocks) if block not in self._blocks}
        self._encoder.prepare(text for rendered in new.values() for text in rendered.texts)
        self._blocks.update((block, self._cost(rendered)) for block, rendered in new.items())

    def text(self, text: str) -> int:
        if (tokens := self._texts.get(text)) is None:
            tokens = self._texts[text] = round(self._estimate(text))
        return tokens

    def block(self, block: Block) -> int:
        """Count a block, with the framing tokens that do not depend on its position."""
        if (tokens := self._blocks.get(block)) is None:
            tokens = self._blocks[block] = self._cost(self._render(block))
        return tokens

    def message(self, message: Message, previous: Message | None) -> int:
        """Count the framing of a message. It can be negative, but never by more than its blocks' tokens."""
        profile = self._profile
        if message.role is Role.SYSTEM:
            return profile.system
        tokens = profile.same_role if previous and _same_side(message, previous) else profile.message
        if message.name:
            tokens += self.text(message.name) + 1
        if message.role is not Role.ASSISTANT:
            return tokens
        kinds = {block.kind for block in message.blocks}
        if kinds == {Kind.REASONING}:  # If old reasoning is dropped, its framing must disappear too.
            return 0
        if Kind.TEXT in kinds:
            tokens += profile.assistant_text
        return tokens + self._calls_together(_calls(message)) if Kind.TOOL_CALL in kinds else tokens

    def request(self, request: Request) -> int:
        """Count what each request has once: its framing, the tool preamble and a response schema."""
        profile, snapshot = self._profile, request.snapshot
        options = settings.flattened(request.settings)
        tokens = profile.frame + self._schema(options) + self._reasoning(options)
        if snapshot.instructions:
            tokens += profile.system
        return tokens + self._preamble(snapshot, options) if snapshot.tools else tokens

    def keeps_old_reasoning(self, block: Block) -> bool:
        """Whether the model still sees this reasoning once the user has spoken again."""
        inline = block.name == _INLINE_REASONING
        return self._profile.keeps_inline_reasoning if inline else self._profile.keeps_reasoning

    def _estimate(self, text: str) -> float:
        if self._bytes_scale and (rough := tokens_by_bytes(text)) is not None:
            return self._bytes_scale * rough
        tokens, estimate = self._encoder.count(text), self._profile.estimate
        return estimate.of(text, tokens) if estimate else tokens

    def _cost(self, rendered: Rendered) -> int:
        return round(sum(map(self._estimate, rendered.texts))) + rendered.markup

    def _render(self, block: Block) -> Rendered:
        profile = self._profile
        if block.media:
            # The log does not give the length of a document or a sound, so it counts as one image.
            return Rendered([], profile.image.cost(block.media))
        if block.kind is Kind.TOOL_CALL:
            return _framed(profile.spelling.call(block), profile.call)
        if block.kind is Kind.TOOL_RESULT:
            return _framed(profile.spelling.result(block), profile.result)
        defines_function = block.kind is Kind.TOOL_DEFINITION and not block.server_side
        if defines_function and (tool := as_dict(structure(block.text))):
            return _framed(profile.spelling.definition(tool), profile.tool)
        return Rendered([block.text])

    def _calls_together(self, calls: tuple[Block, ...]) -> int:
        """Count the extra tokens of several tool calls in one message."""
        if len(calls) < 2:
            return 0
        if calls not in self._call_groups:
            profile = self._profile
            tokens = profile.several_calls
            if together := profile.spelling.parallel_calls(calls):
                tokens += self._cost(together) + profile.call - sum(map(self.block, calls))
            self._call_groups[calls] = tokens
        return self._call_groups[calls]

    def _preamble(self, snapshot: Snapshot, options: Json) -> int:
        profile, choice = self._profile, settings.tool_choice(options)
        tokens = profile.tools + (profile.serial_tools if choice.serial else 0)
        if profile.tools_beside_system and (
            snapshot.instructions or snapshot.history.fold(self._system_first, _opens_with_system)
        ):
            tokens += profile.tools_beside_system
        if choice.name and profile.named_tool:
            return tokens + profile.named_tool + self.text(choice.name)
        return tokens + (profile.required_tool if choice.required else 0)

    def _schema(self, options: Json) -> int:
        try:
            if (response_format := settings.response_format(options)) is None:
                return 0
            if (key := dumps(response_format)) not in self._schemas:
                self._schemas[key] = self._cost(self._profile.spelling.schema(response_format))
        except (RecordError, RecursionError):
            return self._profile.schema  # No provider accepts a schema that is nested so deeply.
        return self._profile.schema + self._schemas[key]

    def _reasoning(self, options: Json) -> int:
        profile, thinking = self._profile, dig(first(options, "thinking", "reasoning_config"), "type")
        charges = (
            (profile.thinking, thinking == "enabled"),
            (profile.adaptive_thinking, thinking == "adaptive"),
            (profile.task_budget, dig(options, "output_config", "task_budget")),
            (profile.pro_reasoning, dig(options, "reasoning", "mode") == "pro"),
        )
        return sum(tokens for tokens, applies in charges if applies)


def _opens_with_system(starts_with_system: bool, start: History, added: list[Message]) -> bool:
    return starts_with_system if start else added[0].role is Role.SYSTEM


def _framed(rendered: Rendered, frame: int) -> Rendered:
    return Rendered(rendered.texts, rendered.markup + frame)


def _calls(message: Message) -> tuple[Block, ...]:
    return tuple(block for block in message.blocks if block.kind is Kind.TOOL_CALL)


def _same_side(message: Message, previous: Message) -> bool:
    return message.role is previous.role or (message.role in _INPUT_ROLES and previous.role in _INPUT_ROLES)


class Meters:
    """Holds a meter for each model. The meters cache every text that they count."""

    def __init__(self, encoding: str | None = None) -> None:
        self._encoding = encoding
        self._encoders: dict[str, Encoder] = {}
        self._by_profile: dict[tuple[Profile, bool], Meter] = {}
        self._by_model: dict[tuple[str, Api, str, bool], Meter] = {}

    def of(self, model: str, api: Api, url: str = "", *, rough: bool = False) -> Meter:
        """Return a model's meter. Models with the same profile share one."""
        if (meter := self._by_model.get((model, api, url, rough))) is None:
            meter = self._with_profile(profile_of(model, api, url), rough)
            self._by_model[model, api, url, rough] = meter
        return meter

    def _with_profile(self, profile: Profile, rough: bool) -> Meter:
        if self._encoding and self._encoding != profile.encoding:
            # The user named the model's real vocabulary, so its counts need no conversion.
            profile = replace(profile, encoding=self._encoding, exact=False, estimate=None, bytes_scale=None)
        if profile.encoding not in self._encoders:
            self._encoders[profile.encoding] = new_encoder(profile.encoding)
        rough = rough and profile.bytes_scale is not None
        meter = Meter(profile, self._encoders[profile.encoding], rough=rough)
        return self._by_profile.setdefault((profile, rough), meter)
