"""Findings → pass or fail, with or without a baseline."""

from ctxdbg.gate.baseline import read_baseline, write_baseline
from ctxdbg.gate.outcome import Outcome, judge
from ctxdbg.gate.run import check_recordings, guarding_pins

__all__ = ["Outcome", "check_recordings", "guarding_pins", "judge", "read_baseline", "write_baseline"]
