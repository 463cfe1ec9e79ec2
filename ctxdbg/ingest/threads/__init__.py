"""Calls → sessions, threads and turns."""

from ctxdbg.ingest.threads.sessions import arrange, load_trace

__all__ = ["arrange", "load_trace"]
