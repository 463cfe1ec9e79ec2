"""The arguments and flags that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ctxdbg.errors import UsageError

Traces = Annotated[
    list[str],
    typer.Argument(
        metavar="[TRACE]...", help="Trace files or folders, or - for standard input.", show_default=False
    ),
]
TraceFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--trace",
        metavar="TRACE",
        help="The trace. The default is $CTXDBG_TRACE, or the last trace opened in this folder.",
    ),
]
Session = Annotated[
    str | None, typer.Option("--session", metavar="ID", help="A session's id, or a unique prefix of it.")
]
Thread = Annotated[
    str | None, typer.Option("--thread", metavar="NAME", help="A thread's name, or a unique prefix of it.")
]
Turn = Annotated[str | None, typer.Option("--turn", metavar="N", help="A turn: 12, turn12 or last.")]
Pins = Annotated[
    list[str] | None,
    typer.Option("--pin", metavar="TEXT", help="Text that must stay in the context. You can give several."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Unfold = Annotated[bool, typer.Option("--all", help="Show everything, instead of a shortened list.")]
Full = Annotated[bool, typer.Option("--full", help="Print the full text of every block.")]
By = Annotated[
    str | None,
    typer.Option(
        "--by",
        metavar="KEY",
        help="Group and compare by day, model, agent, user, prompt, session or a field of the log.",
    ),
]
Redact = Annotated[
    bool, typer.Option("--redact", help="Replace API keys, passwords and personal data with placeholders.")
]
NoExcerpts = Annotated[bool, typer.Option("--no-excerpts", help="Leave trace text out of the report.")]
Claude = Annotated[
    bool,
    typer.Option("--claude", help="Open Claude Code's newest log for this folder, or that of --session."),
]
Codex = Annotated[
    bool, typer.Option("--codex", help="Open Codex's newest log for this folder, or that of --session.")
]


def _refuse_stdout(path: Path) -> Path:
    if str(path) == "-":
        raise UsageError(
            "cannot record to standard output, because the program writes there",
            "Give -o the name of a file.",
        )
    return path


Recording = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="FILE", callback=_refuse_stdout, help="The trace to append to."),
]


def _text_option(flag: str, metavar: str, help_text: str) -> Any:
    return Annotated[str | None, typer.Option(flag, metavar=metavar, help=help_text)]


_SETTINGS: dict[str, Any] = {
    "pins": Pins,
    "window": Annotated[
        int | None,
        typer.Option(
            "--window", metavar="N", min=1, help="The size of the model's context window, in tokens."
        ),
    ],
    "encoding": _text_option("--encoding", "NAME", "Count tokens with this tiktoken encoding."),
    "judge": _text_option(
        "--judge",
        "local|off|URL",
        "Ask a model whether a summary keeps what the user said in other words."
        " With a URL, the user's sentences and the summary are sent to that address.",
    ),
    "judge_model": _text_option(
        "--judge-model", "NAME", "The model for --judge. With --judge local, an NLI model's name or folder."
    ),
    "no_cache": Annotated[bool, typer.Option("--no-cache", help="Do not read or write cached results.")],
    "input_format": _text_option("--input-format", "NAME", "Read as this format instead of detecting it."),
    "text_encoding": _text_option("--text-encoding", "NAME", "The files' text encoding, such as cp1252."),
    "path": _text_option("--config", "FILE", "Use this file instead of ctxdbg.toml or pyproject.toml."),
}
_READING_SETTINGS = ("input_format", "text_encoding", "path")
_TRACE_FLAGS: dict[str, Any] = {"trace": TraceFlag, "claude": Claude, "codex": Codex}
JUDGE = ("judge", "judge_model")

Command = Callable[..., None]


def configured(*settings: str) -> Callable[[Command], Command]:
    """Add the flags that every command which reads a trace has, and those named in `settings`.

    The settings override the configuration file, and the command gets the result as its first parameter.
    `--trace`, `--claude` and `--codex` add to the command's `traces`. A command that must tell those files
    from its arguments declares `trace`. One that chooses the logs itself declares `claude` and `codex`.
    """

    def decorate(command: Command) -> Command:
        _, *parameters = inspect.signature(command).parameters.values()
        setting_names, declared = (*settings, *_READING_SETTINGS), {each.name for each in parameters}

        def run(**arguments: Any) -> None:
            from ctxdbg.config import configuration

            config = configuration(**{name: arguments[name] for name in setting_names})
            flagged = list(arguments["trace"] or ())
            if "claude" not in declared and (arguments["claude"] or arguments["codex"]):
                from ctxdbg.cli.inputs import agent_log

                flagged += agent_log(
                    claude=arguments["claude"], codex=arguments["codex"], session=arguments.get("session")
                )
            arguments["trace"] = flagged
            arguments["traces"] = [
                *(arguments.get("traces") or ()),
                *(() if "trace" in declared else flagged),
            ]
            command(config, **{name: arguments[name] for name in declared})

        shared = _TRACE_FLAGS | {name: _SETTINGS[name] for name in setting_names}
        keyword = inspect.Parameter.KEYWORD_ONLY
        signature = [
            each.replace(kind=keyword, default=None if each.name == "traces" else each.default)
            for each in parameters
        ]
        signature += [
            inspect.Parameter(name, keyword, default=None, annotation=annotation)
            for name, annotation in shared.items()
            if name not in declared
        ]
        run.__signature__ = inspect.Signature(signature)  # type: ignore[attr-defined]
        run.__doc__ = command.__doc__
        return run

    return decorate
