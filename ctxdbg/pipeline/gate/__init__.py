"""Decides whether `check` passes, with or without a baseline."""

from ctxdbg.pipeline.gate.baseline import read_baseline, write_baseline
from ctxdbg.pipeline.gate.outcome import CheckOutcome, judge
from ctxdbg.pipeline.gate.recordings import by_recording, guarding_pins, require_rules

__all__ = [
    "CheckOutcome",
    "by_recording",
    "guarding_pins",
    "judge",
    "read_baseline",
    "require_rules",
    "write_baseline",
]
