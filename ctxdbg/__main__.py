"""The `ctxdbg` command."""

import gc
import sys

from ctxdbg.tokens import worker

_COUNTING_COMMANDS = {"inspect", "diff", "show", "why", "replay", "tui", "check", "agents", "simulate"}
_COUNTING_COMMANDS |= {"report", "stats"}
_CHURNING_COMMANDS = {"replay", "tui", "simulate", "export"}


def run() -> None:
    # A trace is millions of objects that all stay alive, so looking for cycles among them is wasted,
    # except where traces are made and dropped again and again.
    gc.set_threshold(200_000 if _CHURNING_COMMANDS.intersection(sys.argv[1:2]) else 0, 50, 1_000)
    if _COUNTING_COMMANDS.intersection(sys.argv[1:2]) and not {"--help", "-h"}.intersection(sys.argv):
        worker.start("o200k_base")
    try:
        from ctxdbg.cli import main
    except KeyboardInterrupt:
        sys.exit(130)
    try:
        main()
    finally:
        gc.freeze()  # spares the collector a last walk through the whole trace


if __name__ == "__main__":
    run()
