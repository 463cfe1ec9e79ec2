"""The examples in docs/recording.md."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

from ctxdbg.capture.recorder import record
from tests.capture.recorder.provider import CTXDBG, recorded

DOCS = Path(__file__).parents[3] / "docs"
USERS = DOCS / "examples" / "chat_users.py"


def findings_by_rule(status=1):
    result = subprocess.run([*CTXDBG, "check", "trace.jsonl", "--json"], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    found = {}
    for finding in json.loads(result.stdout)["findings"]:
        found.setdefault(finding["rule"], []).append(finding)
    return found


def test_trimming_loses_the_budget_and_nothing_leaks():
    subprocess.run([*CTXDBG, "record", "--", sys.executable, USERS], check=True, capture_output=True)
    found = findings_by_rule()
    assert sorted((call["session_id"], call["user_id"], call["step"]) for call in recorded()) == [
        *[("chat-u1", "u1", "answer")] * 5,
        *[("chat-u2", "u2", "answer")] * 5,
    ]
    # Five messages hold three questions, so the first one is gone from the fourth call.
    [budget] = [finding for finding in found["lost-fact"] if "3,200" in finding["message"]]
    assert (budget["session"], budget["turn"], budget["severity"]) == ("chat-u1", 4, "error")
    assert "session-leak" not in found


def record_with(switch, monkeypatch):
    monkeypatch.setenv(switch, "1")
    monkeypatch.syspath_prepend(USERS.parent)
    with record("trace.jsonl"):  # in this process, which spares importing LangChain once more
        runpy.run_path(str(USERS), run_name="__main__")
    del sys.modules["chat_app"]


def test_a_policy_keeps_the_budget(monkeypatch):
    record_with("USE_POLICY", monkeypatch)
    assert "lost-fact" not in findings_by_rule(status=0)
    last = [call["request"]["messages"] for call in recorded() if call["user_id"] == "u1"][-1]
    (carrier,) = (message["content"] for message in last if "3,200" in message["content"])
    assert carrier.startswith("<conversation_summary>")
