import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ctxdbg
from tests.capture.proxy.test_forwarding import post
from tests.capture.recorder.provider import ANSWER, CTXDBG, KEY, question, recorded

pytestmark = pytest.mark.slow

NODE = Path(__file__).parent / "node"
CALL = """
import httpx, os, sys
httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json={"messages": [], "model": "gpt-4o"})
sys.exit(7)
"""


def record(*program):
    return subprocess.run([*CTXDBG, "record", "--proxy", "--", *program], capture_output=True, text=True)


def test_a_program_is_recorded_once_and_keeps_its_status(provider):
    result = record(sys.executable, "-c", CALL)
    assert (result.returncode, "recorded 1 call" in result.stderr) == (7, True)
    assert [line["url"] for line in recorded()] == [provider.chat_url]


def test_it_says_when_nothing_came_through():
    assert "OPENAI_BASE_URL" in record(sys.executable, "-c", "").stderr


@pytest.mark.skipif(
    not (shutil.which("node") and (NODE / "node_modules").is_dir()),
    reason="needs Node.js, and npm install in tests/capture/proxy/node",
)
def test_the_openai_and_ai_packages_of_node():
    result = record("node", str(NODE / "app.js"))
    assert result.stdout.splitlines() == [ANSWER] * 4, result.stderr
    assert [turn.call.reply.blocks[0].text for turn in ctxdbg.load("trace.jsonl").turns()] == [ANSWER] * 4
    assert [line.get("session_id") for line in recorded()] == ["s1", "s1", None, None]
    assert KEY not in Path("trace.jsonl").read_text()


def test_by_itself_it_runs_until_it_is_stopped(provider, cli):
    command = [*CTXDBG, "proxy", "--upstream", provider.url, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
        port = re.search(r"127.0.0.1:(\d+)", proxy.stderr.readline())[1]
        post(int(port), question()).read()
        unfinished = post(int(port), question("slow", stream=True))
        unfinished.readline()
        second = subprocess.run([*command[:-1], port], capture_output=True, text=True)
        proxy.send_signal(signal.SIGTERM)
        assert "recorded 2 calls" in proxy.stderr.read()
    assert (proxy.returncode, second.returncode, "cannot listen" in second.stderr) == (0, 2, True)
