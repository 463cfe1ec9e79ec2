"""Marks a message as retrieval if it consists of documents that a retriever's span returned."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ctxdbg.ingest.formats.spans.span import Span
from ctxdbg.model import EMPTY_HISTORY, Block, Call, History, Kind, Message, Partition, Role, Store, replace
from ctxdbg.support.text.json import as_dict, as_list, dig, first, unwrap
from ctxdbg.support.text.regex import lazy_regex

_NEWEST_DOCUMENTS = 100
_LABEL = lazy_regex(r"</?\w[^<>]{0,80}>|\b\w{1,12} ?\d{0,3}[:：]")
_LETTER = lazy_regex(r"[^\W\d_]")


def documents_of(output: Any) -> tuple[str, ...]:
    """Return the texts in a retriever's output, as LangChain and LlamaIndex log it."""
    parsed = unwrap(output)
    texts = []
    for document in as_list(first(as_dict(parsed), "documents", "output") or parsed):
        fields = as_dict(dig(document, "kwargs") or document)
        texts.append(first(fields, "page_content", "pageContent", "content", "text") or document)
    return tuple(text for text in texts if isinstance(text, str))


def with_retrieval(calls: list[Call], traces: list[str], spans: Iterable[Span], store: Store) -> list[Call]:
    retrieved: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start or 0):
        retrieved[span.trace] += ((span.start or 0, text.strip()) for text in span.documents if text.strip())
    if not any(retrieved.values()):
        return calls
    marker = _Marker(store)
    marked = []
    for call, trace in zip(calls, traces, strict=True):
        end = bisect_right(retrieved[trace], call.timestamp or 0, key=lambda document: document[0])
        documents = [text for _, text in retrieved[trace][max(0, end - _NEWEST_DOCUMENTS) : end]]
        snapshot = call.request.snapshot
        snapshot = snapshot._replace(history=marker.history(snapshot.history, documents))
        marked.append(replace(call, request=replace(call.request, snapshot=snapshot)))
    return marked


class _Marker:
    """Classifies each text only on its first appearance, so that it is the same block on every turn."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._histories = {EMPTY_HISTORY: EMPTY_HISTORY}
        self._blocks: dict[Block, Block] = {}

    def history(self, history: History, documents: list[str]) -> History:
        def extended(marked: History, _start: History, added: list[Message]) -> History:
            for message in added:
                blocks = tuple(self._block(block, documents) for block in message.blocks)
                marked = self._store.extend(marked, [message._replace(blocks=blocks)])
            return marked

        return history.fold(self._histories, extended)

    def _block(self, block: Block, documents: list[str]) -> Block:
        if block not in self._blocks:
            is_input = block.kind is Kind.TEXT and block.role is not Role.ASSISTANT
            retrieved = is_input and not block.partition and _consists_of(block.text, documents)
            self._blocks[block] = block._replace(partition=Partition.RETRIEVAL) if retrieved else block
        return self._blocks[block]


def _consists_of(text: str, documents: list[str]) -> bool:
    """True if the text has only documents, tags, numbers and labels such as `Source 1:`."""
    rest = text
    for document in sorted(documents, key=len, reverse=True):
        rest = rest.replace(document, "\n")
    return rest != text and not _LETTER.search(_LABEL.sub("", rest))
