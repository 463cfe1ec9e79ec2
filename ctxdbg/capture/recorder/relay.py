"""Passes signals on to the recorded program, whose process id is its argument. Runs as a process of its own.

Its parent writes the number of each signal that it gets to standard input. One that was sent to the whole
process group, as Ctrl-C is, has reached the program already and must not come twice. Such a signal is
pending here too, as this process is in that group and starts with signals blocked.
"""

import os
import signal
import sys
from contextlib import suppress

if __name__ == "__main__":
    program = int(sys.argv[1])
    with suppress(ProcessLookupError, PermissionError):
        while received := os.read(0, 1):
            if received[0] in signal.sigpending():
                signal.sigwait(received)
            else:
                os.kill(program, received[0])
        # The parent was killed outright, and that was meant for the program.
        os.kill(program, signal.SIGKILL)
