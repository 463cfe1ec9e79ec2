"""Token counts, from the request alone."""

from ctxdbg.tokens.meter import Meter, meter_for
from ctxdbg.tokens.windows import window_of

__all__ = ["Meter", "meter_for", "window_of"]
