"""The changes that a user asks for by flags, applied to a recorded call."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.layout import partitions_named
from ctxdbg.config.policy import PolicySettings
from ctxdbg.errors import UsageError
from ctxdbg.experiments.editing import Edit, RequestEditor
from ctxdbg.experiments.passages import RequestPassage, SplitRequest, dropped_sentences
from ctxdbg.experiments.rebuilding import rebuilt_body
from ctxdbg.experiments.recorded import RecordedCall
from ctxdbg.experiments.sendable import sendable
from ctxdbg.ingest.dialects.blocks import without as without_keys
from ctxdbg.ingest.dialects.writers.choice import writer_for
from ctxdbg.model import Api, Partition, Snapshot, Store, replace
from ctxdbg.rewrite.policies.policy import Policy
from ctxdbg.rewrite.policies.replay import Replay
from ctxdbg.support.text.display import enumerated, plural, quote
from ctxdbg.support.text.json import Json
from ctxdbg.support.text.regex import lazy_regex

_ADDRESS = lazy_regex(r"(messages|input|contents|tools)\[\d+\]")
_GROUPS = (*Partition, "history")
_MOST_QUOTED = 3
_CONVERSATION_KEYS = (
    "messages",
    "input",
    "contents",
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
)


class Changed(NamedTuple):
    body: Json
    descriptions: list[str]
    """What was changed, a line for each change."""

    def edited(self, body: Json, api: Api) -> "Changed":
        """Use a body that the user edited. Server-side tools are removed from it, as from a recorded body."""
        body, removed = sendable(body, api)
        left_out = f", but without {enumerated(removed, 5)}, which the server would act on" if removed else ""
        unchanged = ", which changes nothing" if body == self.body else ""
        return Changed(body, [*self.descriptions, f"as edited{left_out}{unchanged}"])


def changed(
    analysis: Analysis,
    call: RecordedCall,
    *,
    without: Sequence[str] = (),
    add: Sequence[str] = (),
    restore: bool = False,
    policy: bool = False,
) -> Changed:
    body, descriptions = _under_policy(analysis, call) if policy else Changed(call.body, [])
    if without or add or restore:
        context = SplitRequest(analysis, call.turn, writer_for(body, call.api))
        cut, tools = set[RequestPassage](), set[str]()
        for wanted in without:
            passages, names = _selected(context, wanted)
            cut.update(passages)
            tools.update(names)
            descriptions += _described(wanted, passages, names)
        restored = _restored(analysis, call) if restore else []
        descriptions += _listed("restored", restored) + _listed("added", add)
        body = RequestEditor(context).body(Edit(cut, restored, add, tools))
    return Changed(body, descriptions)


def _under_policy(analysis: Analysis, call: RecordedCall) -> Changed:
    """A policy that trims history replaces the application's trimming, so it gets the whole conversation."""
    configured = analysis.config.policy != PolicySettings()
    settings = analysis.config.policy if configured else PolicySettings(recommended=True)
    body, turn, store = call.body, call.turn, Store()
    description = f"under the {'configured' if configured else 'recommended'} policy"
    replay = Replay(analysis, turn.thread, store)
    if settings.in_force().replaces_history and turn in replay.restored:
        snapshot = Snapshot(turn.snapshot.tools, (), store.history(replay.full_messages(turn)))
        untrimmed = replace(turn.call, request=replace(turn.call.request, snapshot=snapshot))
        rebuilt = rebuilt_body(untrimmed, call.api)
        body = without_keys(body, *_CONVERSATION_KEYS) | {
            key: rebuilt[key] for key in _CONVERSATION_KEYS if key in rebuilt
        }
        description += ", applied to the whole conversation"
    body = Policy(replace(analysis.config, policy=settings)).rewrite(writer_for(body, call.api))
    return Changed(body, [description + (", which changes nothing here" if body == call.body else "")])


def _selected(context: SplitRequest, wanted: str) -> tuple[list[RequestPassage], list[str]]:
    """Return the passages and the tools that a partition, an address or a text names."""
    tools = [tool.name for tool in context.writer.request.snapshot.tools]
    if wanted in _GROUPS:
        partitions = partitions_named([wanted])
        passages = [passage for passage in context.passages if passage.partition in partitions]
        names = tools if Partition.TOOLS in partitions else []
    elif _ADDRESS.fullmatch(wanted):
        passages = [passage for passage in context.passages if passage.address == wanted]
        names = [name for place, name in enumerate(tools) if wanted == f"tools[{place}]"]
    else:
        passages, names = list(_holding(context.passages, wanted)), []
    if not (passages or names):
        raise UsageError(
            f"--without {quote(wanted)} matches nothing that can be cut from this turn",
            "It takes a text, a partition, or a block such as messages[3].",
            "To change the question, use --edit.",
        )
    return [] if names else passages, names


def _holding(passages: Sequence[RequestPassage], text: str) -> Iterator[RequestPassage]:
    """Yield the passages that hold a text, or a part of it. Case and white space do not matter."""
    wanted = _comparable(text)
    for _, in_block in groupby(passages, lambda passage: (passage.message, passage.block)):
        block = [(passage, _comparable(passage.text)) for passage in in_block]
        joined, start = "".join(words for _, words in block), 0
        for passage, words in block:
            end = start + len(words)
            if wanted and wanted in joined[max(start - len(wanted) + 1, 0) : end + len(wanted) - 1]:
                yield passage
            start = end


def _comparable(text: str) -> str:
    return "".join(text.casefold().split())


def _restored(analysis: Analysis, call: RecordedCall) -> list[str]:
    if sentences := dropped_sentences(analysis, call.turn):
        return [sentence.text for sentence in sentences]
    raise UsageError(
        f"there is nothing to restore: turn {call.turn.number} holds all that the user said before it",
        "To say something again just before the question, use --add TEXT.",
    )


def _described(wanted: str, passages: list[RequestPassage], tools: list[str]) -> list[str]:
    if tools:
        return [f"without {plural(len(tools), 'tool')}: {', '.join(tools)}"]
    if wanted in _GROUPS or _ADDRESS.fullmatch(wanted):
        return [f"without {wanted} (~{sum(passage.tokens for passage in passages):,} tokens)"]
    return _listed("without", list(dict.fromkeys(passage.text for passage in passages)))


def _listed(verb: str, texts: Sequence[str]) -> list[str]:
    shown = texts if len(texts) <= _MOST_QUOTED + 1 else texts[:_MOST_QUOTED]
    rest = [f"{verb} {len(texts) - len(shown):,} more sentences"] if len(shown) < len(texts) else []
    return [f"{verb} {quote(text, 200)}" for text in shown] + rest
