"""The arguments and flags that several commands share."""

from typing import Annotated

import typer

Traces = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TRACE]...", help="Files, folders, .gz, or - for standard input.", show_default=False
    ),
]
TraceFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--trace", metavar="TRACE", help="The trace. By default $CTXDBG_TRACE, else the last one opened here."
    ),
]
Session = Annotated[
    str | None, typer.Option("--session", metavar="ID", help="A session's id, or its unique start.")
]
Thread = Annotated[
    str | None, typer.Option("--thread", metavar="NAME", help="A thread's name, or its unique start.")
]
Turn = Annotated[str | None, typer.Option("--turn", metavar="N", help="A turn: 12, turn12 or last.")]
InputFormat = Annotated[
    str | None,
    typer.Option("--input-format", metavar="NAME", help="Read as this format instead of detecting it."),
]
ConfigFile = Annotated[
    str | None,
    typer.Option("--config", metavar="FILE", help="Use this file instead of ctxdbg.toml or pyproject.toml."),
]
Window = Annotated[
    int | None, typer.Option("--window", metavar="N", min=1, help="The context window, in tokens.")
]
Encoding = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="Count with this tiktoken encoding.")
]
Pins = Annotated[
    list[str] | None,
    typer.Option("--pin", metavar="TEXT", help="Text that must stay in the context. Repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Unfold = Annotated[bool, typer.Option("--all", help="Fold nothing away.")]
Full = Annotated[bool, typer.Option("--full", help="Print every block whole.")]
Claude = Annotated[bool, typer.Option("--claude", help="Open Claude Code's newest log for this folder.")]
Codex = Annotated[bool, typer.Option("--codex", help="Open Codex's newest log for this folder.")]
