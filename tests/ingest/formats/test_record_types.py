"""Every reader of typed records reports a type that it does not know, if that contains text or usage."""

import json

import pytest

from tests.ingest.formats.event_logs import read, read_lines, say, write_database
from tests.ingest.formats.readers import test_claude_code as claude
from tests.ingest.formats.readers import test_codex as codex
from tests.ingest.formats.readers import test_copilot_cli as copilot
from tests.ingest.formats.readers import test_kimi_code as kimi
from tests.ingest.formats.readers import test_opencode as opencode
from tests.ingest.formats.readers import test_pi as pi
from tests.ingest.formats.readers import test_qwen_code as qwen

_SDK_EVENT = {"kind": "MessageEvent", "source": "agent", "llm_message": say("assistant", "ok")}
_ACTION = {"id": 1, "source": "agent", "action": "message", "args": {"content": "ok"}}
LOGS = {
    "claude-code": ([claude.user("a", None, "Go"), claude.answer("b", "a", "ok")], {"type": "novel"}),
    "claude-code tree": ([claude.answer("b", None, "ok")], claude.record("novel", "c", "b")),
    "codex": ([codex.meta(), *codex.FIRST_TURN], codex.wrap("novel", {})),
    "copilot-cli": ([*copilot.OPENING, copilot.DONE], copilot.event("novel")),
    "kimi-code": ([kimi.prompt("Go"), *kimi.answer("ok")], {"type": "novel"}),
    "kimi-cli": ([say("_system_prompt", "Be brief."), say("assistant", "ok")], {"role": "novel"}),
    "pi": (pi.OPENING, {"type": "novel", "id": "c", "parentId": "b"}),
    "qwen-code": (qwen.exchange("a", None, "Go"), qwen.record("b", "a", "novel")),
    "openhands": ([_ACTION], {"id": 2, "source": "user", "action": "novel"}),
    "openhands-sdk": ([_SDK_EVENT], {"kind": "novel"}),
}
HARMLESS = {"cwd": "/home/me/my old project/src", "at": "2026-01-05 10:00:00 UTC", "count": 3, "text": ""}


def reasons(reading):
    return [(skipped.line, skipped.reason) for skipped in reading.skipped]


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize(
    ("fields", "holds"),
    [
        ({"content": "A-4471"}, "text"),
        ({"notes": [{"body": "Keep the tests green"}]}, "text"),
        ({"body": "预算不超过五千"}, "text"),
        ({"usage": {"input": 900}}, "token usage"),
        (HARMLESS, ""),
    ],
)
def test_an_unknown_type(name, fields, holds):
    records, novel = LOGS[name]
    reading = read_lines(*records, novel | fields)
    report = (len(records) + 1, f"a record of the unknown type “novel” contains {holds}")
    assert (len(reading.calls), reasons(reading)) == (1, [report] if holds else [])


def test_an_ignored_type_may_contain_text():
    title = {"type": "session_info", "name": "Fix the date parser"}
    assert read_lines(*pi.OPENING, title).skipped == []


def test_an_unknown_table():
    write_database(
        "opencode.db",
        session_v2=opencode.listed("s"),
        session_message=opencode.new_rows("s", opencode.ASKED, opencode.ANSWERED),
        message_v3=[{"data": json.dumps({"text": "Hello"})}],
        settings=[{"name": "theme", "value": b"\xff"}],
        todo=[{"content": "Write the tests"}],
    )
    assert reasons(read("opencode.db")) == [(1, "the unknown table “message_v3” contains text")]
