import shlex
import sys
import tomllib
from pathlib import Path

import pytest

import ctxdbg
from ctxdbg import integrations
from ctxdbg.errors import UsageError
from ctxdbg.support import extras
from tests.builders import conversation, small_talk, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the quoting is that of a POSIX shell")


@pytest.mark.parametrize(
    ("marker", "content", "installer"),
    [
        ("pyvenv.cfg", "home = /usr/bin\n", ["/my env/python", "-m", "pip", "install"]),
        ("pyvenv.cfg", "home = /usr/bin\nuv = 0.9\n", ["uv", "pip", "install", "--python", "/my env/python"]),
        ("pipx_metadata.json", "{}", ["pipx", "inject", "ctxdbg"]),
    ],
    ids=["venv", "uv", "pipx"],
)
def test_the_command_suits_the_installation(monkeypatch, tmp_path, marker, content, installer):
    (environment := tmp_path / "ctxdbg").mkdir()
    (environment / marker).write_text(content)
    monkeypatch.setattr(sys, "prefix", str(environment))
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(UsageError, match="-o needs pyarrow") as raised:
        extras.require_extra("parquet", "-o")
    assert shlex.split(raised.value.hint.removeprefix("To install: ")) == [*installer, "pyarrow>=15"]


def test_the_requirements_are_those_of_the_package():
    project = tomllib.loads((Path(ctxdbg.__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
    for extra, modules in extras.EXTRAS.items():
        assert list(modules.values()) == project["project"]["optional-dependencies"][extra]


@pytest.mark.parametrize(("flag", "package"), [("-o", "pyarrow>=15"), ("--cluster", "fsspec>=2024.3")])
def test_stats_names_the_packages_that_a_flag_needs(cli, monkeypatch, flag, package):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    result = cli("stats", write(conversation(small_talk(1))), flag, "x")
    assert (result.status, shlex.split(result.err)[-1]) == (2, package)


def test_a_url_names_the_package_for_its_store(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    result = cli("inspect", "s3://bucket/trace.jsonl")
    assert (result.status, result.err.split()[-1]) == (3, "s3fs")


def test_an_integration_names_its_framework(monkeypatch):
    monkeypatch.delitem(sys.modules, "ctxdbg.integrations.openai_agents", raising=False)
    monkeypatch.setitem(sys.modules, "agents.run", None)
    with pytest.raises(ImportError) as raised:
        integrations.agents_input_filter(policy=None)
    assert raised.value.__notes__[0].endswith(" openai-agents")
