"""The arguments and flags that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ctxdbg.errors import UsageError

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
Pins = Annotated[
    list[str] | None,
    typer.Option("--pin", metavar="TEXT", help="Text that must stay in the context. Repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Unfold = Annotated[bool, typer.Option("--all", help="Fold nothing away.")]
Full = Annotated[bool, typer.Option("--full", help="Print every block whole.")]
By = Annotated[
    str | None,
    typer.Option(
        "--by",
        metavar="KEY",
        help="Compare by day, model, agent, user, prompt, session or a field of the log.",
    ),
]
Redact = Annotated[
    bool, typer.Option("--redact", help="Replace keys, addresses, numbers and user ids with stand-ins.")
]
NoExcerpts = Annotated[bool, typer.Option("--no-excerpts", help="Leave trace text out of the report.")]
Claude = Annotated[bool, typer.Option("--claude", help="Open Claude Code's newest log for this folder.")]
Codex = Annotated[bool, typer.Option("--codex", help="Open Codex's newest log for this folder.")]


def _a_file(path: Path) -> Path:
    if str(path) == "-":
        raise UsageError("standard output belongs to the program", "Give -o the name of a file.")
    return path


Recording = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", callback=_a_file, help="The trace to append to.")
]


def _text(flag: str, metavar: str, meaning: str) -> Any:
    return Annotated[str | None, typer.Option(flag, metavar=metavar, help=meaning)]


_SETTINGS: dict[str, Any] = {
    "pins": Pins,
    "window": Annotated[
        int | None, typer.Option("--window", metavar="N", min=1, help="The context window, in tokens.")
    ],
    "encoding": _text("--encoding", "NAME", "Count with this tiktoken encoding."),
    "judge": _text(
        "--judge",
        "local|off|URL",
        "Judge by meaning whether a summary keeps what the user said. A URL is sent those sentences and"
        " the summary.",
    ),
    "judge_model": _text(
        "--judge-model", "NAME", "The endpoint's model; for local, an entailment model's name or folder."
    ),
    "no_cache": Annotated[bool, typer.Option("--no-cache", help="Neither use nor keep results on disk.")],
    "input_format": _text("--input-format", "NAME", "Read as this format instead of detecting it."),
    "text_encoding": _text("--text-encoding", "NAME", "Read files in this text encoding, such as cp1252."),
    "path": _text("--config", "FILE", "Use this file instead of ctxdbg.toml or pyproject.toml."),
}
_ALWAYS = ("input_format", "text_encoding", "path")
JUDGE = ("judge", "judge_model")

Command = Callable[..., None]


def configured(*settings: str) -> Callable[[Command], Command]:
    """Turn a command's first parameter, `config`, into the flags that are laid over the configuration file.

    Every command gets those that say how to read a trace. `settings` names the others that it takes.
    """

    def decorate(command: Command) -> Command:
        _, *own = inspect.signature(command).parameters.values()
        names, declared = (*settings, *_ALWAYS), {parameter.name for parameter in own}

        def run(**arguments: Any) -> None:
            from ctxdbg.config import configuration

            config = configuration(**{name: arguments[name] for name in names})
            command(config, **{name: arguments[name] for name in declared})

        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_SETTINGS[name])
            for name in names
            if name not in declared
        ]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__doc__ = command.__doc__
        return run

    return decorate
