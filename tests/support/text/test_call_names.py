import json

import pytest

from ctxdbg.model import Block, Kind, Role
from ctxdbg.support.text.call_names import call_name, file_of


def call(name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Block(Kind.TOOL_CALL, Role.ASSISTANT, text, name)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("Read", {"file_path": "/src/cli/explain.go", "limit": 200}, "Read explain.go"),
        ("Read", {"file_path": "C:\\src\\main.rs"}, "Read main.rs"),
        ("Bash", {"description": "Run tests", "command": "cd /src && go test ./..."}, "Bash go test ./..."),
        ("shell", {"command": ["/bin/bash", "-lc", "ls -la"]}, "shell ls -la"),
        ("Grep", {"path": "/src", "pattern": "TODO"}, "Grep TODO"),
        ("editor", {"command": "view", "path": "/src/a.py"}, "editor a.py"),
        ("apply_patch", "*** Begin Patch\n*** Update File: src/a.py\n@@", "apply_patch a.py"),
        ("get_weather", {"city": "杭州", "days": 3, "hourly": True}, "get_weather 杭州 days=3"),
        ("list_orders", {}, "list_orders"),
    ],
)
def test_a_call_is_named_by_what_it_is_about(name, arguments, expected):
    assert call_name(call(name, arguments)) == expected


def test_a_long_command_takes_one_short_line():
    name = call_name(call("Bash", {"command": "echo one\necho two " + "x" * 500}))
    assert name.startswith("Bash echo one echo two")
    assert len(name) < 60


def test_a_folder_that_is_searched_is_no_file():
    assert file_of(call("Grep", {"path": "/src", "pattern": "TODO"})) == ""
    assert file_of(call("Edit", {"file_path": "/src/a.py"})) == "/src/a.py"
