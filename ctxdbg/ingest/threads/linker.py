"""Chains calls by their content: each continues the call whose snapshot and reply it builds on."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from itertools import islice

from ctxdbg.ingest.threads.borrowers import borrowers_at_end, borrowers_before, holds_reply_of
from ctxdbg.ingest.threads.evidence import (
    Setup,
    blocks_of,
    clues,
    has_answers,
    newest_input,
    opening_blocks,
    summary_in,
)
from ctxdbg.ingest.threads.links import Lineage, Link, Transfer, summarised_by
from ctxdbg.ingest.threads.placement import Placement, forerunner, place_by_quotes, with_host
from ctxdbg.ingest.threads.quotes import Quotes
from ctxdbg.model import Call, Event, History, Kind, Role

_MOST_HOLDERS = 50
"""A text that more conversations than this hold says nothing about any of them."""
_RECENT = 64
"""How many conversations are tried where no index can help."""
_FULL_WEIGHT_LENGTH = 120
_SURE_WEIGHT = 16
_LONGEST_UNRECORDED_REWIND = 2
"""User messages. A longer jump back is more likely a trim that kept the opening exchange."""


class Linker:
    """Takes calls in time order. `one_session` says that they are known to belong together."""

    def __init__(self, *, one_session: bool) -> None:
        self.lineages: list[Lineage] = []
        self._one_session = one_session
        self._ending_at: defaultdict[History, list[Link]] = defaultdict(list)
        self._waiting_at: defaultdict[History, OrderedDict[Link, None]] = defaultdict(OrderedDict)
        """The newest call of each lineage, by its history."""
        self._holders: defaultdict[str, dict[Lineage, None]] = defaultdict(dict)
        self._recent: dict[Lineage, None] = {}
        self._quotes = Quotes()

    def add(self, call: Call, sent: Call, hand_off: Transfer | None) -> Link:
        if hand_off and hand_off.giver.lineage in self._recent:
            place = Placement(hand_off.giver if _keeps_history(call, hand_off.giver) else None)
        else:
            place = self._place(call)
        if previous := place.previous:
            lineage = previous.lineage
        else:
            host = hand_off.giver.lineage if hand_off else place.host
            lineage = Lineage(Setup(call.request.snapshot), host=host, source=place.source)
            self.lineages.append(lineage)
        link = Link(call, sent, lineage, previous, place.doubtful, hand_off=hand_off)
        link.quotes_its_lineage = bool(previous and place.source)
        link.latest_clues = self._new_clues(link)
        if lineage.links:
            del self._waiting_at[lineage.tip.history][lineage.tip]
        lineage.links.append(link)
        self._waiting_at[link.history][link] = None
        self._ending_at[link.history].append(link)
        for clue in link.latest_clues:
            self._holders[clue][lineage] = None
        self._recent.pop(lineage, None)
        self._recent[lineage] = None
        if not call.request.rebuilt:  # an agent's own log says by itself which call belongs where
            self._quotes.add(link)
        return link

    def finish(self) -> list[Lineage]:
        for lineage in self.lineages:
            self._set_aside(lineage, borrowers_at_end(lineage) if lineage.helpers else 0)
        return self.lineages

    def _place(self, call: Call) -> Placement:
        place = with_host(call, Placement(*self._predecessor(call)))
        if (place.doubtful or not place.previous) and (quoted := self._quotes.source_of(call)):
            place = place_by_quotes(call, quoted, place, self._most_recent() if self._one_session else None)
        if not place.previous and not place.host:
            if summarised := summarised_by(call, self._most_recent()):
                place = Placement(summarised, doubtful=True)
            else:
                place = Placement(host=forerunner(call, self._most_recent()))
        if place.previous:
            lineage, tip = place.previous.lineage, place.previous.lineage.tip
            self._set_aside(lineage, borrowers_before(call, lineage))
            # A summary may follow the opening messages, which makes the call look like a rewind.
            if tip.is_helper and holds_reply_of(tip, call):
                return Placement(lineage.tip)
            if place.previous.is_helper:
                return place._replace(previous=lineage.tip)
        return place

    def _set_aside(self, lineage: Lineage, count: int) -> None:
        """Take helpers off the end of a lineage. The conversation goes on from the call before them."""
        if not count:
            return
        del self._waiting_at[lineage.tip.history][lineage.tip]
        lineage.links[-count:], helpers = [], lineage.links[-count:]
        for helper in helpers:
            helper.is_helper, helper.previous = True, lineage.tip
        lineage.helpers += helpers
        self._waiting_at[lineage.tip.history][lineage.tip] = None

    def _new_clues(self, link: Link) -> frozenset[str]:
        history, before = link.history, link.previous
        if before is None:  # what stands ahead of the first input may be examples that everyone is shown
            own = clues(newest_input(history).last.blocks)
        else:
            added = blocks_of(history.since(history.shared_length(before.history)))
            own = (clue for clue in clues(added) if link.lineage not in self._holders.get(clue, ()))
        found = frozenset([*own, *clues(link.call.reply.blocks or ())])
        return found or (before.latest_clues if before else found)

    def _predecessor(self, call: Call) -> tuple[Link | None, bool]:
        history = call.request.snapshot.history
        if (same := self._ending_at.get(history)) and self._is_retry(call, same[-1]):
            return same[-1], False
        if same and not has_answers(history):
            return None, False
        base, next_role = self._longest_prefix(history)
        if Event.BRANCHED in call.events:
            return base or self._giver_of_last_answer(history), False
        if base and (
            _is_last_step(base, call) or (next_role is not Role.SYSTEM and self._is_branch(call, base))
        ):
            if not self._only_asked_alike(call, base):
                return base, False
            if sum(len(clue.encode()) for clue in clues(base.history.last.blocks)) >= 2 * _SURE_WEIGHT:
                return base, True
        return self._by_overlap(call) or (None, False)

    def _is_retry(self, call: Call, earlier: Link) -> bool:
        if earlier is not earlier.lineage.tip:
            return False
        if self._one_session:
            return earlier.lineage.setup.resembles(Setup(call.request.snapshot))
        # Without ids, the same request may be another user or another run that went the same way.
        if earlier.call.reply.error:
            return True
        return earlier.previous is not None and not self._waiting_at[earlier.previous.history]

    def _longest_prefix(self, history: History) -> tuple[Link | None, Role]:
        """Find the call whose history this one extends, and who speaks next."""
        following = history.last
        for prefix in history.before.prefixes():
            if links := self._ending_at.get(prefix):
                answer = set(clues(following.blocks))
                return max(
                    self._candidates(links, answer), key=lambda link: _fit(link, answer)
                ), following.role
            following = prefix.last
        return None, following.role

    def _candidates(self, links: list[Link], answer: set[str]) -> Iterator[Link]:
        """Thousands may open with "Hi". Try the latest, the longest waiting, and this answer's giver."""
        yield from links[-_RECENT:]
        if len(links) > _RECENT:
            yield from islice(self._waiting_at[links[0].history], 1)
            givers = (
                one for clue in answer for one in islice(reversed(self._holders.get(clue, {})), _RECENT)
            )
            yield from (giver.tip for giver in givers if giver.tip.history is links[0].history)

    def _only_asked_alike(self, call: Call, base: Link) -> bool:
        """Without ids, two runs may share their opening question and nothing else."""
        if self._one_session or base.previous:
            return False
        snapshot = call.request.snapshot
        later = list(blocks_of(snapshot.history.since(len(base.history))))
        if reply := base.call.reply.blocks:
            # A client makes up an id for a tool call that came without one.
            unnamed = {block.text for block in reply if block.kind is Kind.TOOL_CALL and not block.call_id}
            return base.latest_clues.isdisjoint(clues(later)) and unnamed.isdisjoint(b.text for b in later)
        return not base.lineage.setup.resembles(Setup(snapshot))

    def _is_branch(self, call: Call, base: Link) -> bool:
        """Tell going back to an earlier turn from dropping what came after it."""
        history, tip = call.request.snapshot.history, base.lineage.tip
        shared = history.shared_length(tip.history)
        added, abandoned = history.since(max(shared, len(base.history))), tip.history.since(shared)
        if call.events or summary_in(blocks_of(added)):
            return False
        if not tip.latest_clues.isdisjoint(clues(blocks_of(added))) or len(added) > len(abandoned) + 4:
            return False
        if base.previous is None and not self._one_session and not base.call.reply.blocks:
            return False  # two users who opened with the same words
        return sum(message.role is Role.USER for message in abandoned) <= _LONGEST_UNRECORDED_REWIND

    def _most_recent(self) -> Iterator[Lineage]:
        return islice(reversed(self._recent), _RECENT)

    def _giver_of_last_answer(self, history: History) -> Link | None:
        """A client that rewinds may also rewrite the start of its history."""
        answer = next((message for message in reversed(history) if message.role is Role.ASSISTANT), None)
        said = set(clues(answer.blocks if answer else ()))
        links = (link for lineage in reversed(self._recent) for link in reversed(lineage.links))
        return next((link for link in links if said.intersection(clues(link.call.reply.blocks or ()))), None)

    def _by_overlap(self, call: Call) -> tuple[Link, bool] | None:
        snapshot = call.request.snapshot
        earlier = newest_input(snapshot.history).before
        seen = set(clues([*snapshot.instructions, *blocks_of(earlier)]))
        seen.update(clues(blocks_of(snapshot.history.since(len(earlier) + 1))))
        weights: defaultdict[Lineage, float] = defaultdict(float)
        for clue in seen:
            holders = self._holders.get(clue, ())
            for lineage in holders if len(holders) <= _MOST_HOLDERS else ():
                current = 4 if clue in lineage.tip.latest_clues else 1
                weights[lineage] += current * min(len(clue.encode()), _FULL_WEIGHT_LENGTH) / len(holders)
        if not weights:
            return self._by_wrapped_input(seen, Setup(snapshot))
        ranked = sorted(weights, key=lambda lineage: (-round(weights[lineage], 6), lineage.tip.order))
        best, rival = ranked[0], weights[ranked[1]] if len(ranked) > 1 else 0.0
        if self._one_session:
            # A stock phrase is no reason to pass over the session's latest calls.
            latest = best is next(reversed(self._recent))
            return (best.tip, False) if latest or weights[best] > 4 * _SURE_WEIGHT else None
        current = not seen.isdisjoint(best.tip.latest_clues)
        if not current and not (summary_in(opening_blocks(snapshot)) or weights[best] > 4 * _SURE_WEIGHT):
            return None
        if len(seen & best.tip.latest_clues) == 1 and not best.tip.previous and best.tip.call.reply.blocks:
            return best.tip, True  # its question, or its answer, and nothing more
        return best.tip, weights[best] < _SURE_WEIGHT or weights[best] - rival < 1

    def _by_wrapped_input(self, seen: set[str], setup: Setup) -> tuple[Link, bool] | None:
        """An application may wrap the newest question in a template, and keep only the bare one."""
        distinctive = [clue for clue in seen if 8 <= len(clue) <= 2_000][:_RECENT]
        for lineage in self._most_recent() if distinctive else ():
            asked = newest_input(lineage.tip.history).last
            if lineage.source and (lineage.setup.is_bare or not lineage.setup.resembles(setup)):
                continue  # a helper quotes the question too
            if asked.role is Role.USER and any(c in b.text for b in asked.blocks for c in distinctive):
                return lineage.tip, not self._one_session
        return None


def _is_last_step(link: Link, call: Call) -> bool:
    """Say whether a link is the end of its lineage, apart from helpers that this call passes over."""
    lineage = link.lineage
    return link is lineage.tip or link is lineage.links[-1 - borrowers_before(call, lineage)]


def _keeps_history(call: Call, giver: Link) -> bool:
    """The agent that takes over gets some of the giver's own messages, and not just the question."""
    answers = (block for block in blocks_of(giver.history) if block.role is Role.ASSISTANT)
    said = set(clues([*answers, *(giver.call.reply.blocks or ())]))
    return not said.isdisjoint(clues(blocks_of(call.request.snapshot.history)))


def _fit(link: Link, answer: set[str]) -> tuple[bool, bool, int]:
    """Prefer the call that gave this answer, then the one that has waited longest to be continued."""
    is_tip = link is link.lineage.tip
    return not answer.isdisjoint(link.latest_clues), is_tip, -link.order if is_tip else link.order
