"""Times what a new call costs `replay --follow`: python benchmarks/follow_speed.py LOG.jsonl

The log is copied without its last lines and opened. Then those lines are appended. Times are CPU seconds.
"""

import gc
import sys
import tempfile
import time
from pathlib import Path

from ctxdbg.config import Config
from ctxdbg.ingest.formats.following import Follower
from ctxdbg.ingest.threads.sessions import trace_of
from ctxdbg.views.replay import Results

_APPENDED_LINES = 8


def main(log: Path) -> None:
    gc.set_threshold(50_000)  # as the replay does
    lines = log.read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, log.name)
        copy.write_bytes(b"".join(lines[:-_APPENDED_LINES]))
        follower, started = Follower([str(copy)]), time.process_time()
        results = Results.of(trace_of(follower.poll(), follower.store), Config())
        opened = time.process_time()
        with copy.open("ab") as file:
            file.writelines(lines[-_APPENDED_LINES:])
        results = results.extended(trace_of(follower.poll(), follower.store))
        shown = time.process_time()
        results.checked()
        checked = time.process_time()
    print(f"{len(results.turns):,} calls: opening {opened - started:.2f} s,", end=" ")
    print(f"showing a new call {shown - opened:.2f} s, running the rules again {checked - shown:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
