"""Finds the earlier call that each call continues, by comparing their content."""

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
from ctxdbg.ingest.threads.links import Lineage, Link, Transfer
from ctxdbg.ingest.threads.placement import (
    Placement,
    forerunner,
    past_helper,
    place_by_quotes,
    shorter_prompt,
    source_of_summary,
)
from ctxdbg.ingest.threads.quotes import Quotes
from ctxdbg.model import Call, Event, History, Kind, Role

_MOST_HOLDERS = 50
"""A text that appears in more conversations than this cannot identify one."""
_RECENT = 64
"""How many conversations are tried where no index can help."""
_FULL_WEIGHT_LENGTH = 120
"""Bytes. A shared text's weight is its length, up to this limit."""
_LATEST_CALL_FACTOR = 4
"""A text of a conversation's latest call weighs this many times as much as an older one."""
_SURE_WEIGHT = 16
"""A link with less weight than this is marked as doubtful."""
_STRONG_WEIGHT = 64
"""This much overlap is more than a stock phrase."""
_SHORTEST_RARE_QUESTION = 32
"""Bytes. A first question shorter than this may come from many users."""
_WRAPPED_LENGTHS = range(8, 2_001)
_MOST_EXTRA_MESSAGES = 4
"""A call that goes back may add this many more messages than it abandons."""
_LONGEST_UNRECORDED_REWIND = 2
"""User messages. A longer jump back is more likely a trim that kept the opening exchange."""


