"""`why`: whether a turn contains a text, and if not, when and how the text was dropped."""

from collections.abc import Iterator, Sequence

from ctxdbg.model import Missing
from ctxdbg.model.agents import Route
from ctxdbg.model.facts import Presence, Status
from ctxdbg.output.terminal.facts import HOME_NAMES
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.palette import partition_name
from ctxdbg.output.terminal.said import print_judge_failure, said_at
from ctxdbg.output.terminal.wording import agent_name, command_line, percent, selectors, thread_title
from ctxdbg.support.text.display import amount, excerpt, plural, quote
from ctxdbg.views.facts import FactView, MoveView
from ctxdbg.views.why import Hop, Location, ThreadAnswer, WhyView, diff_command, version_name

_MOST_ANSWERS = 6
_MOST_COPIES = 4
_MOST_FACTS = 3
_MOST_SESSIONS = 2
_MOST_HOPS = 12
_SIGNS = {Presence.PRESENT: ("✓ ", "bold green"), Presence.UNKNOWN: ("? ", "bold yellow")}
_ABSENT = ("✗ ", "bold red")


def print_why(page: Page, view: WhyView, *, unfold: bool) -> None:
    """Print the threads that ever contained the text. Those that lost it come first."""
    seen = [answer for answer in view.answers if answer.location.first]
    seen.sort(key=lambda answer: not answer.location.departure)
    if not seen and len(view.answers) > 1:
        _print_nowhere(page, view.text, view.answers)
    else:
        shown = page.first(seen or view.answers, None if unfold else _MOST_ANSWERS, "thread", indent=0)
        for number, answer in enumerate(shown):
            if number:
                page.line()
            _print_answer(page, view, answer, unfold)
    spreads = [hops for hops in view.spreads if len(hops) > 1]
    for hops in page.first(spreads, None if unfold else _MOST_SESSIONS, "session"):
        page.heading(
            "Across agents", f"{len(hops):,} agents saw it in session {excerpt(hops[0].turn.session.id, 36)}"
        )
        for hop in page.first(hops, None if unfold else _MOST_HOPS, "agent"):
            who = (f"{agent_name(hop.turn.thread.name)} turn {hop.turn.number}", "bold")
            page.paragraph(who, f": {_route(hop)}", lead="  ● " if hop.source is None else "  → ")


def _print_nowhere(page: Page, text: str, answers: Sequence[ThreadAnswer]) -> None:
    unknown = sum(answer.location.presence is Presence.UNKNOWN for answer in answers)
    lead = _SIGNS[Presence.UNKNOWN] if unknown else _ABSENT
    page.paragraph(
        f"{quote(text)} does not appear in the log of any of the {len(answers):,} threads", lead=lead
    )
    if unknown:
        page.paragraph(
            f"The model may still have seen it: {unknown:,} of them are only partly logged.", lead="  "
        )


def _print_answer(page: Page, view: WhyView, answer: ThreadAnswer, unfold: bool) -> None:
    location, title = answer.location, f"turn {answer.turn.number}"
    if view.trace.threads > 1:
        title += f" of {thread_title(answer.turn.ref.thread)}"
    verdict = {
        Presence.PRESENT: f"is in the context at {title}",
        Presence.UNKNOWN: f"is not in the logged part of the context at {title}",
        Presence.NEVER: f"is not in the context at {title}, or at any other turn",
    }.get(location.presence, f"is missing from the context at {title}")
    page.paragraph((f"{quote(view.text)} {verdict}", "bold"), lead=_SIGNS.get(location.presence, _ABSENT))
    if answer.copies:
        _print_copies(page, answer, unfold)
    for sentence in _history(location):
        page.paragraph(sentence, lead="  ")
    if departure := location.departure:
        last_copy = (excerpt(departure.excerpt, 200), "dim")
        page.row("    last seen in: ", partition_name(departure.part.partition), "  ", last_copy)
    for fact, move in answer.facts[: None if unfold else _MOST_FACTS]:
        page.paragraph(_fate(fact, move, location), lead=("  fact: ", "dim"))
    print_judge_failure(page, answer.judge_failure)
    if departure:
        page.command(
            command_line(*diff_command(departure.turn), *selectors(answer.turn.ref.thread, view.trace))
        )


def _print_copies(page: Page, answer: ThreadAnswer, unfold: bool) -> None:
    for copy, distance in page.first(answer.copies, None if unfold else _MOST_COPIES, "block"):
        entry, detail = copy.entry, ("  in other words" if copy.reworded else "", "dim")
        place, tool = entry.placed.address(answer.turn.api), f" {entry.name}" if entry.tool else ""
        page.row(f"  {place}  ", partition_name(entry.partition), tool, detail)
        page.row("    ", excerpt(copy.excerpt, 200))
        age = f"added {plural(distance.turns, 'turn')} ago" if distance.turns else "added on this turn"
        after = f"{amount(distance.tokens, False)} tokens follow it"
        page.row("    ", (f"{age}; {percent(copy.depth, 1)} of the way into the context; {after}", "dim"))
    if answer.location.buried:
        size = amount(answer.turn.size.total, answer.turn.size.exact)
        warning = f"It is buried in the middle of {size} tokens, where models often overlook text."
        page.paragraph((warning, "yellow"), lead="  ")
    else:
        page.paragraph("It is not buried in the middle of a long context.", lead="  ")


def _history(location: Location) -> Iterator[str]:
    first, departure = location.first, location.departure
    if first and departure:
        dropped = f"was {departure.cause.phrase} at turn {departure.turn.number}"
        yield f"It first appeared at turn {first.number}, and {dropped}."
    elif first:
        was_rewound = first.order < location.turn.order and not location.copies
        yield f"It first appeared at turn {first.number}{', which was later rewound' if was_rewound else ''}."
    if location.presence is Presence.UNKNOWN and departure:
        yield "The model may still have seen it: the summary is encrypted, or the server holds the history."
    elif location.presence is Presence.UNKNOWN:
        yield "It may have been said earlier: part of the conversation is not in the log."
    elif Missing.INSTRUCTIONS in location.unlogged and not location.copies:
        yield "It may be in the system prompt, which is not in the log."


def _fate(fact: FactView, move: MoveView, location: Location) -> str:
    said = f"{quote(fact.wording, 200)}, said at {said_at(fact)},"
    if move.home.status is Status.SUPERSEDED and fact.replaced_by:
        return f"{said} was replaced by {quote(fact.replaced_by)} at turn {move.turn.number}"
    if move.home.status is Status.KEPT:
        return f"{said} is kept ({HOME_NAMES[move.home]})"
    coincidence = "; the text above does not state this fact" if location.copies else ""
    return f"{said} has been {move.home.status} since turn {move.turn.number}{coincidence}"


def _route(hop: Hop) -> str:
    source = f"{agent_name(hop.source.thread.name)} turn {hop.source.number}" if hop.source else ""
    tool = excerpt(hop.tool, 40)
    if version := hop.version:
        writer = f"from {source}" if source else "whose writer is not in the trace"
        return f"read {version_name(version, 'a value')} of {quote(version.key, 40)}, {writer}"
    if hop.route is Route.REPLY:
        return "wrote it itself" + (f", in a call to {tool}" if tool else "")
    if hop.route is Route.TOOL_RESULT:
        return f"got it in the result of {tool or 'a tool'}" + (f", from {source}" if source else "")
    if hop.route is Route.HAND_OFF:
        return f"was given it by {source}" + (f", through {tool}" if tool else "")
    return "was given it in its prompt"
