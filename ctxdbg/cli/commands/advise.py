from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config

Claude = Annotated[
    bool, typer.Option("--claude", help="Take Claude Code's logs for this folder and its worktrees.")
]
Codex = Annotated[bool, typer.Option("--codex", help="Take Codex's logs for this folder and its worktrees.")]

_MOST_BYTES_TO_REOPEN = 32 << 20
"""A command that names only a session reads the whole input again."""


@options.configured("encoding", "no_cache")
def command(
    config: Config,
    traces: options.Traces,
    claude: Claude = False,
    codex: Codex = False,
    unfold: options.Unfold = False,
    as_json: options.AsJson = False,
) -> None:
    """Show what keeps going wrong in a project, and the line that would end it."""
    import os
    from pathlib import Path

    from ctxdbg.cli.fleets import open_results, project_logs
    from ctxdbg.cli.inputs import recall
    from ctxdbg.ingest.formats.paths import size_of
    from ctxdbg.output.json.advice import advice_json
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.terminal.advice import Reopening, print_advice
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.pipeline.advice.project import Project
    from ctxdbg.rules.engine import without_note_rules
    from ctxdbg.views.advice import advice_view

    logs = project_logs(claude=claude, codex=codex)
    project = Project()
    # `stats` scans with the same rules, so the two share their cached results.
    with open_results(traces, without_note_rules(config), logs) as results:
        for session in results.sessions:
            project.add(session)
    view = advice_view(project, config.redact.patterns, Path.cwd())
    if as_json:
        print_json(advice_json(view))
    else:
        is_recalled = traces and recall()[0] == traces and not (logs or os.environ.get("CTXDBG_TRACE"))
        is_quick = is_recalled and size_of(traces) <= _MOST_BYTES_TO_REOPEN
        # The commands of --all are often kept for later, so they name their files.
        is_short = (is_quick or (logs and not traces)) and not unfold and not view.left_out
        reopening = Reopening(view.session_ids, by_agent=bool(logs)) if is_short else None
        print_advice(Page(), view, reopening, unfold=unfold)
