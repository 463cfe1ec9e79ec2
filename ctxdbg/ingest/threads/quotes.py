"""Finds the earlier call whose words a request quotes inside its own text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ctxdbg.ingest.threads.evidence import argument_texts, newest_input, reply_text, texts_of
from ctxdbg.ingest.threads.links import Lineage, Link, Quoted, QuoteKind
from ctxdbg.model import Call, Kind, Role
from ctxdbg.support.text.quoting import ENOUGH_OF_A_REPLY, phrases, plain_words, quoted_phrases

_MOST_SPEAKERS = 8
"""A stock phrase may have been said thousands of times. Only its latest speakers are kept."""
_NEARLY_ALL = 0.9
_SHORTEST_QUOTE = 20
_SHORTEST_LONE_INPUT = 30
_MOST_TRIED = 3


class _Text(NamedTuple):
    """An input, a reply or a task of an earlier call."""

    link: Link
    kind: QuoteKind
    text: str


class Quotes:
    """An index of what was said. It is filled only when it is asked, so most traces never pay for it."""

    def __init__(self) -> None:
        self._unindexed: list[Link] = []
        self._speakers: defaultdict[str, list[_Text]] = defaultdict(list)
        self._lengths: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        """For the first two words of a phrase: the lengths of the phrases that start so."""
        self._scanned: dict[str, set[str]] = {}
        self._tasks: dict[str, _Text] = {}

    def add(self, link: Link) -> None:
        self._unindexed.append(link)

    def source_of(self, call: Call) -> Quoted | None:
        """Return the lineage that a request quotes most, unless the quotes could be there by chance."""
        self._index()
        quoted: defaultdict[Lineage, dict[_Text, float]] = defaultdict(dict)
        for block in texts_of(call.request.snapshot) if self._speakers else ():
            for said, weight in self._quoted_in(block.text, block.role):
                quoted[said.link.lineage][said] = weight
        ranked = sorted(quoted.values(), key=lambda texts: (sum(texts.values()), _latest(texts).order))
        for texts in reversed(ranked[-_MOST_TRIED:]):
            if any(_is_evidence(said) for said in texts) or sum(s.kind is QuoteKind.INPUT for s in texts) > 1:
                return Quoted(_latest(texts), frozenset(said.kind for said in texts), len(texts))
        return None

    def _index(self) -> None:
        for link in self._unindexed:
            for said in _said_in(link):
                if said.kind is QuoteKind.TASK:
                    self._tasks[said.text] = said
                for phrase in phrases(said.text):
                    speakers = self._speakers[phrase]
                    speakers.append(said)
                    del speakers[:-_MOST_SPEAKERS]
                    words = phrase.split(" ")
                    self._lengths[words[0], words[1]].add(len(words))
        self._unindexed.clear()

    def _quoted_in(self, holder: str, role: Role) -> Iterator[tuple[_Text, float]]:
        """Yield each earlier text that `holder` quotes, with a weight that is higher for rare phrases."""
        matched: Counter[_Text] = Counter()
        weights: defaultdict[_Text, float] = defaultdict(float)
        # A task may repeat the user's message, which was scanned before the task was known.
        if task := self._tasks.get(holder.strip()):
            matched[task], weights[task] = 0, len(task.text)
        for phrase in self._phrases_in(holder):
            for said in (speakers := self._speakers[phrase]):
                matched[said] += len(phrase)
                weights[said] += len(phrase) / len(speakers)
        for said, length in matched.items():
            if said.kind is QuoteKind.TASK and said.link is not said.link.lineage.tip:
                continue  # the tool has returned already
            if said.text == holder.strip():
                # Many users ask the same question, and an answer that is resent is history, not a quote.
                is_quote = said.kind is not QuoteKind.INPUT and role is not Role.ASSISTANT
            else:
                share = ENOUGH_OF_A_REPLY if said.kind is QuoteKind.REPLY else _NEARLY_ALL
                is_quote = length >= max(_SHORTEST_QUOTE, share * sum(map(len, phrases(said.text))))
            if is_quote:
                yield said, round(weights[said], 6)

    def _phrases_in(self, text: str) -> set[str]:
        """Return the known phrases in a text. It is scanned once, since it cannot quote what comes later."""
        if (held := self._scanned.get(text)) is None:
            words = plain_words(text)
            stretches = (
                " ".join(words[start : start + length])
                for start, pair in enumerate(pairwise(words))
                if pair in self._lengths
                for length in self._lengths[pair]
            )
            held = self._scanned[text] = {stretch for stretch in stretches if stretch in self._speakers}
        return held


def _said_in(link: Link) -> Iterator[_Text]:
    if link.history and (link.previous or not link.lineage.source):  # a helper's input is not from a user
        for block in newest_input(link.history).last.blocks:
            if block.kind is Kind.TEXT and block.role is Role.USER and not block.injected:
                yield _Text(link, QuoteKind.INPUT, block.text.strip())
    yield _Text(link, QuoteKind.REPLY, reply_text(link.call.reply))
    if link is link.lineage.tip and (arguments := list(argument_texts(link.call.reply))):
        # A helper with structured output writes its result as a tool call. That is no task for another agent.
        kind = QuoteKind.REPLY if _looks_like_helper(link) else QuoteKind.TASK
        yield from (_Text(link, kind, text) for text in arguments)


def _looks_like_helper(link: Link) -> bool:
    """Say whether a call was sent another agent's history, as messages or as quotes."""
    if link.previous:
        return link.changes_setup and not link.hand_off
    source = link.lineage.source
    return source is not None and source.texts > 1 and not link.lineage.has_task


def _latest(texts: dict[_Text, float]) -> Link:
    return max((said.link for said in texts), key=lambda link: link.order)


def _is_evidence(said: _Text) -> bool:
    """Say whether quoting this text is enough to tie two calls together."""
    if said.kind is QuoteKind.INPUT:
        return len(said.text.encode()) >= _SHORTEST_LONE_INPUT
    if said.kind is QuoteKind.TASK or said.link.lineage.source:
        return True
    # A reply that only repeats its prompt proves nothing: another user may be sent the same document.
    given = (block for block in said.link.call.request.snapshot.blocks() if block.role is not Role.ASSISTANT)
    copied = {phrase for block in given for phrase in quoted_phrases(said.text, block.text)}
    return 2 * sum(map(len, copied)) < sum(map(len, phrases(said.text)))
