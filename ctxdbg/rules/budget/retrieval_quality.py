from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.chunks import Chunk, chunks
from ctxdbg.analysis.lifetimes import steps_in_order
from ctxdbg.model import Extent, Finding, Part, Partition, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, setting, show_command
from ctxdbg.rules.grouping import Grouping, earliest_first, shown_tokens
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import containment, terms

_VERSION_IN_NAME = lazy_regex(r"[ _@-]v\d{1,3}(?:\.\d{1,3})?(?=\.|\Z)")
_COLLECTION = lazy_regex(
    r"wiki\w*|kb|docs?|web|faq|slack|e?mail|news|blog|forum|tickets?|internal|manual|knowledge.base|confluence"
    r"|(?:https?://)?[\w.-]{1,80}\.(?:com|org|net|cn|io)/?|知识库|官网|新闻|论坛|工单|内部文档|帮助中心"
)
_NEIGHBOURS = 8
_MOST_VERSIONS = 3
_SAME_TOPIC = 0.5
_FIXES = {
    "outdated": "Keep only the newest version of each source, in the index or after retrieving.",
    "long": "Split documents into smaller chunks at paragraph ends, or pass only the sentences that match.",
}


class _Fault(NamedTuple):
    turn: Turn
    part: Part
    chunk: Chunk
    newer: Chunk | None = None


@dataclass(frozen=True)
class RetrievalQuality(Rule[Finding]):
    """Retrieved text is hard for the model to use or to trust.

    It is a note when a chunk is long, or has no source or date. It is a warning when the context has both
    an old and a new version of the same source, because the model may quote either.

    Example: the context has `returns.md` from 2024 ("30 days") and from 2026 ("14 days").
    """

    id = "retrieval-quality"
    group = "budget"
    severity = Severity.NOTE
    fix = "Give each chunk its source and its date, so that the model can cite it and prefer the newer one."
    compares_turns = False
    grouping = Grouping(earliest_first, shown_tokens, lasting=True)

    characters: int = setting(800, "a chunk with more characters is a note")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        faults: defaultdict[str, list[_Fault]] = defaultdict(list)
        for thread in session.threads:
            for kind, fault in self._faults(analysis, thread):
                faults[kind].append(fault)
        for kind, same_kind in faults.items():
            yield self._report(analysis, kind, same_kind)

    def _faults(self, analysis: Analysis, thread: Thread) -> Iterator[tuple[str, _Fault]]:
        held: defaultdict[str, Counter[Chunk]] = defaultdict(Counter)
        for step in steps_in_order(analysis, thread):
            for _, chunk in _retrieved(analysis, step.left):
                same_document = held[_document(chunk)]
                same_document[chunk] -= 1
                if same_document[chunk] <= 0:
                    del same_document[chunk]
            for part, chunk in _retrieved(analysis, step.arrived):
                same_document = held[_document(chunk)]
                if len(chunk.text) > self.characters:
                    yield "long", _Fault(step.after, part, chunk)
                if not (chunk.source and chunk.dated):
                    yield "unlabelled", _Fault(step.after, part, chunk)
                if other := _other_version(chunk, list(islice(reversed(same_document), _NEIGHBOURS))):
                    yield (
                        "outdated",
                        _Fault(step.after, part, *sorted((chunk, other), key=lambda version: version.age)),
                    )
                same_document[chunk] += 1

    def _report(self, analysis: Analysis, kind: str, faults: list[_Fault]) -> Finding:
        turn, part, chunk, newer = min(faults, key=lambda fault: fault.turn.order)
        evidence = [quote(chunk.text)]
        if newer:
            versions = f"{quote(chunk.stamp)} and {quote(newer.stamp)}"
            message = f"{quote(chunk.source)} is in the context in two versions, {versions}"
            evidence = [f"old: {quote(chunk.text)}", f"new: {quote(newer.text)}"]
        elif kind == "long":
            message = f"a retrieved chunk has {len(chunk.text):,} characters, more than {self.characters:,}"
        else:
            lacks = (name for name, has in (("source", chunk.source), ("date", chunk.dated)) if not has)
            message = f"a retrieved chunk has no {' and no '.join(lacks)}"
        return self.finding(
            turn,
            message,
            severity=Severity.WARNING if newer else Severity.NOTE,
            subject=kind,
            tokens=analysis.meter(turn).text(chunk.text),
            evidence=evidence,
            block=part.block,
            command=show_command(turn, Partition.RETRIEVAL),
            fix=_FIXES.get(kind, ""),
            extent=Extent(len({fault.turn for fault in faults})),
        )


def _retrieved(analysis: Analysis, parts: list[Part]) -> list[tuple[Part, Chunk]]:
    retrieved = (part for part in parts if part.partition is Partition.RETRIEVAL and not part.block.media)
    return [(part, chunk) for part in retrieved for chunk in chunks(analysis, part.text)]


def _document(chunk: Chunk) -> str:
    return _VERSION_IN_NAME.sub("", chunk.source.lower())


def _other_version(chunk: Chunk, same_document: list[Chunk]) -> Chunk | None:
    if not (chunk.source and chunk.age):
        return None
    others = [
        other for other in same_document if other.age and other.age != chunk.age and other.text != chunk.text
    ]
    # A source with many dates, or with a name like "wiki", is a collection: there the topic must match too.
    if _COLLECTION.fullmatch(_document(chunk)) or len({other.age for other in others}) >= _MOST_VERSIONS:
        words = terms(chunk.text)
        others = [other for other in others if containment(words, terms(other.text)) >= _SAME_TOPIC]
    return next(iter(others), None)
