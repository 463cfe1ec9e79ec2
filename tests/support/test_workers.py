import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from ctxdbg.errors import InputError, WorkerError
from ctxdbg.support.workers import map_in_processes, pool_of
from tests.builders import record, user, write

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the workers must inherit a stand-in")


def square(number):
    return number * number, os.getpid()


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def refuse(name):
    raise InputError(f"{name} is broken", "Mend it.")


def test_results_come_in_order_from_other_processes():
    with map_in_processes(square, range(5), 2) as results:
        squares, pids = zip(*results, strict=True)
    assert squares == (0, 1, 4, 9, 16)
    assert os.getpid() not in pids


def test_items_are_taken_only_as_workers_become_free():
    items = iter(range(100))
    with pool_of(square, 2) as pool:
        next(pool.map(items))
    assert next(items) == 3


def test_an_error_of_ours_arrives_whole():
    with pytest.raises(InputError) as raised, map_in_processes(refuse, ["a.jsonl"], 1) as results:
        list(results)
    assert str(raised.value) == "a.jsonl is broken\nMend it."


def test_a_killed_worker_is_an_error_of_ours():
    with pytest.raises(WorkerError, match="killed"), map_in_processes(die, [1], 1) as results:
        list(results)


@linux_only
def test_a_death_is_noticed_while_this_process_is_busy():
    with pytest.raises(WorkerError), map_in_processes(die, [1], 1):
        time.sleep(60)


STUCK_WHILE_READING = """
import os, pathlib, sys
from ctxdbg.__main__ import run
from ctxdbg.ingest.formats import parallel

def never_ending(*_, **__):
    pathlib.Path(f"{os.getpid()}.worker").touch()
    while True:
        pass

os.sched_getaffinity = lambda _: {0, 1}
parallel.stream_calls = never_ending
run()
"""


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize("command", ["check", "stats"])
@pytest.mark.parametrize(
    ("victim", "sent", "status", "said"),
    [
        ("parent", signal.SIGTERM, -signal.SIGTERM, ""),
        ("parent", signal.SIGKILL, -signal.SIGKILL, ""),
        ("parent", signal.SIGINT, 130, ""),
        ("worker", signal.SIGKILL, 3, "ctxdbg: a worker process was killed"),
    ],
)
def test_a_parallel_read_ends_tidily(command, victim, sent, status, said):
    """The workers would never finish, and hold the pipes that are read to their end here."""
    logs = [write([record([user("x" * 5_000_000)])], f"{name}.log") for name in "ab"]
    arguments = [sys.executable, "-c", STUCK_WHILE_READING, command, *logs]
    with subprocess.Popen(
        arguments,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        try:
            while len(workers := list(Path().glob("*.worker"))) < 2:
                assert parent.poll() is None
                time.sleep(0.02)
            os.kill(parent.pid if victim == "parent" else int(workers[0].stem), sent)
            out, err = parent.communicate(timeout=60)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)
    assert (parent.returncode, out, err.partition("\n")[0]) == (status, "", said)
