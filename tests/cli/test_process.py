"""How the real process starts and ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ctxdbg

COMMAND = [sys.executable, "-m", "ctxdbg"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and devices")


def run(*arguments, environment=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(
        [*COMMAND, *arguments], env=os.environ | (environment or {}), check=False, **options
    )


def test_help_loads_nothing_heavy():
    result = run("--help", environment={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert b"inspect" in result.stdout
    assert "typer" in loaded
    assert not loaded & {"toktok", "tiktoken", "genai_prices", "textual", "yaml", "ctxdbg.analysis"}
    assert not loaded & {"rich", "ctxdbg.config", "ctxdbg.model", "ctxdbg.cli.options"}


def test_version_and_completion():
    assert run("--version").stdout.decode() == f"ctxdbg {ctxdbg.__version__}\n"
    asked = {"_CTXDBG_COMPLETE": "complete_bash", "COMP_WORDS": "ctxdbg insp", "COMP_CWORD": "1"}
    assert run(environment=asked).stdout.split() == [b"inspect"]


def test_standard_input_on_an_ascii_terminal_with_no_place_for_state(samples):
    Path("home").write_text("a file, so nothing can be made below it")
    plain = {"PYTHONIOENCODING": "ascii", "XDG_STATE_HOME": "home/state"}
    piped = run("inspect", "-", environment=plain, input=(samples / "shopping-zh.jsonl").read_bytes())
    named = run("diff", samples / "shopping-zh.jsonl", "12", "13", environment=plain)
    assert (piped.returncode, piped.stderr, named.returncode, named.stderr) == (0, b"", 0, b"")
    assert "compacted" in piped.stdout.decode("ascii")
    assert named.stdout.startswith(b"turn 12 > 13")


@posix_only
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly(samples, flags):
    reading, writing = os.pipe()
    os.close(reading)
    result = run("inspect", samples / "shopping-en.jsonl", *flags, stdout=writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_line(samples):
    with Path("/dev/full").open("wb") as full:
        result = run("inspect", samples / "shopping-en.jsonl", stdout=full)
    assert (result.returncode, result.stderr) == (
        2,
        b"ctxdbg: cannot write the output: No space left on device\n",
    )


@posix_only
def test_ctrl_c_ends_quietly():
    os.mkfifo("pipe")
    process = subprocess.Popen(
        [*COMMAND, "inspect", "pipe"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with Path("pipe").open("wb"):  # returns once ctxdbg is reading
        process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.strip()) == (130, b"")
