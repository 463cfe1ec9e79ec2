"""`rerun` and `blame`: the answers, the cause, and the evidence for it."""

from collections import Counter
from collections.abc import Sequence

from ctxdbg.experiments.answers import Answer, Criteria
from ctxdbg.experiments.blame import BlamedText, BlameResult
from ctxdbg.experiments.rerun import RerunResult, Series
from ctxdbg.experiments.search import AnswerOutcome, AnswerTally, Diagnosis, Obstacle
from ctxdbg.experiments.spending import SpendingEstimate
from ctxdbg.model import Cost, Partition
from ctxdbg.output.terminal.page import Page, styled
from ctxdbg.output.terminal.wording import command_line, dollars, selectors
from ctxdbg.support.text.display import excerpt, plural, quote
from ctxdbg.views.turns import TraceView

_LONGEST_CAUSE = 400
_ANSWER_LINES = 4
_OUTCOME_STYLES = {AnswerOutcome.BAD: "red", AnswerOutcome.GOOD: "green", AnswerOutcome.NEITHER: "yellow"}
_AFTER = {
    Diagnosis.PRESENT: "without that text",
    Diagnosis.MISSING: "with that text put back",
    Diagnosis.LENGTH: "shortened",
    Diagnosis.MODEL: "the question alone",
}
_OBSTACLES = {
    Obstacle.OUT_OF_CALLS: "the search reached --max-calls. Run the same command again to continue it.",
    Obstacle.NOT_CONFIRMED: "the tests did not confirm any cause.",
    Obstacle.NO_GOOD_ANSWERS: "a change ended the bad answers, but it did not bring good ones. Check that"
    " --good matches a right answer, and that the output limit does not cut the answers off.",
    Obstacle.NO_BAD_PATTERN: "no change brought the good answer. Add --bad REGEX, which tells more than"
    " --good alone.",
}
_PLACES = {
    Partition.SYSTEM: "the system prompt",
    Partition.TOOLS: "the description of {tool}",
    Partition.KEY_FACTS: "the key facts",
    Partition.SUMMARY: "the summary",
    Partition.RETRIEVAL: "retrieved text",
    Partition.USER: "a user message",
    Partition.ASSISTANT: "a reply of the model",
    Partition.REASONING: "the model's reasoning",
    Partition.TOOL_CALLS: "a call of {tool}",
    Partition.TOOL_RESULTS: "a result of {tool}",
    Partition.CURRENT_INPUT: "the newest user message",
}


def most_spent(estimate: SpendingEstimate) -> str:
    calls, tokens = plural(estimate.calls, "call"), f"~{estimate.input_tokens:,} input tokens"
    if estimate.cost is None:
        return f"at most {calls} and {tokens}, at an unknown price"
    caveat = "" if estimate.limits_output else ", if the answers are as long as the recorded one"
    return f"at most {calls}, {tokens} and {dollars(estimate.cost)}{caveat}"


def conclusion_sentence(result: BlameResult) -> str:
    conclusion, count = result.conclusion, len(result.causes)
    match conclusion.diagnosis:
        case Diagnosis.PRESENT if count == 1:
            return "This text causes the bad answer."
        case Diagnosis.PRESENT:
            subject = "Either of these two" if count == 2 else f"Each of these {count}"
            return f"{subject} texts is enough to cause the bad answer."
        case Diagnosis.MISSING:
            return "The user said this, and the context no longer has it. Putting it back fixes the answer."
        case Diagnosis.LENGTH:
            length = round(conclusion.length or 0, -1)
            return f"The length causes the bad answer, from about {length:,} tokens, whatever the text."
        case Diagnosis.MODEL:
            return "The cause is the model. It answers badly even with the question alone."
        case Diagnosis.NOT_REPRODUCED:
            return "The bad answer does not reproduce."
        case Diagnosis.UNTESTED:
            guesses = (
                "These guesses are the passages most similar to" if count else "No passage is similar to"
            )
            return f"Nothing was sent to a model. {guesses} the answer."
    return f"Undecided: {_OBSTACLES[conclusion.obstacle or Obstacle.NOT_CONFIRMED]}"


