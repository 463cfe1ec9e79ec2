"""`why`: is a text in a turn, and if not, when and how did it leave."""

from collections.abc import Sequence

from ctxdbg.model import Missing
from ctxdbg.model.facts import Presence, Status
from ctxdbg.output.terminal.facts import HOME_NAMES
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.palette import partition_name
from ctxdbg.output.terminal.said import print_judge_failure, said_at
from ctxdbg.output.terminal.spread import print_spreads
from ctxdbg.output.terminal.wording import command_line, percent, selectors, turn_title
from ctxdbg.support.text.display import amount, excerpt, plural, quote
from ctxdbg.views.facts import FactView, MoveView
from ctxdbg.views.why import LocationView, WhyView

_MOST_ANSWERS = 6
_MOST_COPIES = 4
_MOST_FACTS = 3
_SIGNS = {Presence.PRESENT: ("✓ ", "bold green"), Presence.UNKNOWN: ("? ", "bold yellow")}


def print_why(page: Page, view: WhyView, *, unfold: bool) -> None:
    _print_answers(page, view, unfold)
    print_spreads(page, view.spreads, unfold=unfold)


def _print_answers(page: Page, view: WhyView, unfold: bool) -> None:
    """Print the threads that ever held the text, those that lost it first."""
    answers = view.locations
    held = sorted((found for found in answers if found.first), key=lambda found: not found.departure)
    if not held and len(answers) > 1:
        _print_nowhere(page, view.text, answers)
        return
    shown = (held or list(answers))[: None if unfold else _MOST_ANSWERS]
    for number, found in enumerate(shown):
        if number:
            page.line()
        _print_answer(page, view, found, unfold)
    if len(shown) < len(held):
        rest = plural(len(held) - len(shown), "more thread")
        page.line()
        page.paragraph((f"⋮ {rest} held it; --session ID picks one, and --all shows them", "dim"))


def _print_nowhere(page: Page, text: str, answers: Sequence[LocationView]) -> None:
    unknown = sum(found.presence is Presence.UNKNOWN for found in answers)
    lead = _SIGNS[Presence.UNKNOWN] if unknown else ("✗ ", "bold red")
    page.paragraph(f"{quote(text)} is in no logged turn of {len(answers):,} threads", lead=lead)
    if unknown:
        page.paragraph(
            f"For {unknown:,} of them the answer is unknown: the log lacks part of the history.", lead="  "
        )


def _print_answer(page: Page, view: WhyView, found: LocationView, unfold: bool) -> None:
    title = turn_title(found.turn.ref, view.trace)
    verdict = {
        Presence.PRESENT: f"is in {title}",
        Presence.UNKNOWN: f"is not in what the log shows of {title}",
        Presence.NEVER: f"is not in {title}, nor in any other turn",
    }.get(found.presence, f"is not in {title}")
    page.paragraph(
        (f"{quote(view.text)} {verdict}", "bold"), lead=_SIGNS.get(found.presence, ("✗ ", "bold red"))
    )
    if found.copies:
        _print_copies(page, found, unfold)
    for sentence in _history(found):
        page.paragraph(sentence, lead="  ")
    if departure := found.departure:
        page.row(
            "    last copy: ",
            partition_name(departure.partition),
            "  ",
            (excerpt(departure.excerpt, 200), "dim"),
        )
    for fact, move in found.facts[: None if unfold else _MOST_FACTS]:
        page.paragraph(_fate(fact, move, found), lead=("  fact: ", "dim"))
    print_judge_failure(page, found.judge_failure)
    if departure:
        command = command_line(*departure.command, *selectors(found.turn.ref.thread, view.trace))
        page.line(("  $ ", "dim"), (command, "cyan"))


def _print_copies(page: Page, found: LocationView, unfold: bool) -> None:
    shown = found.copies[: None if unfold else _MOST_COPIES]
    for copy, distance in zip(shown, found.distances, strict=False):
        entry, detail = copy.entry, "  in other words" if copy.reworded else ""
        tool = f" {entry.name}" if entry.tool else ""
        page.row(
            "  ",
            entry.placed.address(found.turn.api),
            "  ",
            partition_name(entry.partition),
            tool,
            (detail, "dim"),
        )
        page.row("    ", excerpt(copy.excerpt, 200))
        back = f"{plural(distance.turns, 'turn')} and {amount(distance.tokens, False)} tokens back"
        page.row("    ", (f"{back}, {percent(copy.depth, 1)} of the way into the context", "dim"))
    if len(shown) < len(found.copies):
        page.line((f"  ⋮ {plural(len(found.copies) - len(shown), 'more block')}; --all lists them", "dim"))
    size = found.turn.size
    tokens = f"{amount(size.total, size.exact)} tokens"
    if found.buried:
        page.paragraph(
            (f"It is buried: every copy lies in the middle half of {tokens}.", "yellow"), lead="  "
        )
    else:
        page.paragraph(f"It is not buried in the middle of these {tokens}.", lead="  ")


def _history(found: LocationView) -> list[str]:
    sentences = []
    if found.first and (departure := found.departure):
        left = f"was {departure.cause.phrase} at turn {departure.turn}"
        sentences.append(f"It came in at turn {found.first.number} and {left}.")
    elif found.first:
        branch = (
            " on a branch that was left"
            if found.first.order < found.turn.ref.order and not found.copies
            else ""
        )
        sentences.append(f"It first appears at turn {found.first.number}{branch}.")
    if found.presence is Presence.UNKNOWN and found.departure:
        sentences.append(
            "Whether the model still saw it is unknown: the summary is encrypted, or the server holds"
            " the history."
        )
    elif found.presence is Presence.UNKNOWN:
        sentences.append(
            "Whether it was said earlier is unknown: the log starts in mid-conversation, or hides part of it."
        )
    elif Missing.INSTRUCTIONS in found.unlogged:
        sentences.append("The log lacks the system prompt, which may hold it.")
    return sentences


def _fate(fact: FactView, move: MoveView, found: LocationView) -> str:
    said = f"{quote(fact.wording, 200)}, said at {said_at(fact)},"
    if move.home.status is Status.SUPERSEDED and fact.replaced_by:
        return f"{said} was replaced by {quote(fact.replaced_by)} at turn {move.turn.number}"
    if move.home.status is Status.KEPT:
        return f"{said} is kept ({HOME_NAMES[move.home]})"
    chance = "; what is left does not restate it" if found.copies else ""
    return f"{said} is {move.home.status} since turn {move.turn.number}{chance}"
