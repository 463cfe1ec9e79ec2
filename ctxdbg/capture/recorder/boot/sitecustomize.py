"""Starts the recorder in each Python that `ctxdbg record` runs, then makes way for the real `sitecustomize`.

This folder is put first on PYTHONPATH. Any Python may find it there, so the syntax suits them all.
"""

# ruff: noqa: PTH100, PTH118, PTH120, UP036

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _here]

if os.environ.get("CTXDBG_RECORD_TO") and "_ctxdbg_recorder" not in sys.modules:
    try:
        if sys.version_info < (3, 9):
            raise RuntimeError("it needs Python 3.9 or later")
        from importlib.machinery import SourceFileLoader
        from importlib.util import module_from_spec, spec_from_loader

        # The package goes by a name of its own: the program may have another ctxdbg, or none.
        _loader = SourceFileLoader("_ctxdbg_recorder", os.path.join(os.path.dirname(_here), "__init__.py"))
        _spec = spec_from_loader(_loader.name, _loader)
        assert _spec is not None
        _recorder = sys.modules[_loader.name] = module_from_spec(_spec)
        _loader.exec_module(_recorder)
        _recorder.recording.start(os.environ["CTXDBG_RECORD_TO"], os.environ["CTXDBG_RUN_ID"])
    except Exception as error:
        sys.modules.pop("_ctxdbg_recorder", None)
        sys.stderr.write("ctxdbg: cannot record " + sys.executable + ": " + str(error) + "\n")

# Python 2 empties a module that nothing refers to. Where there is no other `sitecustomize`, the
# import fails just as it would have without this one, and `site` passes over that.
_this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
