import os
import signal

import pytest

from ctxdbg.errors import WorkerError
from ctxdbg.workers import map_in_processes

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


def square(number):
    return number * number, os.getpid()


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_results_come_in_order_from_other_processes():
    with map_in_processes(square, range(5), 2) as results:
        squares, pids = zip(*results, strict=True)
    assert squares == (0, 1, 4, 9, 16)
    assert os.getpid() not in pids


def test_a_killed_worker_is_an_error_of_ours():
    with pytest.raises(WorkerError, match="killed"), map_in_processes(die, [1], 1) as results:
        list(results)
