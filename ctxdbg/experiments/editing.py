"""Writes a request with some passages cut and some sentences added, as a body that its API takes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ctxdbg.experiments.passages import TOOL_KEYS, RequestPassage, SplitRequest, positions_of
from ctxdbg.experiments.rebuilding import FILLERS, OMITTED
from ctxdbg.experiments.splitting import without_spans
from ctxdbg.ingest.dialects.writers.base import Outgoing, Rewrite
from ctxdbg.model import TOOLS, Block, Kind, Message, Role
from ctxdbg.support.text.json import Json, as_dict

_RESTORED_HEADING = "Earlier in this conversation I said:"
_Place = tuple[int, int]
"""The position of a message, and of a block in it."""


class Edit(NamedTuple):
    cut: Collection[RequestPassage] = ()
    restored: Sequence[str] = ()
    """They go ahead of the user's oldest message, so that anything said later still overrides them."""
    added: Sequence[str] = ()
    """They go ahead of the question."""
    removed_tools: Collection[str] = ()


class _Exchange(NamedTuple):
    """Messages that stay or go together: one message, or a reply with the results of its calls."""

    messages: list[int]
    role: Role
    has_results: bool


class RequestEditor:
    """An exchange whose passages are all cut is left out. Any other only has its texts shortened."""

    def __init__(self, context: SplitRequest) -> None:
        self._context, self._writer = context, context.writer
        self._exchanges = list(_exchanges(context.writer.messages))
        self._passage_counts = [0] * len(context.writer.messages)
        for passage in (*context.passages, *context.question):
            if passage.message != TOOLS:
                self._passage_counts[passage.message] += 1

    def body(self, edit: Edit) -> Json:
        cuts: defaultdict[_Place, list[RequestPassage]] = defaultdict(list)
        left = list(self._passage_counts)
        for passage in edit.cut:
            cuts[passage.message, passage.block].append(passage)
            if passage.message != TOOLS:
                left[passage.message] -= 1
        openings = self._openings(edit)
        sent: list[Outgoing] = []
        for exchange in self._taking_turns(left, {message for message, _ in openings}):
            if isinstance(exchange, Role):
                sent.append(_new(exchange, FILLERS[exchange]))
            else:
                sent += filter(None, (self._message(at, cuts, openings) for at in exchange.messages))
        if not self._context.user_texts and (edit.restored or edit.added):
            sent.append(_new(Role.USER, "\n".join([*edit.restored, *edit.added])))
        tools = tuple(
            tool for tool in self._writer.request.snapshot.tools if tool.name not in edit.removed_tools
        )
        body = self._writer.write(Rewrite(tools, sent, None))
        return self._without_descriptions(self._without_arguments(body, sent, cuts), cuts)

    def _openings(self, edit: Edit) -> dict[_Place, str]:
        """Return the new text that goes at the start of each block."""
        openings = defaultdict[_Place, str](str)
        if (places := self._context.user_texts) and edit.restored:
            openings[places[0]] += "\n".join([_RESTORED_HEADING, *edit.restored, "\n"])
        if places and edit.added:
            openings[places[-1]] += "\n".join([*edit.added, "\n"])
        return openings

    def _taking_turns(self, left: list[int], pinned: set[int]) -> Iterator[_Exchange | Role]:
        """Yield the kept exchanges. Where a gap would stop roles from alternating, yield a filler's role."""
        last: _Exchange | None = None
        skipped: set[Role] = set()
        for exchange in [*self._exchanges, _Exchange([], Role.ASSISTANT, False)]:  # last, the coming answer
            had_passages = any(self._passage_counts[at] for at in exchange.messages)
            if had_passages and not any(left[at] or at in pinned for at in exchange.messages):
                skipped.add(exchange.role)
                continue
            if exchange.role is not Role.SYSTEM:
                models_turn = last is not None and (last.role is Role.USER or last.has_results)
                expected = Role.ASSISTANT if models_turn else Role.USER
                if exchange.role is not expected and expected in skipped:
                    yield expected
                last, skipped = exchange, set()
            yield exchange

    def _message(
        self, at: int, cuts: dict[_Place, list[RequestPassage]], openings: dict[_Place, str]
    ) -> Outgoing | None:
        message = self._writer.messages[at]
        blocks: dict[int, Block] = {}
        emptied = None
        for number, block in enumerate(message.blocks):
            cut, opening = cuts.get((at, number), ()), openings.get((at, number), "")
            if block.kind is Kind.TOOL_CALL or not (cut or opening):
                blocks[number] = block
            elif (at, number) in self._context.editable:
                if text := opening + _shortened(block.text, cut):
                    blocks[number] = block._replace(text=text)
                elif block.kind is Kind.TOOL_RESULT:
                    blocks[number] = block._replace(text=OMITTED)
                else:
                    emptied = number
        if emptied is not None and all(block.kind is Kind.REASONING for block in blocks.values()):
            blocks[emptied] = message.blocks[emptied]._replace(text=OMITTED)
        if message.blocks and not blocks:
            return None
        sources = tuple(sorted(blocks))
        return Outgoing(message._replace(blocks=tuple(blocks[number] for number in sources)), at, sources)

    def _without_arguments(
        self, body: Json, sent: list[Outgoing], cuts: dict[_Place, list[RequestPassage]]
    ) -> Json:
        """A call that is cut while its result stays must stay too, so it only loses its arguments."""
        history = body[self._writer.history_key]
        if not isinstance(history, list):
            return body
        history = list(history)
        for back, outgoing in enumerate(reversed(sent), 1):
            blocks = zip(outgoing.sources, outgoing.message.blocks, strict=False)
            calls = [
                (outgoing.origin, source) in cuts for source, block in blocks if block.kind is Kind.TOOL_CALL
            ]
            if any(calls):
                history[-back] = _with_empty_arguments(history[-back], iter(calls))
        return body | {self._writer.history_key: history}

    def _without_descriptions(self, body: Json, cuts: dict[_Place, list[RequestPassage]]) -> Json:
        shorter = {
            text: _shortened(text, cuts[TOOLS, number])
            for number, text in enumerate(self._context.descriptions)
            if (TOOLS, number) in cuts
        }
        return body | {
            key: _with_descriptions(body[key], shorter) for key in TOOL_KEYS if shorter and key in body
        }


