"""What `rerun` and `blame` share: their flags, choosing the call, asking first, and progress."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated

import typer

from ctxdbg.cli.output import say
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.support.text.json import Json

if TYPE_CHECKING:
    from ctxdbg.analysis import Analysis
    from ctxdbg.experiments.recorded import RecordedCall
    from ctxdbg.experiments.spending import SpendingEstimate
    from ctxdbg.support.endpoint import Endpoint

Words = Annotated[
    list[str] | None,
    typer.Argument(metavar="[TRACE] [TURN]", help="turn12, 12, last or FILE@12. By default the last turn."),
]
EndpointUrl = Annotated[
    str | None,
    typer.Option(
        "--endpoint",
        metavar="URL",
        help="Where to send the turn, such as http://127.0.0.1:8000/v1. Its key is $CTXDBG_API_KEY.",
    ),
]
Bad = Annotated[
    str | None, typer.Option("--bad", metavar="REGEX", help="Matches a bad answer, or its tool calls.")
]
Good = Annotated[
    str | None, typer.Option("--good", metavar="REGEX", help="Matches a good answer, or its tool calls.")
]
Model = Annotated[str | None, typer.Option("--model", metavar="NAME", help="Ask this model instead.")]
Approximate = Annotated[
    bool, typer.Option("--approximate", help="Accept a log that lacks the system prompt or the tools.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Send without asking first.")]

_SECONDS_BETWEEN_LINES = 5


def endpoint_at(url: str) -> "Endpoint":
    from ctxdbg.support.endpoint import Endpoint

    try:
        return Endpoint(url)
    except ValueError as error:
        raise UsageError(f"--endpoint: {error}", "Write it like http://127.0.0.1:8000/v1.") from None


def open_call(
    config: Config,
    words: list[str],
    turn: str | None,
    session: str | None,
    thread: str | None,
    *,
    approximate: bool,
) -> "tuple[Analysis, RecordedCall]":
    from ctxdbg.cli.inputs import open_analysis, traces_and_turn
    from ctxdbg.experiments.recorded import recorded_call
    from ctxdbg.ingest.threads.selection import select_turns

    paths, turn = traces_and_turn(words, turn)
    analysis = open_analysis(paths, config)
    (chosen,) = select_turns(analysis.trace, [turn or "last"], session, thread)
    return analysis, recorded_call(analysis, chosen, approximate=approximate)


def ask_first(call: "RecordedCall", endpoint: "Endpoint", estimate: "SpendingEstimate", *, yes: bool) -> None:
    """Say what would be sent where. Return only if the user agrees."""
    from ctxdbg.output.terminal.experiments import most_spent

    say(
        *call.notes,
        f"This sends turn {call.turn.number} to {endpoint.name}.",
        f"It takes {most_spent(estimate)}.",
    )
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError("nothing was sent, because there is no terminal to ask on", "To agree, add --yes.")
    print("Send? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UsageError("nothing was sent")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that shows what is happening: in place on a terminal, and now and then in a log."""
    if sys.stderr.isatty():
        from rich.console import Console

        from ctxdbg.output.terminal.page import styled

        with Console(stderr=True).status("") as status:
            yield lambda line: status.update(styled(line))
        return
    next_line = monotonic()

    def now_and_then(line: str) -> None:
        nonlocal next_line
        if monotonic() >= next_line:
            say(line)
            next_line = monotonic() + _SECONDS_BETWEEN_LINES

    yield now_and_then


def edited_by_user(body: Json) -> Json:
    """The file is in a private folder, and is removed afterwards unless it cannot be used."""
    from ctxdbg.ingest.dialects import read_request
    from ctxdbg.model import Store
    from ctxdbg.support.text.json import as_dict, loads

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor:
        raise UsageError("--edit needs an editor", "Set EDITOR, such as EDITOR=nano.")
    path = Path(tempfile.mkdtemp(prefix="ctxdbg-"), "request.json")
    path.write_text(json.dumps(body, indent=2, ensure_ascii=False), encoding="utf-8")
    kept = False
    try:
        try:
            subprocess.run([*shlex.split(editor, posix=os.name == "posix"), str(path)], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise UsageError(f"the editor failed, so nothing was sent: {error}") from None
        try:
            edited = as_dict(loads(path.read_bytes()))
            read_request(edited, Store())
        except ValueError as error:
            kept = True
            raise UsageError(
                f"the edited request cannot be read: {error}", f"Your edit is in {path}."
            ) from None
        return edited
    finally:
        if not kept:
            shutil.rmtree(path.parent, ignore_errors=True)
