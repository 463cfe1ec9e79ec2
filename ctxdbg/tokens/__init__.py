"""Token counts, from the request alone."""

from ctxdbg.tokens.meter import Meter, fresh_meter, meter_for
from ctxdbg.tokens.windows import window_of

__all__ = ["Meter", "fresh_meter", "meter_for", "window_of"]
