import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork")


def printed(program):
    source = f"import sys\nfrom ctxdbg.tokens import worker\n{program}"
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, check=True).stdout


def test_the_child_counts_and_the_parent_loads_no_vocabulary():
    program = "worker.start('o200k_base')\nprint(worker.count(['hello world', ''], 'o200k_base', 1))"
    assert printed(f"{program}\nprint('toktok' in sys.modules)") == "[2, 0]\nFalse\n"


def test_counting_goes_on_when_the_child_has_died():
    program = "worker.start('no such encoding')\nprint(worker.count(['hello world'], 'o200k_base', 1))"
    assert printed(program) == "[2]\n"


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only there")
def test_forked_workers_get_their_own_counts_and_load_no_vocabulary():
    program = """
from ctxdbg.support.workers import map_in_processes
worker.start('o200k_base')
worker.count(['before the fork'], 'o200k_base', 1)
def count(words):
    counts = {worker.count([' hello' * words], 'o200k_base', 1)[0] for _ in range(200)}
    return counts, 'toktok' in sys.modules
with map_in_processes(count, [1, 2, 3], 3) as results:
    print(list(results))
"""
    assert printed(program) == "[({1}, False), ({2}, False), ({3}, False)]\n"
