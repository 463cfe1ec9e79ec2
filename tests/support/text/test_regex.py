import gc
import importlib
import pickle
import pkgutil
import re

import pytest

import ctxdbg
from ctxdbg.support.text.regex import LazyRegex, lazy_regex


def test_a_pattern_is_compiled_only_when_it_is_used():
    broken = lazy_regex("(")

    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.search("text")


def test_a_pattern_keeps_its_flags_in_another_process():
    pattern = pickle.loads(pickle.dumps(lazy_regex(r"budget (\d+)", re.IGNORECASE)))

    assert pattern.findall("Budget 200, BUDGET 300") == ["200", "300"]


@pytest.mark.slow
def test_every_pattern_of_the_package_compiles():
    for package in ("analysis", "ingest", "output", "pipeline", "rewrite", "rules", "support", "views"):
        for module in pkgutil.walk_packages([f"{ctxdbg.__path__[0]}/{package}"], f"ctxdbg.{package}."):
            importlib.import_module(module.name)
    patterns = [item for item in gc.get_objects() if type(item) is LazyRegex and item.pattern != "("]

    assert len([pattern.groups for pattern in patterns]) > 100
