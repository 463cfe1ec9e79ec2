from enum import StrEnum
from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class OutputFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    JUNIT = "junit"
    GITHUB = "github"
    MARKDOWN = "markdown"


@options.configured("pins", "window", "encoding", *options.JUDGE, "no_cache")
def command(
    config: Config,
    traces: options.Traces,
    fail_on: Annotated[
        Level | None,
        typer.Option(
            help="Fail on this severity or worse. The default is error, or warning with a baseline."
        ),
    ] = None,
    select: Annotated[list[str] | None, typer.Option(metavar="RULES", help="Run only these rules.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="RULES", help="Skip these rules.")] = None,
    pins: options.Pins = None,
    output: Annotated[
        OutputFormat, typer.Option("--format", help="The report's format.")
    ] = OutputFormat.TEXT,
    no_excerpts: options.NoExcerpts = False,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Accept the findings in this baseline, and fail only on new ones."),
    ] = None,
    write_baseline: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save today's findings as a baseline.")
    ] = None,
    growth_percent: Annotated[
        float | None,
        typer.Option(
            metavar="N", min=0, help="Let a partition grow this many percent over the baseline. Default: 10."
        ),
    ] = None,
    growth_tokens: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Always allow growth of this many tokens. Default: 100."),
    ] = None,
    allow_skipped: Annotated[
        bool, typer.Option("--allow-skipped", help="Do not fail on lines that cannot be read.")
    ] = False,
    unfold: options.Unfold = False,
    as_json: options.AsJson = False,
) -> None:
    """Run the rules, and exit with 1 if a trace has faults. Use this in CI."""
    from importlib import import_module

    from ctxdbg.cli.fleets import open_results
    from ctxdbg.cli.output import say
    from ctxdbg.errors import ExitStatus
    from ctxdbg.output.check import markdown
    from ctxdbg.output.check.summary import print_check
    from ctxdbg.output.json.document import print_document
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.pipeline import gate
    from ctxdbg.views.check import check_view

    config = config.with_check(
        fail_on=fail_on,
        select=select,
        ignore=ignore,
        allow_skipped=allow_skipped or None,
        growth_percent=growth_percent,
        growth_tokens=growth_tokens,
    )
    if pins:
        config = gate.guarding_pins(config)
    accepted = gate.read_baseline(baseline) if baseline else None
    gate.require_rules(config)
    with open_results(traces, config, for_baseline=bool(baseline or write_baseline)) as results:
        checked = gate.by_recording(results, config)
    outcome = gate.judge(checked, accepted)
    if write_baseline and not (outcome.status is ExitStatus.INPUT or outcome.missed or outcome.broken):
        outcome = gate.judge(checked, gate.write_baseline(write_baseline, checked))
        say(f"Wrote the baseline to {write_baseline}.")
    view = check_view(checked, outcome.without_excerpts() if no_excerpts else outcome)
    if no_excerpts:
        from ctxdbg.rewrite.redaction import Redactor

        view = Redactor.for_contacts().redact(view)
    output = OutputFormat.JSON if as_json else output
    if output is OutputFormat.TEXT:
        print_check(Page(), view, unfold=unfold)
    elif output is OutputFormat.MARKDOWN:
        print_document(markdown.render(view, unfold=unfold))
    else:
        print_document(import_module(f"ctxdbg.output.check.{output}").render(view))
    raise typer.Exit(outcome.status)
