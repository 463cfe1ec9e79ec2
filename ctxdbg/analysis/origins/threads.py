"""The origins of the texts in a recorded thread."""

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.origins.conversation import Origins
from ctxdbg.model import Thread


@memoized
def origins_in(analysis: Analysis, thread: Thread) -> Origins:
    origins = Origins()
    for turn in thread.turns:
        origins.add(analysis.step(turn).arrived)
    return origins
