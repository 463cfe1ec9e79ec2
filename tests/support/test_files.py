from pathlib import Path

import pytest

from ctxdbg.errors import UsageError
from ctxdbg.support.files import replacing


def fill_the_disk(path):
    with replacing(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")


def test_a_failed_write_leaves_the_old_file_and_no_draft():
    Path("out").write_text("old")
    with pytest.raises(UsageError, match="cannot write out: No space left"):
        fill_the_disk("out")
    assert Path("out").read_text() == "old"
    assert not list(Path().glob(".out*"))


def test_an_input_is_never_replaced_even_through_a_link():
    Path("trace.jsonl").write_text("precious")
    Path("alias").symlink_to("trace.jsonl")
    with pytest.raises(UsageError, match="never overwrites"), replacing("alias", inputs=["trace.jsonl"]):
        pass
    assert Path("trace.jsonl").read_text() == "precious"
