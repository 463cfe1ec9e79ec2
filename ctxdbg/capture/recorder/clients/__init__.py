"""Hooks into the HTTP clients that model SDKs are built on."""

from __future__ import annotations

from functools import partial

from ..patching import when_imported
from . import aiohttp, httpx, urllib3
from .sending import Traces

_TAPS = {
    "httpx": httpx.install,
    "httpx2": httpx.install,
    "urllib3": urllib3.install,
    "aiohttp": aiohttp.install,
}


def tap_clients(traces: Traces) -> None:
    """From now on, write each model call to the files that `traces` gives when the call starts."""
    for name, install in _TAPS.items():
        when_imported(name, partial(install, traces))
