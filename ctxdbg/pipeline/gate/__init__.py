"""Findings → pass or fail, with or without a baseline."""

from ctxdbg.pipeline.gate.baseline import read_baseline, write_baseline
from ctxdbg.pipeline.gate.outcome import Outcome, judge
from ctxdbg.pipeline.gate.run import check_recordings, guarding_pins

__all__ = ["Outcome", "check_recordings", "guarding_pins", "judge", "read_baseline", "write_baseline"]