def _exchanges(messages: Sequence[Message]) -> Iterator[_Exchange]:
    current: _Exchange | None = None
    for position, message in enumerate(messages):
        is_reply = message.role is Role.ASSISTANT
        is_result = not is_reply and any(block.kind is Kind.TOOL_RESULT for block in message.blocks)
        if (
            current
            and current.role is Role.ASSISTANT
            and (is_result or (is_reply and not current.has_results))
        ):
            current.messages.append(position)
            current = current._replace(has_results=is_result)
            continue
        if current:
            yield current
        current = _Exchange([position], Role.USER if is_result else message.role, False)
    if current:
        yield current


def _new(role: Role, text: str) -> Outgoing:
    blocks = (Block(Kind.TEXT, role, text),)
    return Outgoing(Message(role, blocks), None, positions_of(blocks))


def _shortened(text: str, cut: Iterable[RequestPassage]) -> str:
    return without_spans(text, sorted(passage.span for passage in cut if passage.span))


def _with_empty_arguments(value: Any, calls: Iterator[bool]) -> Any:
    """Empty the arguments of the calls in one entry. `calls` is True for each call to empty."""
    if isinstance(value, list):
        return [_with_empty_arguments(item, calls) for item in value]
    if not isinstance(value, dict):
        return value
    if "name" in value and (
        key := next((key for key in ("arguments", "input", "args") if key in value), None)
    ):
        return value | {key: "{}" if isinstance(value[key], str) else {}} if next(calls, False) else value
    return {key: _with_empty_arguments(inner, calls) for key, inner in value.items()}


def _with_descriptions(value: Any, shorter: dict[str, str]) -> Any:
    """Replace the descriptions in some tool definitions with their shorter versions."""
    if isinstance(value, list):
        return [_with_descriptions(item, shorter) for item in value]
    return {
        key: shorter.get(inner, inner)
        if key == "description" and isinstance(inner, str)
        else _with_descriptions(inner, shorter)
        for key, inner in as_dict(value).items()
    } or value
