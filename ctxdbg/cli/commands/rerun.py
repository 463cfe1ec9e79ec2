from typing import Annotated

import typer

from ctxdbg.cli import experiments, options
from ctxdbg.config import Config
from ctxdbg.errors import ExitStatus, UsageError

_SPARE_CALLS = 4
"""Without `--max-calls`, retries may add half as many calls again, and at least this many."""


@options.configured("pins", "window", "encoding")
def command(
    config: Config,
    words: experiments.Words = None,
    url: experiments.EndpointUrl = None,
    times: Annotated[
        int, typer.Option("--times", "-n", metavar="N", min=1, max=10_000, help="How many answers to get.")
    ] = 5,
    without: Annotated[
        list[str] | None,
        typer.Option(
            "--without",
            metavar="WHAT",
            help="Cut the sentences with this text, a block such as messages[3], or a partition. Repeatable.",
        ),
    ] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Put back the user's dropped sentences.")
    ] = False,
    add: Annotated[
        list[str] | None,
        typer.Option("--add", metavar="TEXT", help="Add this text just before the question. Repeatable."),
    ] = None,
    policy: Annotated[
        bool,
        typer.Option("--policy", help="Apply [policy] from the configuration, or else the recommended one."),
    ] = False,
    model: experiments.Model = None,
    edit: Annotated[bool, typer.Option("--edit", help="Change the request in $EDITOR.")] = False,
    bad: experiments.Bad = None,
    good: experiments.Good = None,
    require: Annotated[
        str | None,
        typer.Option(
            "--require", metavar="RATE", help="Exit with 1 if less than this share is good: 0.8 or 80%."
        ),
    ] = None,
    max_calls: Annotated[
        int | None,
        typer.Option("--max-calls", metavar="N", min=1, help="The most requests to send, including retries."),
    ] = None,
    approximate: experiments.Approximate = False,
    yes: experiments.Yes = False,
    turn: options.Turn = None,
    session: options.Session = None,
    thread: options.Thread = None,
    trace: options.TraceFlag = None,
    as_json: options.AsJson = False,
) -> None:
    """Send a recorded call again, as it was or changed, and show the answers.

    With --bad or --good, a changed call is compared with the unchanged one.
    """
    from ctxdbg.experiments.answers import Criteria
    from ctxdbg.experiments.changes import changed
    from ctxdbg.experiments.client import ModelClient
    from ctxdbg.experiments.rerun import plan_rerun
    from ctxdbg.experiments.spending import Spending
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.json.experiments import rerun_json
    from ctxdbg.output.terminal.experiments import print_rerun
    from ctxdbg.output.terminal.page import Page

    if url is None:
        raise UsageError("rerun needs to know where to send the call", "Add --endpoint URL.")
    criteria, endpoint = Criteria.parse(bad, good), experiments.endpoint_at(url)
    required = None if require is None else _rate(require)
    if require and not criteria.given:
        raise UsageError(
            "--require needs to know which answers are good", "Add --good REGEX, or --bad REGEX."
        )
    named = [*(words or []), *(trace or [])]
    analysis, call = experiments.open_call(config, named, turn, session, thread, approximate=approximate)
    change = changed(analysis, call, without=without or (), add=add or (), restore=restore, policy=policy)
    if edit:
        change = change.edited(experiments.edited_by_user(change.body), call.api)
    plan = plan_rerun(call, change, model, times, criteria)
    client = ModelClient(endpoint, call.api, max_calls or plan.calls + max(plan.calls // 2, _SPARE_CALLS))
    spending = Spending(analysis, call, url)
    experiments.ask_first(call, endpoint, spending.estimate(client.most_calls, plan.requests), yes=yes)
    with experiments.progress() as client.on_progress:
        result = plan.run(client, spending, required)
    if as_json:
        print_json(rerun_json(result))
    else:
        print_rerun(Page(), result)
    if result.tested.failure:
        raise result.tested.failure
    if result.passed is False:
        raise typer.Exit(ExitStatus.FAULTS)


def _rate(text: str) -> float:
    from ctxdbg.config.policy import Share

    try:
        return Share.from_scalar(text).value
    except ValueError:
        raise UsageError(f"--require {text} is not a rate", "Write 0.8 or 80%.") from None
