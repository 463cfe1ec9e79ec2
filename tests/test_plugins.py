"""Plug-ins are found as a process starts, so each test runs a new one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builders import record, user, write
from tests.conftest import ROOT

pytestmark = pytest.mark.slow

RULE = """
from dataclasses import dataclass
from ctxdbg.plugins import *

@dataclass(frozen=True)
class Thing(Rule):
    "Finds things."
    id, group, severity, fix = {id!r}, "own", Severity.NOTE, "Mend it."
    def scan(self, analysis, session):
        {scan}
"""
READER = """
from ctxdbg.plugins import *
Thing = Format("thing", "a thing", lambda sample: {score}, lambda source: {read})
"""


def run(site, *arguments):
    command = [sys.executable, "-m", "ctxdbg", *arguments]
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True)


def test_the_example_package_adds_a_reader_and_a_rule(tmp_path):
    site = tmp_path / "site"
    install = ["install", "-q", "--no-index", "--no-build-isolation", "--no-deps", "--target", str(site)]
    subprocess.run([sys.executable, "-m", "pip", *install, str(ROOT / "docs/examples/plugin")], check=True)
    log = write([{"ticket": 7, "asked": "please " * 40, "answered": "Yes."}])
    assert json.loads(run(site, "check", log, "--json").stdout)["findings"] == []
    Path("ctxdbg.toml").write_text("[rules.long-question]\ntokens = 30\nseverity = 'error'")
    result = run(site, "check", log, "--json")
    (finding,) = json.loads(result.stdout)["findings"]
    assert (result.returncode, finding["rule"], finding["session"]) == (1, "long-question", "7")
    assert "long-question" in run(site, "explain").stdout


@pytest.mark.parametrize(
    ("group", "source", "cause"),
    [
        ("rules", "import no_such_module", "ModuleNotFoundError"),
        ("rules", "Thing = 3", "not a subclass"),
        ("rules", RULE.format(id="lost-fact", scan="yield"), "another rule has the id"),
        ("rules", RULE.format(id="thing", scan="yield 1 / 0"), "ZeroDivisionError"),
        ("rules", RULE.format(id="thing", scan="yield 'no finding'"), "AttributeError"),
        ("readers", "raise SystemExit(0)", "SystemExit"),
        ("readers", READER.format(score="1 / 0", read="[]"), "ZeroDivisionError"),
        ("readers", READER.format(score="Score.CERTAIN", read="[{}]"), "not a Call"),
    ],
)
def test_a_broken_plugin_is_named_and_fails_the_check(tmp_path, group, source, cause):
    (tmp_path / "acme.py").write_text(source)
    (metadata := tmp_path / "acme-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[ctxdbg.{group}]\nthing = acme:Thing\n")
    result = run(tmp_path, "check", write([record([user("Hi")], "Hello.")]))
    said = " ".join((result.stdout + result.stderr).split())
    assert result.returncode in (2, 3)
    assert "plug-in thing (acme:Thing) is broken" in said
    assert cause in said
    assert "Traceback" not in said


def test_an_edit_to_a_plugins_helper_module_renews_the_cache(tmp_path):
    (site := tmp_path / "site").mkdir()
    scan = "import acme_words; yield self.finding(session.main.turns[0], acme_words.WORD)"
    (site / "acme.py").write_text(RULE.format(id="thing", scan=scan))
    (metadata := site / "acme-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[ctxdbg.rules]\nthing = acme:Thing\n")
    log = write([record([user("Hi")], "Hello.")])
    for word in ("order", "zebras"):
        (site / "acme_words.py").write_text(f"WORD = {word!r}")
        (finding,) = json.loads(run(site, "check", log, "--json").stdout)["findings"]
        assert finding["message"] == word
