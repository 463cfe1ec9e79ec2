"""Finds and reads the configuration file."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ctxdbg.config.binding import bind
from ctxdbg.config.schema import Config, Pin
from ctxdbg.errors import UsageError
from ctxdbg.model import replace
from ctxdbg.support.text.encodings import unicode_text
from ctxdbg.support.text.json import dig

_PYPROJECT = "pyproject.toml"


def configuration(
    path: str | os.PathLike[str] | None,
    *,
    window: int | None = None,
    encoding: str | None = None,
    pins: Sequence[str] | None = None,
    judge: str | None = None,
    judge_model: str | None = None,
    input_format: str | None = None,
    text_encoding: str | None = None,
    no_cache: bool = False,
) -> Config:
    """Read the configuration, and override it with the flags."""
    config = load_config(None if path is None else Path(path))
    pins = [pins] if isinstance(pins, str) else pins or ()
    return replace(
        config,
        window=window or config.window,
        encoding=encoding or config.encoding,
        input_format=input_format or config.input_format,
        text_encoding=text_encoding or config.text_encoding,
        cache=config.cache and not no_cache,
        judge=config.judge.chosen(judge, judge_model),
        pins=(*config.pins, *(bind(Pin, text, "--pin") for text in pins)),
    )


def load_config(path: str | Path | None = None) -> Config:
    """Read the given file, or else the nearest configuration from this folder up to the project's root."""
    if path is not None:
        return _bound(Path(path), _settings(Path(path)) or {})
    for folder in (Path.cwd(), *Path.cwd().parents):
        for candidate in (folder / "ctxdbg.toml", folder / _PYPROJECT):
            if candidate.is_file() and (settings := _settings(candidate)) is not None:
                return _bound(candidate, settings)
        if (folder / ".git").exists():
            break
    return Config()


def _settings(path: Path) -> Any:
    try:
        document = tomllib.loads(unicode_text(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    section = dig(document, "tool", "ctxdbg")
    return section if section is not None or path.name == _PYPROJECT else document


def _bound(path: Path, settings: Any) -> Config:
    try:
        return bind(Config, settings)
    except UsageError as error:
        raise UsageError(f"{path}: {error.message}", *error.hints) from None
