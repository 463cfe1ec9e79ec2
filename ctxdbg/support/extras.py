"""Tells the user how to install an optional package into the environment that ctxdbg runs in."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from ctxdbg.errors import UsageError

# These repeat pyproject.toml, because a checkout that was never installed has no metadata to read.
EXTRAS = {
    "judge": {"torch": "torch>=2.6", "transformers": "transformers>=5.0"},
    "cluster": {"distributed": "dask[distributed]>=2025.1", "fsspec": "fsspec>=2024.3"},
    "parquet": {"pyarrow": "pyarrow>=15"},
}
"""For each extra, the modules that it provides and the requirement that installs each of them."""


def require_extra(extra: str, feature: str) -> None:
    """Raise a `UsageError` with an install command if `feature` cannot run without more packages."""
    if missing := {module: package for module, package in EXTRAS[extra].items() if not find_spec(module)}:
        raise UsageError(f"{feature} needs {' and '.join(missing)}", install_hint(*missing.values()))


@contextmanager
def install_hint_on_error(requirement: str) -> Iterator[None]:
    """Add an install command to the traceback of an import that fails."""
    try:
        yield
    except ModuleNotFoundError as error:
        error.add_note(install_hint(requirement))
        raise


def install_hint(*requirements: str) -> str:
    """Name the packages themselves. `ctxdbg[extra]` would be looked up on PyPI, where ctxdbg is not."""
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        command = ["pipx", "inject", environment.name]
    elif not find_spec("pip") and _was_made_by_uv(environment):
        command = ["uv", "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    return f"To install: {' '.join(map(_quoted, [*command, *requirements]))}"


def _was_made_by_uv(environment: Path) -> bool:
    settings = environment / "pyvenv.cfg"
    return settings.is_file() and b"\nuv = " in settings.read_bytes()


def _quoted(word: str) -> str:
    if os.name == "nt":  # cmd.exe does not understand single quotes.
        return f'"{word}"' if re.search(r"[\s<>\[&]", word) else word
    return shlex.quote(word)
