from typing import TYPE_CHECKING, Annotated

import typer

from ctxdbg.cli import options
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.support.text.regex import lazy_regex

if TYPE_CHECKING:
    from ctxdbg.model import Trace, Turn

_RANGE = lazy_regex(r"\.\.|[-–:]")


@options.configured()
def command(
    config: Config,
    traces: options.Traces,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The file to write. A name that ends in .gz is compressed."
        ),
    ],
    turns: Annotated[
        str | None, typer.Option("--turns", metavar="A-B", help="Only these turns: 10-15, 10-last or 12.")
    ] = None,
    redacted: options.Redact = False,
    session: options.Session = None,
    thread: options.Thread = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a session or some turns as a trace to share."""
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.cli.output import print_result, say
    from ctxdbg.cli.saving import save_trace
    from ctxdbg.ingest.formats.export import labelled_call
    from ctxdbg.ingest.threads import load_trace
    from ctxdbg.output.json.export import export_json
    from ctxdbg.output.terminal.export import print_export
    from ctxdbg.rewrite.redaction import Redactor
    from ctxdbg.views.export import export_view, faults_on

    analysis = open_analysis(traces, config)
    source = analysis.trace
    chosen = _chosen_turns(source, turns, session, thread)
    calls, replaced = list(map(labelled_call, chosen)), None
    if redacted:
        redactor = Redactor.for_secrets(config.redact.patterns)
        calls, replaced = redactor.redact(calls), redactor.replaced
    save_trace(output, calls, source)
    if output.lower().endswith((".html", ".htm")):
        say(f"{output} holds JSON Lines, not a web page. For a page: ctxdbg report -o {output}")
    before, after = [], []
    if turns:
        alone = analysis.of(load_trace([output]))
        before, after = faults_on(analysis, chosen), faults_on(alone, alone.trace.turns())
    view = export_view(output, chosen, replaced, before, after)
    print_result(view, as_json, export_json, print_export)


def _chosen_turns(trace: "Trace", span: str | None, session: str | None, thread: str | None) -> "list[Turn]":
    from ctxdbg.ingest.threads.selection import is_turn, select_threads, select_turns

    if span is None:
        turns = (turn for chosen in select_threads(trace, session, thread) for turn in chosen.turns)
        return sorted(turns, key=lambda turn: turn.order)
    ends = [end.strip() for end in _RANGE.split(span)]
    start, end = ends[0], ends[-1] or "last"
    if len(ends) > 2 or not (is_turn(start) and is_turn(end)):
        raise UsageError(f"--turns {span} is not a range of turns", "Write 10-15, 10-last or 12.")
    first, last = select_turns(trace, [start, end], session, thread)
    if first.number > last.number:
        raise UsageError(f"--turns {span} ends before it starts")
    return [turn for turn in first.thread.turns if first.number <= turn.number <= last.number]
