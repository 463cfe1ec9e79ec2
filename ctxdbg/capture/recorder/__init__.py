"""Records a program's model calls where they leave it: in the HTTP client.

This package runs inside other people's programs, whose Python may be 3.9 and may lack ctxdbg. So it
needs only the standard library, and its imports are relative: `boot/` loads it under another name.
"""

import sys

from .labels import session
from .recording import record

__all__ = ["record", "session"]

# A recorded program that imports ctxdbg gets a second copy of this package, perhaps of another
# version. The copy that is already recording does the work, so that each call is written once.
if _running := sys.modules.get("_ctxdbg_recorder"):
    record, session = _running.record, _running.session