class Linker:
    """Takes calls in time order, and chains them into lineages.

    For each call it tries the strongest evidence first:

    1. The call repeats an earlier request (a retry), or extends its history or its prompt.
    2. It shares messages with a lineage, as it does after trimming.
    3. It quotes an earlier call inside its own text. `placement` then decides whether it continues that call,
       or starts a lineage that works for it.
    4. It opens with a summary, and only one lineage could be the source.

    A helper that borrows a conversation's messages is linked as a step at first. It is set aside when a later
    call passes over it. `one_session` is True if an id says that all the calls belong together.
    """

    def __init__(self, *, one_session: bool) -> None:
        self.lineages: list[Lineage] = []
        self._one_session = one_session
        self._ending_at: defaultdict[History, list[Link]] = defaultdict(list)
        """Every call, by its history."""
        self._waiting_at: defaultdict[History, OrderedDict[Link, None]] = defaultdict(OrderedDict)
        """The newest call of each lineage, by its history."""
        self._holders: defaultdict[str, dict[Lineage, None]] = defaultdict(dict)
        """The lineages that hold each clue."""
        self._recent: dict[Lineage, None] = {}
        """All lineages, with the most recently continued one last."""
        self._quotes = Quotes()

    def add(self, call: Call, sent: Call, hand_off: Transfer | None) -> Link:
        """Link the next call. `Link` explains how `call` and `sent` differ."""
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
        if not call.request.rebuilt:  # an agent's log already says which call belongs where
            self._quotes.add(link)
        return link

    def finish(self) -> list[Lineage]:
        for lineage in self.lineages:
            self._set_aside(lineage, borrowers_at_end(lineage) if lineage.helpers else 0)
        return self.lineages

    def _place(self, call: Call) -> Placement:
        place = past_helper(call, Placement(*self._predecessor(call)))
        shorter = None if place.previous else shorter_prompt(call, self._most_recent())
        # Without ids, the shorter prompt may be a template that another user's prompt opens with too.
        if shorter and (self._one_session or holds_reply_of(shorter, call)):
            place = Placement(shorter)
        if (place.doubtful or not place.previous) and (quoted := self._quotes.source_of(call)):
            place = place_by_quotes(call, quoted, place, self._most_recent() if self._one_session else None)
        if not place.previous and not place.host:
            if summarised := source_of_summary(call, self._most_recent()):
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
        """Return the clues that a call and its reply add. If there are none, return the previous call's."""
        history, before = link.history, link.previous
        if before is None:  # the messages before the first input may be examples that every user is shown
            sent = clues(newest_input(history).last.blocks)
        else:
            added = blocks_of(history.since(history.shared_length(before.history)))
            sent = (clue for clue in clues(added) if link.lineage not in self._holders.get(clue, ()))
        new_clues = frozenset([*sent, *clues(link.call.reply.blocks or ())])
        return before.latest_clues if before and not new_clues else new_clues

    def _predecessor(self, call: Call) -> tuple[Link | None, bool]:
        """Return the call that this one continues by its messages, and whether that is doubtful."""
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
            if sum(len(clue.encode()) for clue in clues(base.history.last.blocks)) >= _SHORTEST_RARE_QUESTION:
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
                    self._candidates(links, answer), key=lambda link: _preference(link, answer)
                ), following.role
            following = prefix.last
        return None, following.role

    def _candidates(self, links: list[Link], answer: set[str]) -> Iterator[Link]:
        """Limit the calls to compare, since thousands of users may open with "Hi".

        These are the latest calls, the one that has waited longest, and those that gave this answer.
        """
        yield from links[-_RECENT:]
        if len(links) > _RECENT:
            yield from islice(self._waiting_at[links[0].history], 1)
            for clue in answer:
                givers = islice(reversed(self._holders.get(clue, {})), _RECENT)
                yield from (giver.tip for giver in givers if giver.tip.history is links[0].history)

    def _only_asked_alike(self, call: Call, base: Link) -> bool:
        """Say whether two runs without ids share their opening question and nothing else."""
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
        """Say whether a call goes back to an earlier turn. Otherwise the later messages were trimmed."""
        history, tip = call.request.snapshot.history, base.lineage.tip
        shared = history.shared_length(tip.history)
        added, abandoned = history.since(max(shared, len(base.history))), tip.history.since(shared)
        if call.events or summary_in(blocks_of(added)):
            return False
        keeps_latest_turn = not tip.latest_clues.isdisjoint(clues(blocks_of(added)))
        if keeps_latest_turn or len(added) > len(abandoned) + _MOST_EXTRA_MESSAGES:
            return False
        if base.previous is None and not self._one_session and not base.call.reply.blocks:
            return False  # two users who opened with the same words
        return sum(message.role is Role.USER for message in abandoned) <= _LONGEST_UNRECORDED_REWIND

    def _most_recent(self) -> Iterator[Lineage]:
        return islice(reversed(self._recent), _RECENT)

    def _giver_of_last_answer(self, history: History) -> Link | None:
        """Find a rewind's target by its answer, since the client may have rewritten the earlier messages."""
        answer = next((message for message in reversed(history) if message.role is Role.ASSISTANT), None)
        said = set(clues(answer.blocks if answer else ()))
        links = (link for lineage in reversed(self._recent) for link in reversed(lineage.links))
        return next((link for link in links if said.intersection(clues(link.call.reply.blocks or ()))), None)

    def _by_overlap(self, call: Call) -> tuple[Link, bool] | None:
        """Find the lineage that shares the most clues with a call. The newest question does not count."""
        snapshot = call.request.snapshot
        earlier = newest_input(snapshot.history).before
        seen = set(clues([*snapshot.instructions, *blocks_of(earlier)]))
        seen.update(clues(blocks_of(snapshot.history.since(len(earlier) + 1))))
        weights: defaultdict[Lineage, float] = defaultdict(float)
        for clue in seen:
            holders = self._holders.get(clue, ())
            for lineage in holders if len(holders) <= _MOST_HOLDERS else ():
                factor = _LATEST_CALL_FACTOR if clue in lineage.tip.latest_clues else 1
                weights[lineage] += factor * min(len(clue.encode()), _FULL_WEIGHT_LENGTH) / len(holders)
        if not weights:
            return self._by_wrapped_input(seen, Setup(snapshot))
        ranked = sorted(weights, key=lambda lineage: (-round(weights[lineage], 6), lineage.tip.order))
        best, rival = ranked[0], weights[ranked[1]] if len(ranked) > 1 else 0.0
        if self._one_session:
            # A stock phrase is no reason to pass over the session's latest calls.
            is_latest = best is next(reversed(self._recent))
            return (best.tip, False) if is_latest or weights[best] > _STRONG_WEIGHT else None
        holds_latest_turn = not seen.isdisjoint(best.tip.latest_clues)
        if not (holds_latest_turn or summary_in(opening_blocks(snapshot)) or weights[best] > _STRONG_WEIGHT):
            return None
        if len(seen & best.tip.latest_clues) == 1 and not best.tip.previous and best.tip.call.reply.blocks:
            return best.tip, True  # it shares only the first question, or only the first answer
        return best.tip, weights[best] < _SURE_WEIGHT or weights[best] - rival < 1

    def _by_wrapped_input(self, seen: set[str], setup: Setup) -> tuple[Link, bool] | None:
        """Find a call that sent a question inside a template, which this history has without the template."""
        distinctive = [clue for clue in seen if len(clue) in _WRAPPED_LENGTHS][:_RECENT]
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
    """Say whether the agent that takes over is sent any of the previous agent's answers."""
    answers = (block for block in blocks_of(giver.history) if block.role is Role.ASSISTANT)
    said = set(clues([*answers, *(giver.call.reply.blocks or ())]))
    return not said.isdisjoint(clues(blocks_of(call.request.snapshot.history)))


def _preference(link: Link, answer: set[str]) -> tuple[bool, bool, int]:
    """Prefer the call that gave this answer, then the one that has waited longest to be continued."""
    is_tip = link is link.lineage.tip
    return not answer.isdisjoint(link.latest_clues), is_tip, -link.order if is_tip else link.order
