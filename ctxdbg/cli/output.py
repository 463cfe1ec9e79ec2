"""Results on standard output, and messages and progress on standard error."""

import codecs
import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from ctxdbg.support.text.display import one_line, without_commands

if TYPE_CHECKING:
    from ctxdbg.output.terminal.page import Page

P = ParamSpec("P")
View = TypeVar("View")

_REDRAW_SECONDS = 0.1
_FALLBACK = "ctxdbg-ascii"
# For terminals that lack a character. Each replacement is one character wide, so columns stay aligned.
_LOOKALIKES = dict(zip("→←−–—·•…⋮✗✓×“”‘’█░▏↕↵│├└─●○◆≥≤", "><---.*~:x+x\"\"''#.|^$||`-*o*><", strict=True))


def _substitute(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    from rich.cells import cell_len

    missing = error.object[error.start : error.end]
    lookalikes = (_LOOKALIKES.get(character) or "?" * cell_len(character) for character in missing)
    return "".join(lookalikes), error.end


def prepare_streams() -> None:
    codecs.register_error(_FALLBACK, _substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_FALLBACK)


def say(*lines: str) -> None:
    """Tell the user something that is not a result."""
    print(without_commands("\n".join(map(one_line, filter(None, lines)))), file=sys.stderr)


def print_result(
    view: View,
    as_json: bool,
    to_json: Callable[[View], dict[str, Any]],
    draw: "Callable[Concatenate[Page, View, P], None]",
    *arguments: P.args,
    **options: P.kwargs,
) -> None:
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.terminal.page import Page

    if as_json:
        print_json(to_json(view))
    else:
        draw(Page(), view, *arguments, **options)


@contextmanager
def progress_bar() -> Iterator[Callable[..., None]]:
    """Yield a function that takes the arguments of Rich's `Progress.update`, and `detail`."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    columns = ("{task.description}", BarColumn(20), TaskProgressColumn(), "{task.fields[detail]}")
    # The bar has no thread to refresh it, because worker processes are forked while it is shown.
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task, drawn_at = bar.add_task("Reading", total=None, detail=""), time.monotonic()

        def update(**changes: Any) -> None:
            nonlocal drawn_at
            bar.update(task, **changes)
            if time.monotonic() - drawn_at > _REDRAW_SECONDS:
                bar.refresh()
                drawn_at = time.monotonic()

        yield update