def print_blame(page: Page, result: BlameResult, trace: TraceView, flags: Sequence[str]) -> None:
    """`flags` are those that a further command on this call needs too."""
    conclusion = result.conclusion
    page.paragraph((conclusion_sentence(result), "bold"), lead=(f"turn {result.turn.number}  ", "dim"))
    for cause in result.causes:
        page.line()
        page.paragraph(quote(cause.text, _LONGEST_CAUSE), lead="  ")
        page.paragraph((_source(cause, conclusion.diagnosis), "dim"), lead="  ")
    page.line()
    sides = {"as recorded": conclusion.before, _AFTER.get(conclusion.diagnosis, ""): conclusion.after}
    if rows := [(side, _rate(tally, result.criteria)) for side, tally in sides.items() if tally]:
        page.paragraph(("Checked with new calls after the search", "bold"))
        page.table(("", ""), rows, "<<")
        page.line()
    if result.estimate:
        for note in result.notes:
            page.paragraph((note, "yellow"))
        page.paragraph(f"Testing on a model takes {most_spent(result.estimate)}.")
    else:
        resumed = (
            f" It also used {plural(result.replayed, 'answer')} of an interrupted search."
            if result.replayed
            else ""
        )
        page.paragraph((_spent(result.calls, result.cost) + resumed, "dim"))
    _print_next_step(
        page, result, [f"turn{result.turn.number}", *selectors(result.turn.thread, trace), *flags]
    )


def _print_next_step(page: Page, result: BlameResult, arguments: list[str]) -> None:
    diagnosis, command = result.conclusion.diagnosis, []
    if diagnosis is Diagnosis.UNTESTED:
        command = ["blame", *arguments, *([] if result.criteria.given else ["--bad", "REGEX"])]
    elif diagnosis is Diagnosis.PRESENT:
        cuts = (cause.address if len(cause.text) > _LONGEST_CAUSE else cause.text for cause in result.causes)
        command = ["rerun", *arguments, *(word for cut in cuts for word in ("--without", cut))]
    elif diagnosis is Diagnosis.MISSING:
        command = ["rerun", *arguments, "--restore"]
    if command:
        page.line(("$ ", "dim"), (command_line(*command), "cyan"))


def print_rerun(page: Page, result: RerunResult) -> None:
    page.paragraph((f"turn {result.turn.number}", "bold"), ("  the recorded answer", "dim"))
    if result.recorded:
        _print_answer(page, result.recorded, "")
    else:
        page.paragraph(("The answer is not in the log.", "dim"), lead="  ")
    if result.before:
        _print_series(page, "Unchanged", result.before, result.criteria, ())
        if result.after and result.before.failure:
            page.paragraph((f"It stopped early: {result.before.failure.message}", "yellow"), lead="  ")
    if result.after:
        _print_series(page, "Changed", result.after, result.criteria, result.changes)
    page.line()
    if result.required is not None and not result.tested.failure:
        verdict, tally = ("Passed", "green") if result.passed else ("Failed", "red"), result.tested.tally
        page.paragraph(
            verdict, f": {tally.good} of {tally.of} are good, and {100 * result.required:g}% must be."
        )
    page.paragraph((_spent(result.calls, result.cost), "dim"))


def _print_series(page: Page, title: str, series: Series, criteria: Criteria, changes: Sequence[str]) -> None:
    has_rate = criteria.given and series.answers
    page.heading(title, _rate(series.tally, criteria) if has_rate else plural(len(series.answers), "answer"))
    for change in changes:
        page.paragraph((change, "dim"), lead="  ")
    for answer, times in Counter(series.answers).most_common():
        _print_answer(page, answer, f"{times}×")


def _print_answer(page: Page, answer: Answer, times: str) -> None:
    outcome = (f"{answer.outcome:<7} ", _OUTCOME_STYLES[answer.outcome]) if answer.outcome else ""
    text = excerpt(answer.text, page.width * _ANSWER_LINES) or ("(empty)", "dim")
    page.paragraph(text, lead=styled(f"{times:>5} ", outcome), most_lines=_ANSWER_LINES)


def _source(cause: BlamedText, diagnosis: Diagnosis) -> str:
    if diagnosis is Diagnosis.MISSING:
        return f"said at turn {cause.turn}"
    place = _PLACES[cause.partition].format(tool=excerpt(cause.tool) or "a tool")
    address = f" ({cause.address})" if cause.address else ""
    copies = f"; the context has it {cause.copies:,} times" if cause.copies > 1 else ""
    return f"in {place}{address}, since turn {cause.turn}{copies}"


def _rate(tally: AnswerTally, criteria: Criteria) -> str:
    good = f", {tally.good} good" if criteria.good or tally.bad + tally.good < tally.of else ""
    return f"{tally.bad} of {tally.of} bad{good}"


def _spent(calls: int, cost: Cost | None) -> str:
    return f"This took {plural(calls, 'call')}{f' and {dollars(cost)} at list prices' if cost else ''}."
