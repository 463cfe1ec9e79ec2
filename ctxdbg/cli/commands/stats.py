from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config

Since = Annotated[
    str | None,
    typer.Option(
        "--since", metavar="TIME", help="Start at this date or time (UTC), or this long ago, such as 7d."
    ),
]
Until = Annotated[
    str | None, typer.Option("--until", metavar="TIME", help="Stop at this time, or at the end of this date.")
]
Output = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FOLDER", help="Also write Parquet tables to this folder."),
]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address."),
]
Workers = Annotated[
    int | None,
    typer.Option(
        "--workers", metavar="N", min=1, help="Use this many processes. The default is one per core."
    ),
]
Claude = Annotated[bool, typer.Option("--claude", help="Read all of Claude Code's logs.")]
Codex = Annotated[bool, typer.Option("--codex", help="Read all of Codex's logs.")]


@options.configured("pins", "window", "encoding", *options.JUDGE, "no_cache")
def command(
    config: Config,
    traces: options.Traces,
    by: options.By = None,
    since: Since = None,
    until: Until = None,
    claude: Claude = False,
    codex: Codex = False,
    output: Output = None,
    cluster: Cluster = None,
    workers: Workers = None,
    unfold: options.Unfold = False,
    as_json: options.AsJson = False,
) -> None:
    """Show what goes wrong across many sessions, how often, and at what cost."""
    from ctxdbg.cli.fleets import all_agent_logs, open_results, tables_in
    from ctxdbg.cli.output import print_result, say
    from ctxdbg.model import replace
    from ctxdbg.output.json.stats import stats_json
    from ctxdbg.output.terminal.stats import print_stats
    from ctxdbg.pipeline.selection import TimeSpan
    from ctxdbg.rules.engine import without_note_rules
    from ctxdbg.support.text.display import plural
    from ctxdbg.views.stats import stats_view

    span = TimeSpan(since, until)
    config = config if as_json or output or unfold else without_note_rules(config)
    logs = all_agent_logs(claude=claude, codex=codex)
    with (
        tables_in(output) as written,
        open_results(traces, config, logs, cluster=cluster, workers=workers) as fleet,
    ):
        view = stats_view(replace(fleet, sessions=written(span.of(fleet.sessions))), by)
    if span.undated:
        say(f"Left out {plural(span.undated, 'call')} with no timestamp.")
    flags = [flag for flag, given in (("--claude", claude), ("--codex", codex)) if given]
    print_result(view, as_json, stats_json, print_stats, unfold=unfold, log_flags=flags)
