from typing import Annotated

import typer

from ctxdbg.cli import experiments, options
from ctxdbg.config import Config
from ctxdbg.errors import UsageError


@options.configured("encoding", "no_cache")
def command(
    config: Config,
    words: experiments.Words = None,
    url: experiments.EndpointUrl = None,
    bad: experiments.Bad = None,
    good: experiments.Good = None,
    model: experiments.Model = None,
    max_calls: Annotated[
        int,
        typer.Option("--max-calls", metavar="N", min=1, help="The most requests to send, including retries."),
    ] = 120,
    approximate: experiments.Approximate = False,
    yes: experiments.Yes = False,
    turn: options.Turn = None,
    session: options.Session = None,
    thread: options.Thread = None,
    trace: options.TraceFlag = None,
    as_json: options.AsJson = False,
) -> None:
    """Find what in a turn's context, or missing from it, causes a bad answer.

    It sends variants of the turn to --endpoint. Without one it sends nothing, and only guesses.
    """
    from ctxdbg.cli.output import say
    from ctxdbg.experiments.answers import Criteria
    from ctxdbg.experiments.blame import Investigation
    from ctxdbg.experiments.client import CallFailedError, ModelClient
    from ctxdbg.experiments.rerun import recorded_answer
    from ctxdbg.experiments.search import AnswerOutcome
    from ctxdbg.experiments.spending import Spending
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.json.experiments import blame_json
    from ctxdbg.output.terminal.experiments import print_blame
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.views.turns import trace_view

    criteria, endpoint = Criteria.parse(bad, good), None if url is None else experiments.endpoint_at(url)
    if endpoint and not criteria.given:
        raise UsageError(
            "blame needs a pattern that tells bad answers from good ones", "Add --bad REGEX, or --good REGEX."
        )
    named = [*(words or []), *(trace or [])]
    analysis, call = experiments.open_call(
        config, named, turn, session, thread, approximate=approximate or not endpoint
    )
    call = call.with_model(model)
    if (recorded := recorded_answer(call, criteria)) and recorded.outcome not in (None, AnswerOutcome.BAD):
        say(f"Your patterns do not mark the recorded answer of turn {call.turn.number} as bad.")
    investigation = Investigation(
        analysis, call, criteria, Spending(analysis, call, url or call.turn.call.url)
    )
    if endpoint:
        client = ModelClient(endpoint, call.api, max_calls)
        experiments.ask_first(call, endpoint, investigation.estimate(max_calls), yes=yes)
        with experiments.progress() as client.on_progress:
            try:
                result = investigation.search(client)
            except (KeyboardInterrupt, CallFailedError):
                if client.usages and config.cache:
                    say("The answers so far are kept. Run the same command again to continue.")
                raise
    else:
        result = investigation.guess(max_calls)
    if as_json:
        print_json(blame_json(result))
    else:
        shown_url = endpoint.name if endpoint and "?" not in (url or "") else "URL"  # a query may hold a key
        flags = {"--endpoint": shown_url, "--model": model, "--bad": bad, "--good": good}
        repeated = [word for flag, value in flags.items() if value for word in (flag, value)]
        repeated += ["--approximate"] if call.approximate else []
        print_blame(Page(), result, trace_view(analysis.trace), repeated)
