"""`why`: is a text in a turn, and if not, when and how did it leave."""

from collections.abc import Sequence

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.layout import place_name
from ctxdbg.facts import Fact, Status, ledger
from ctxdbg.facts.locate import Location, Presence
from ctxdbg.model import Missing
from ctxdbg.report.documents import address_json
from ctxdbg.report.facts import HOME_NAMES, fact_json
from ctxdbg.report.page import Page
from ctxdbg.report.palette import partition_name
from ctxdbg.report.wording import command_line, percent, selectors, turn_title
from ctxdbg.rules.base import diff_command
from ctxdbg.text.display import amount, excerpt, plural, quote
from ctxdbg.text.json import Json

_MOST_ANSWERS = 6
_MOST_COPIES = 4
_MOST_FACTS = 3
_SIGNS = {Presence.PRESENT: ("✓ ", "bold green"), Presence.UNKNOWN: ("? ", "bold yellow")}


def location_json(found: Location) -> Json:
    departure = found.departure
    return address_json(found.turn) | {
        "status": found.presence,
        "first_turn": found.first.number if found.first else None,
        "left_turn": departure.turn.number if departure else None,
        "cause": departure.cause.name.lower() if departure else None,
        "buried": found.buried,
        "copies": [
            {
                "place": place_name(copy.entry.placed, found.turn),
                "partition": copy.entry.partition,
                "tool": copy.entry.tool or None,
                "depth": round(copy.depth, 3),
                "reworded": copy.reworded,
                "excerpt": copy.excerpt,
            }
            for copy in found.copies
        ],
        "facts": [fact_json(fact) for fact in found.facts],
    }


def print_answers(page: Page, analysis: Analysis, answers: Sequence[Location], *, unfold: bool) -> None:
    """Print the threads that ever held the text, those that lost it first."""
    held = sorted((found for found in answers if found.first), key=lambda found: not found.departure)
    if not held and len(answers) > 1:
        _print_nowhere(page, answers)
        return
    shown = (held or list(answers))[: None if unfold else _MOST_ANSWERS]
    for number, found in enumerate(shown):
        if number:
            page.line()
        _print_answer(page, analysis, found, unfold)
    if len(shown) < len(held):
        rest = plural(len(held) - len(shown), "more thread")
        page.line()
        page.paragraph((f"⋮ {rest} held it; --session ID picks one, and --all shows them", "dim"))


def _print_nowhere(page: Page, answers: Sequence[Location]) -> None:
    unknown = sum(found.presence is Presence.UNKNOWN for found in answers)
    lead = _SIGNS[Presence.UNKNOWN] if unknown else ("✗ ", "bold red")
    page.paragraph(f"{quote(answers[0].text)} is in no logged turn of {len(answers):,} threads", lead=lead)
    if unknown:
        page.paragraph(
            f"For {unknown:,} of them the answer is unknown: the log lacks part of the history.", lead="  "
        )


def _print_answer(page: Page, analysis: Analysis, found: Location, unfold: bool) -> None:
    title = turn_title(found.turn, analysis.trace)
    verdict = {
        Presence.PRESENT: f"is in {title}",
        Presence.UNKNOWN: f"is not in what the log shows of {title}",
        Presence.NEVER: f"is not in {title}, nor in any other turn",
    }.get(found.presence, f"is not in {title}")
    page.paragraph(
        (f"{quote(found.text)} {verdict}", "bold"), lead=_SIGNS.get(found.presence, ("✗ ", "bold red"))
    )
    if found.copies:
        _print_copies(page, analysis, found, unfold)
    for sentence in _history(found):
        page.paragraph(sentence, lead="  ")
    if departure := found.departure:
        page.row(
            "    last copy: ",
            partition_name(departure.part.partition),
            "  ",
            (excerpt(departure.excerpt, 200), "dim"),
        )
    for fact in found.facts[: None if unfold else _MOST_FACTS]:
        page.paragraph(_fate(analysis, fact, found), lead=("  fact: ", "dim"))
    if departure:
        command = command_line(*diff_command(departure.turn), *selectors(found.turn.thread, analysis.trace))
        page.line(("  $ ", "dim"), (command, "cyan"))


def _print_copies(page: Page, analysis: Analysis, found: Location, unfold: bool) -> None:
    shown = found.copies[: None if unfold else _MOST_COPIES]
    for copy in shown:
        entry = copy.entry
        detail = f"  {percent(copy.depth, 1)} of the way in" + (", in other words" if copy.reworded else "")
        tool = f" {entry.tool}" if entry.tool else ""
        page.row(
            "  ",
            place_name(entry.placed, found.turn),
            "  ",
            partition_name(entry.partition),
            tool,
            (detail, "dim"),
        )
        page.row("    ", excerpt(copy.excerpt, 200))
    if len(shown) < len(found.copies):
        page.line((f"  ⋮ {plural(len(found.copies) - len(shown), 'more block')}; --all lists them", "dim"))
    size = analysis.size(found.turn)
    tokens = f"{amount(size.total, size.exact)} tokens"
    if found.buried:
        page.paragraph(
            (f"It is buried: every copy lies in the middle half of {tokens}.", "yellow"), lead="  "
        )
    else:
        page.paragraph(f"It is not buried in the middle of these {tokens}.", lead="  ")


def _history(found: Location) -> list[str]:
    sentences = []
    if found.first and (departure := found.departure):
        left = f"was {departure.cause} at turn {departure.turn.number}"
        sentences.append(f"It came in at turn {found.first.number} and {left}.")
    elif found.first:
        branch = (
            " on a branch that was left" if found.first.order < found.turn.order and not found.copies else ""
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


def _fate(analysis: Analysis, fact: Fact, found: Location) -> str:
    said = f"{quote(fact.wording)}, said at turn {fact.stated.number},"
    move = ledger(analysis, found.turn.thread).move(fact, found.turn) or fact.last
    if move.home.status is Status.SUPERSEDED and fact.replaced_by:
        return f"{said} was replaced by {quote(fact.replaced_by.value)} at turn {move.turn.number}"
    if move.home.status is Status.KEPT:
        return f"{said} is kept ({HOME_NAMES[move.home]})"
    chance = "; what is left does not restate it" if found.copies else ""
    return f"{said} is {move.home.status} since turn {move.turn.number}{chance}"
