import os
import shutil

import pytest

from ctxdbg.support import disk_cache
from ctxdbg.support.disk_cache import DiskCache


@pytest.fixture
def folder(tmp_path):
    return tmp_path / ".cache/ctxdbg/test"


def test_a_value_outlives_the_object_that_stored_it_and_only_its_owner_can_read_it(folder):
    DiskCache("test").put("key", b"value")
    assert DiskCache("test").get("key") == b"value"
    assert DiskCache("test").get("other") is None
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_switched_off_it_neither_reads_nor_writes(folder):
    DiskCache("test", enabled=False).put("key", b"value")
    assert not folder.exists()
    DiskCache("test").put("key", b"value")
    assert DiskCache("test", enabled=False).get("key") is None


def test_another_version_does_not_see_it(monkeypatch):
    DiskCache("test").put("key", b"value")
    monkeypatch.setattr(disk_cache, "__version__", "99")
    assert DiskCache("test").get("key") is None


@pytest.mark.parametrize(
    "harm",
    [
        lambda folder: shutil.rmtree(folder),
        lambda folder: folder.chmod(0o777),
        lambda folder: os.truncate(next(folder.iterdir()), 18),
    ],
    ids=["deleted", "open to others", "cut short"],
)
def test_an_entry_that_cannot_be_trusted_is_a_miss(folder, harm):
    DiskCache("test").put("key", b"value")
    harm(folder)
    assert DiskCache("test").get("key") is None


def test_past_its_bound_the_entry_unused_for_longest_goes(folder):
    cache = DiskCache("test", most_bytes=2_500)
    for key in "abc":
        cache.put(key, bytes(1_000))
    for entry in folder.iterdir():
        os.utime(entry, (0, 0))
    cache.get("a"), cache.get("c")
    cache.prune()
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]
