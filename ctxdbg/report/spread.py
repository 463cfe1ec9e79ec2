"""The part of `why` that follows a text from agent to agent."""

from collections.abc import Sequence

from ctxdbg.agents.propagation import Hop, Route
from ctxdbg.report.documents import address_json
from ctxdbg.report.page import Page
from ctxdbg.rules.agents.common import name, version_name
from ctxdbg.text.display import excerpt, plural, quote
from ctxdbg.text.json import Json

_MOST_SESSIONS = 2
_MOST_HOPS = 12


def hop_json(hop: Hop) -> Json:
    return address_json(hop.turn) | {
        "route": hop.route,
        "from_thread": hop.source.thread.name if hop.source else None,
        "from_turn": hop.source.number if hop.source else None,
        "tool": hop.tool or None,
        "key": hop.version.key if hop.version else None,
        "version": hop.version.number or None if hop.version else None,
    }


def print_spreads(page: Page, spreads: Sequence[Sequence[Hop]], *, unfold: bool) -> None:
    spreads = [hops for hops in spreads if len(hops) > 1]
    for hops in spreads if unfold else spreads[:_MOST_SESSIONS]:
        session = excerpt(hops[0].turn.session.id, 36)
        page.heading("Across agents", f"{len(hops):,} had it in session {session}")
        shown = hops if unfold else hops[:_MOST_HOPS]
        for hop in shown:
            who = (f"{name(hop.turn.thread)} turn {hop.turn.number}", "bold")
            page.paragraph(who, f": {_route(hop)}", lead="  ● " if hop.source is None else "  → ")
        if len(shown) < len(hops):
            page.line((f"  ⋮ {plural(len(hops) - len(shown), 'more agent')}; --all shows them", "dim"))
    if not unfold and len(spreads) > _MOST_SESSIONS:
        page.line((f"  ⋮ {plural(len(spreads) - _MOST_SESSIONS, 'more session')}; --all shows them", "dim"))


def _route(hop: Hop) -> str:
    source = f"{name(hop.source.thread)} turn {hop.source.number}" if hop.source else ""
    tool = excerpt(hop.tool, 40)
    if version := hop.version:
        writer = f"from {source}" if source else "whose writer is not in the trace"
        return f"read {version_name(version, 'a value')} of {quote(version.key, 40)}, {writer}"
    if hop.route is Route.REPLY:
        return "wrote it itself" + (f", in a call to {tool}" if tool else "")
    if hop.route is Route.TOOL_RESULT:
        return f"got it in the result of {tool or 'a tool'}" + (f", from {source}" if source else "")
    if hop.route is Route.HAND_OFF:
        return f"was handed it by {source}" + (f", through {tool}" if tool else "")
    return "was given it in its prompt"
