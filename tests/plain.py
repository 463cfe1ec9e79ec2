"""Finds what keeps data from being plain."""

import io
import pickle

from ctxdbg.analysis import Analysis
from ctxdbg.model import Call, Session, Thread, Trace, Turn


def live_objects(data):
    """Return the types through which `data` holds on to a trace or its analysis."""
    found = set()

    class Watcher(pickle.Pickler):
        def persistent_id(self, value):
            if isinstance(value, Analysis | Trace | Session | Thread | Turn | Call):
                found.add(type(value).__name__)
                return "live"
            return None

    Watcher(io.BytesIO()).dump(data)
    return found
