"""Finds the calls that summarise a conversation, and the turns that their summaries went into."""

import re
from collections.abc import Iterable, Sequence

from ctxdbg.ingest.threads.evidence import Setup, blocks_of, clues, newest_input, opening_blocks, summary_in
from ctxdbg.ingest.threads.links import Lineage
from ctxdbg.model import Call, CallRole, Event, Kind, Role, Session, Turn
from ctxdbg.support.text.similarity import containment, terms

_EDGE = 1_500
"""The characters at each end of a text in which an instruction may stand."""
_SOON = 8
"""Calls. A summary that is written in the background arrives a little later."""
_SAME_WORDS = 0.8
_SHORTEST_QUOTE = 12
_QUOTED = 80
_SUBJECT = r"(?:conversation|chat|dialog|history|transcript|messages|session|the above|work above|context)"
_REQUEST = re.compile(
    rf"(?:summar(?:i[sze]|y)|sum up|condens|compress|compact|recap)[^.\n]{{0,80}}{_SUBJECT}"
    rf"|{_SUBJECT}[^.\n]{{0,40}}(?:summari[sz]|compaction|into a[^.\n]{{0,20}} summary)|context extraction"
    r"|(?:总结|摘要|概括|压缩|归纳)[^。\n]{0,20}(?:对话|会话|历史|聊天|上下文)"
    r"|(?:对话|会话|历史|聊天|上下文)[^。\n]{0,20}(?:总结|摘要|概括|压缩|归纳)"
)
_TITLE = re.compile(r"\btitle\b|标题")


def asks_for_summary(call: Call) -> bool:
    """Its words ask for one. So may a user's, so this alone makes no summariser."""
    snapshot = call.request.snapshot
    newest = newest_input(snapshot.history).last.blocks
    if call.request.rebuilt or any(block.kind is Kind.TOOL_RESULT for block in newest):
        return False
    # An agent's long prompt may well speak of summaries.
    prompt = () if snapshot.tools else (b for b in opening_blocks(snapshot) if b.role is Role.SYSTEM)
    for block in (*newest, *prompt):
        if summary_in([block]) == block.text:
            continue
        for edge in {block.text[:_EDGE].lower(), block.text[-_EDGE:].lower()}:
            if found := _REQUEST.search(edge):
                return not _TITLE.search(edge, max(found.start() - 100, 0), found.end() + 100)
    return False


def quoted_by(call: Call, candidates: Iterable[Lineage]) -> Lineage | None:
    """Return the conversation that a request holds the most of, as one text."""
    text = "\n".join(block.text for block in call.request.snapshot.blocks())

    def quoted(lineage: Lineage) -> int:
        said = {clue[:_QUOTED] for clue in clues(blocks_of(lineage.tip.history))}
        return sum(len(clue.encode()) >= _SHORTEST_QUOTE and clue in text for clue in said)

    best = max(candidates, key=quoted, default=None)
    return best if best and quoted(best) > 1 else None


def mark_summarisers(session: Session) -> None:
    turns = session.turns()
    for position, turn in enumerate(turns):
        apart = turn.thread.side or Event.ASIDE in turn.events
        later = turns[position + 1 : position + 1 + _SOON]
        # Most turns are simply continued, which spares reading them.
        if not apart and not any(map(_rewrites, later)):
            continue
        if any(block.kind is Kind.TOOL_CALL for block in turn.call.reply.blocks or ()):
            continue
        asks = asks_for_summary(turn.call)
        if asks and turn.previous:  # it may borrow the history under a prompt of its own
            apart |= not Setup(turn.snapshot).resembles(Setup(turn.previous.snapshot))
        compaction = _receiver(turn, later, asks=asks, apart=apart) if asks or apart else None
        if compaction or (asks and apart):
            turn.events |= {Event.SUMMARISER}
            turn.role = CallRole.HELPER
        if compaction:
            turn.used_in, compaction.summarised_by = compaction, turn


def _rewrites(turn: Turn) -> bool:
    if turn.previous is None:
        return False
    old, new = turn.previous.snapshot, turn.snapshot
    return old.instructions != new.instructions or old.history.shared_length(new.history) < len(old.history)


def _receiver(summariser: Turn, later: Sequence[Turn], *, asks: bool, apart: bool) -> Turn | None:
    """Find the first turn that opens with the reply or, where there is none, with some new summary."""
    written = terms(" ".join(b.text for b in summariser.call.reply.blocks or () if b.kind is Kind.TEXT))
    for turn in filter(_rewrites, later):
        if turn.thread.side or Event.ASIDE in turn.events:
            continue
        opening = [block for block in opening_blocks(turn.snapshot) if block.kind is Kind.TEXT]
        summary = summary_in(opening)
        if not written and asks and summary:
            return turn
        texts = [summary] if summary else []
        if asks:  # an answer to the user comes back too, but as an answer
            texts += (block.text for block in opening if apart or block.role is not Role.ASSISTANT)
        words = (terms(text) for text in texts)
        if any(containment(written, held) >= _SAME_WORDS and 4 * len(held) > len(written) for held in words):
            return turn
    return None
