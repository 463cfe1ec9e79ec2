"""The user's settings: their shape, and how they are found and checked."""

from ctxdbg.config.binding import bind
from ctxdbg.config.loading import configuration, load_config
from ctxdbg.config.schema import Cap, Config, Pin, Price, Silence

__all__ = ["Cap", "Config", "Pin", "Price", "Silence", "bind", "configuration", "load_config"]
