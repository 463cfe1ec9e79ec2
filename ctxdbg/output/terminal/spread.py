"""The part of `why` that follows a text from agent to agent."""

from collections.abc import Sequence

from ctxdbg.model.agents import Route
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.wording import agent_name
from ctxdbg.support.text.display import excerpt, plural, quote
from ctxdbg.views.why import HopView

_MOST_SESSIONS = 2
_MOST_HOPS = 12


def print_spreads(page: Page, spreads: Sequence[Sequence[HopView]], *, unfold: bool) -> None:
    spreads = [hops for hops in spreads if len(hops) > 1]
    for hops in spreads if unfold else spreads[:_MOST_SESSIONS]:
        session = excerpt(hops[0].turn.session.id, 36)
        page.heading("Across agents", f"{len(hops):,} had it in session {session}")
        shown = hops if unfold else hops[:_MOST_HOPS]
        for hop in shown:
            who = (f"{agent_name(hop.turn.thread.name)} turn {hop.turn.number}", "bold")
            page.paragraph(who, f": {_route(hop)}", lead="  ● " if hop.source is None else "  → ")
        if len(shown) < len(hops):
            page.line((f"  ⋮ {plural(len(hops) - len(shown), 'more agent')}; --all shows them", "dim"))
    if not unfold and len(spreads) > _MOST_SESSIONS:
        page.line((f"  ⋮ {plural(len(spreads) - _MOST_SESSIONS, 'more session')}; --all shows them", "dim"))


def _route(hop: HopView) -> str:
    source = f"{agent_name(hop.source.thread.name)} turn {hop.source.number}" if hop.source else ""
    tool = excerpt(hop.tool, 40)
    if read := hop.read:
        writer = f"from {source}" if source else "whose writer is not in the trace"
        return f"read {read.version_name} of {quote(read.key, 40)}, {writer}"
    if hop.route is Route.REPLY:
        return "wrote it itself" + (f", in a call to {tool}" if tool else "")
    if hop.route is Route.TOOL_RESULT:
        return f"got it in the result of {tool or 'a tool'}" + (f", from {source}" if source else "")
    if hop.route is Route.HAND_OFF:
        return f"was handed it by {source}" + (f", through {tool}" if tool else "")
    return "was given it in its prompt"
