"""Puts calls in the order in which they were made."""

from ctxdbg.model import Call


def in_time_order(calls: list[Call]) -> list[Call]:
    """Sort by timestamp, then by line. A call without a time stays behind the one before it."""
    times = []
    latest = next((call.timestamp for call in calls if call.timestamp is not None), 0.0)
    for call in calls:
        latest = latest if call.timestamp is None else call.timestamp
        times.append(latest)
    return [call for _, call in sorted(zip(times, calls, strict=True), key=lambda pair: pair[0])]
