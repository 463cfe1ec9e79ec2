"""Finds the helpers that run beside each turn of a chat, such as a guardrail, a router or a memory writer.

Such a helper is sent the user's newest message under another prompt, and its reply may never be seen again.
Two users may write the same words, so a single match proves nothing. Matches on several turns do.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ctxdbg.ingest.threads.links import Lineage, Link
from ctxdbg.model import Kind, Role

_NEARBY_CALLS = 16
_LAST_MESSAGES = 3
"""The user's message may be followed by the answer to it, and by the helper's instruction."""
_SHORTEST_WRAPPED_BYTES = 6
_SHORTEST_DISTINCTIVE_BYTES = 16
_FEWEST_MATCHES = 2


class _Question(NamedTuple):
    link: Link
    text: str


def attach_companions(lineages: list[Lineage]) -> None:
    """Make each chat the host of the helpers that run beside it."""
    if len({lineage.setup.key for lineage in lineages}) == 1:
        return
    questions = [_Question(link, _user_text(link)) for lineage in lineages for link in lineage.links]
    questions = sorted((q for q in questions if q.text), key=lambda question: question.link.order)
    chats = _chats(questions)
    matches: defaultdict[tuple[Lineage, Hashable], list[_Question]] = defaultdict(list)
    for helper, question in _matches(questions, chats) if chats else ():
        matches[question.link.lineage, helper.lineage.setup.key].append(_Question(helper, question.text))
    for (chat, setup), matched in matches.items():
        distinctive = {text for _, text in matched if len(text.encode()) >= _SHORTEST_DISTINCTIVE_BYTES}
        if len(distinctive) < _FEWEST_MATCHES and all(known.setup.key != setup for known in chat.helpers):
            continue
        hosts_of_chat = set(chat.with_hosts())  # a helper that ran before the first turn may be among them
        for helper, _ in matched:
            if helper.lineage not in hosts_of_chat and helper.lineage.host not in chats:
                helper.lineage.host = chat


def _user_text(link: Link) -> str:
    """Return the last user message, unless the call is deep in a run of tools."""
    for message in reversed(link.history.since(max(len(link.history) - _LAST_MESSAGES, 0))):
        texts = [b.text for b in message.blocks if b.role is Role.USER and b.kind is Kind.TEXT]
        if texts:
            return texts[-1].strip()
    return ""


def _chats(questions: list[_Question]) -> set[Lineage]:
    """Return the lineages in which a user wrote more than once, and the model's answers were kept."""
    asked: defaultdict[Lineage, set[str]] = defaultdict(set)
    for link, text in questions:
        asked[link.lineage].add(text)
    return {lineage for lineage, texts in asked.items() if len(texts) > 1 and lineage.resends_its_answers}


def _matches(questions: list[_Question], chats: set[Lineage]) -> Iterator[tuple[Link, _Question]]:
    """Pair each call outside the chats with the nearest chat question that it repeats."""
    for position, (link, text) in enumerate(questions):
        if link.lineage in chats:
            continue
        nearby = range(max(position - _NEARBY_CALLS, 0), min(position + _NEARBY_CALLS + 1, len(questions)))
        for other in (questions[n] for n in sorted(nearby, key=lambda n: abs(n - position))):
            chat = other.link.lineage
            if chat in chats and _repeats(text, other.text) and not link.lineage.setup.resembles(chat.setup):
                yield link, other
                break


def _repeats(text: str, question: str) -> bool:
    return text == question or (question in text and len(question.encode()) >= _SHORTEST_WRAPPED_BYTES)
