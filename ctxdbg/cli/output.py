"""Standard output and error, on terminals that cannot show every character."""

import codecs
import io
import sys

from ctxdbg.support.text.display import one_line, without_commands

_FALLBACK = "ctxdbg-ascii"
# One character for one, so that columns stay aligned.
_LOOKALIKES = dict(zip("→←−–—·•…⋮✗✓×“”‘’█░▏↕↵│├└─●○◆≥≤", "><---.*~:x+x\"\"''#.|^$||`-*o*><", strict=True))


def _substitute(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    from rich.cells import cell_len

    lacking = error.object[error.start : error.end]
    return "".join(
        _LOOKALIKES.get(character) or "?" * cell_len(character) for character in lacking
    ), error.end


def prepare_streams() -> None:
    codecs.register_error(_FALLBACK, _substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_FALLBACK)


def say(*lines: str) -> None:
    """Tell the user something that is not a result."""
    print(without_commands("\n".join(map(one_line, filter(None, lines)))), file=sys.stderr)
