"""What each command prints on the samples. After a change that is meant: pytest --snapshot-update"""

import shutil

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.commands import COMMANDS


class TextFile(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


@pytest.mark.parametrize("name", COMMANDS)
def test_output(name, cli, samples, snapshot):
    shutil.copytree(samples, "sample_traces")
    result = cli(*COMMANDS[name].split())
    printed = f"$ ctxdbg {COMMANDS[name]}\n{result.out}exit status {result.status}\n"
    assert printed == snapshot(extension_class=TextFile)
