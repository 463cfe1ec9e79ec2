"""Decides which lineage is a session's conversation, and what the others are there for."""

from ctxdbg.ingest.threads.borrowers import holds_reply_of
from ctxdbg.ingest.threads.evidence import reply_text, texts_of
from ctxdbg.ingest.threads.links import Lineage, QuoteKind
from ctxdbg.model import CallRole, Kind, Role

_MOST_TEXTS_IN_A_TASK = 2
"""A pipeline stage gets at most a context and a task. More user messages mean a chat."""


def conversation_among(lineages: list[Lineage]) -> Lineage:
    return max(lineages, key=_claim_to_be_conversation)


def main_and_sides(lineages: list[Lineage], conversation: Lineage) -> tuple[list[Lineage], list[Lineage]]:
    """Split lineages into those of the main thread and the rest.

    A call that shares no history stays in `main` if the same agent made it: the lost history may be the bug.
    """
    main, sides = [], []
    busy_until = -1
    for lineage in lineages:
        start, end = lineage.links[0].order, lineage.tip.order
        overlaps = start < conversation.tip.order and end > conversation.links[0].order
        side_by_side = len(lineage.links) > 1 and (start < busy_until or overlaps)
        is_apart = side_by_side or works_for_host(lineage, conversation)
        is_same_agent = lineage.setup.resembles(conversation.setup) and not is_apart
        # A call whose messages were not logged is no sign of another thread.
        if lineage is conversation or is_same_agent or not lineage.tip.history:
            main.append(lineage)
            busy_until = max(busy_until, end)
        else:
            sides.append(lineage)
    return main, sides


def works_for_host(lineage: Lineage, conversation: Lineage) -> bool:
    """Say whether a lineage was given a task, or quotes another under a different prompt."""
    if lineage.source is None or lineage.has_task:
        return lineage.has_task and not _takes_over(lineage)
    return not lineage.resends_its_answers and (
        lineage.setup.is_bare or not lineage.setup.matches(conversation.setup)
    )


def _takes_over(lineage: Lineage) -> bool:
    """Say whether an agent started afresh from a summary that it wrote as a tool call.

    A sub-agent with the same prompt looks alike, but its caller goes on once it has answered.
    """
    host = lineage.host
    if host is None or host.tip.order > lineage.links[0].order or not host.grows:
        return False
    replies = (link.call.reply.blocks for link in lineage.links)
    has_answered = any(reply and all(b.kind is not Kind.TOOL_CALL for b in reply) for reply in replies)
    return has_answered and lineage.setup.matches(host.setup)


def role_of_side(lineage: Lineage, conversation: Lineage) -> CallRole:
    if lineage.has_task or _is_next_stage(lineage):
        return CallRole.SUB_AGENT
    if not _keeps_history(lineage):
        return CallRole.HELPER
    return CallRole.CONVERSATION if lineage.setup.resembles(conversation.setup) else CallRole.SUB_AGENT


def _claim_to_be_conversation(lineage: Lineage) -> tuple[int, ...]:
    """Rank a lineage by its signs of being the conversation, the strongest first."""
    snapshot = lineage.tip.call.request.snapshot
    return (
        bool(snapshot.history),
        not lineage.has_task,
        lineage.resends_its_answers,
        lineage.grows,
        len(lineage.links),
        lineage.source is None,
        bool(snapshot.tools),
        lineage.host is not None,  # An unquoted host is a helper that ran first, such as a title call.
        len(snapshot.history),
    )


def _keeps_history(lineage: Lineage) -> bool:
    """Say whether a lineage is sent its earlier replies. A router's history grows too, but without them."""
    before = lineage.tip.previous
    if before is None or not lineage.grows:
        return False
    return (
        lineage.resends_its_answers
        or not reply_text(before.call.reply)
        or holds_reply_of(before, lineage.tip.call)
    )


def _is_next_stage(lineage: Lineage) -> bool:
    """Say whether a lineage is given a finished agent's reply. A helper would quote the user as well."""
    if lineage.source is None or lineage.host is None or QuoteKind.INPUT in lineage.source.kinds:
        return False
    host = lineage.host.tip
    texts = [block for block in texts_of(host.call.request.snapshot) if block.role is Role.USER]
    return host.order < lineage.links[0].order and len(texts) <= _MOST_TEXTS_IN_A_TASK
