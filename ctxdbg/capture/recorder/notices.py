"""What the recorder says on stderr. Its own failures end here, and never reach the recorded program."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

IN_PYTHON = """\
ctxdbg records the model calls that Python 3.9+ sends through httpx, httpx2,
requests, urllib3, botocore or aiohttp. It does not see gRPC, WebSockets, other
languages, or Python run with -I, -E, -S or a PYTHONPATH of its own.
For a program in any language: ctxdbg record --proxy -- COMMAND"""

_warned: set[str] = set()


@contextmanager
def warn_on_error(action: str) -> Iterator[None]:
    """Swallow an exception, and warn the first time that this action fails."""
    try:
        yield
    except Exception as error:
        if action not in _warned:
            _warned.add(action)
            print_notice(f"cannot {action}: {getattr(error, 'strerror', None) or error}")


def has_failed(action: str) -> bool:
    return action in _warned


def explain_empty(path: str | os.PathLike[str], coverage: str = IN_PYTHON) -> None:
    print_notice(f"no model calls were recorded in {path}.\n{coverage}")


def print_notice(message: str) -> None:
    # Not through `warnings`, which a program may turn into errors. Its stderr may be closed or None.
    with suppress(Exception):
        sys.stderr.write(f"ctxdbg: {message}\n")
