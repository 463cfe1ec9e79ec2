"""The recorder runs in other people's Pythons."""

import ast
import sys
from pathlib import Path

import pytest

import ctxdbg.capture.recorder

HOME = Path(ctxdbg.capture.recorder.__file__).parent
SOURCES = sorted(HOME.rglob("*.py"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_it_has_python_3_9_syntax_and_imports_only_the_standard_library(source):
    for node in ast.walk(ast.parse(source.read_text(), feature_version=(3, 9))):
        if isinstance(node, ast.Import):
            assert {alias.name.partition(".")[0] for alias in node.names} <= sys.stdlib_module_names
        elif isinstance(node, ast.ImportFrom):
            assert (
                0 < node.level <= len(source.relative_to(HOME).parts)
                or node.module.partition(".")[0] in sys.stdlib_module_names
            )
