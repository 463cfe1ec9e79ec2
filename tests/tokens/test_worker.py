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
