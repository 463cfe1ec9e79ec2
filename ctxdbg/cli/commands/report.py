from typing import Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config


@options.configured("pins", "window", "encoding", *options.JUDGE, "no_cache")
def command(
    config: Config,
    traces: options.Traces,
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")],
    redacted: options.Redact = False,
    no_excerpts: options.NoExcerpts = False,
    by: options.By = None,
    session: options.Session = None,
    thread: options.Thread = None,
    as_json: options.AsJson = False,
) -> None:
    """Write one web page about a session or a fleet, to share."""
    from ctxdbg.cli.reporting import PageScope, gather
    from ctxdbg.cli.saving import save_page
    from ctxdbg.output.html.document import page_data, render
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.terminal.export import WHAT_REMAINS
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.rewrite.redaction import Redactor

    redactor = Redactor.for_secrets(config.redact.patterns) if redacted else None
    redactor = redactor or (Redactor.for_contacts() if no_excerpts else None)
    views = gather(traces, PageScope(config, session, thread, by, redactor, redacts_calls=redacted))
    data = page_data(views.sessions, views.fleet, excerpts=not no_excerpts, redacted=redacted)
    size = save_page(output, render(data, redactor), views.inputs)
    if no_excerpts:
        holds = (
            "The page contains no prompt text, e-mail address or phone number."
            " Other ids and the names of files, models, tools and agents remain."
        )
    else:
        holds = (
            WHAT_REMAINS
            if redacted
            else "It contains prompts. To hide secrets use --redact; to hide text, --no-excerpts."
        )
    if as_json:
        print_json({"path": output, "bytes": size, "holds_prompts": not no_excerpts, "notes": [holds]})
    else:
        page = Page()
        page.paragraph("Wrote ", (output, "bold"), f" ({-(-size // 1000):,} kB)")
        page.paragraph((holds, "dim"))
