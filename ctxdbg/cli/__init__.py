"""The command line."""

from ctxdbg.cli.app import main

__all__ = ["main"]
