import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builders import write
from tests.output.tui.driving import shopping


def in_terminal(arguments, dialogue=(), piped=None):
    """Run on a pseudo-terminal. Each time the expected words have been shown, type the answer."""
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "ctxdbg", *arguments]
    environment = os.environ | {"TERM": "xterm-256color", "LINES": "30", "COLUMNS": "140"}
    with subprocess.Popen(
        command, stdin=piped or theirs, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        try:
            shown = b""
            for words, answer in dialogue:
                while words.encode() not in shown:
                    assert select.select([ours], [], [], 60)[0], f"{words} was not shown"
                    shown += os.read(ours, 1 << 16)
                os.write(ours, answer.encode())
            while process.poll() is None:
                if select.select([ours], [], [], 0.05)[0]:
                    os.read(ours, 1 << 16)
            return process.returncode
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("name", ["replay", "tui"])
def test_without_a_terminal_it_points_to_inspect(cli, name):
    result = cli(name, write(shopping()))
    assert (result.status, result.out) == (2, "")
    assert "needs a terminal" in result.err
    assert "ctxdbg inspect" in result.err


def test_a_missing_trace_is_unreadable_input(cli):
    result = cli("replay", "absent.jsonl")
    assert (result.status, "absent.jsonl: no such file" in result.err) == (3, True)


def test_a_pipe_cannot_be_followed(cli):
    result = cli("replay", "-", "--follow")
    assert (result.status, "not a pipe" in result.err) == (2, True)


def test_a_piped_trace_leaves_the_keyboard_working():
    with Path(write(shopping())).open("rb") as trace:
        dialogue = [("Context", "4"), ("came from standard input", "q")]
        assert in_terminal(["replay", "-"], dialogue, piped=trace) == 0


def test_it_can_be_quit_while_a_pipe_is_silent():
    assert in_terminal(["replay", "-"], [("Reading", "q")], piped=subprocess.PIPE) == 0


def test_an_unreadable_trace_ends_with_the_usual_message_and_status():
    Path("notes.txt").write_text("hello\n")
    assert in_terminal(["replay", "notes.txt"], [("ctxdbg: no model calls in notes.txt", "")]) == 3
