import json
from types import SimpleNamespace

import pytest

from ctxdbg.analysis.tools.error_lines import ErrorCause, error_line
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.model import Block, Kind, Role


def line_in(command, output, *, failed=False):
    call = Block(Kind.TOOL_CALL, Role.ASSISTANT, json.dumps({"command": command}), "Bash")
    result = SimpleNamespace(text=output)
    return error_line(
        SimpleNamespace(tool="Bash", call=call, result=result, error=output if failed else None)
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bash: line 1: pyest: command not found", ErrorCause.MISSING_COMMAND),
        ("zsh:1: no matches found: docs/*.rst", ErrorCause.GLOB),
        ('npm error Missing script: "verify"', ErrorCause.USAGE),
        ("make: *** No rule to make target 'check'. Stop.", ErrorCause.USAGE),
        ("Would reformat: shop/cart.py", ErrorCause.FORMATTING),
        ("ModuleNotFoundError: No module named 'shop'", ErrorCause.MISSING_MODULE),
        ("FAILED tests/test_cart.py::test_total - assert 1 == 2", ErrorCause.CODE),
        ("bash: pnpm: 未找到命令", ErrorCause.MISSING_COMMAND),
        ("Error: listen EADDRINUSE: address already in use :::3000", ErrorCause.ENVIRONMENT),
    ],
)
def test_the_line_is_found_among_other_output(line, cause):
    output = (
        f"Exit code 1\nstarting\n  12 | raise Error('unknown option: x')\n\x1b[31m{line}\x1b[0m\ndone in 2s"
    )
    assert line_in("run", output, failed=True) == (line, cause)


def test_a_test_that_lacks_a_setting_is_not_red_code():
    output = "web:test: FAIL src/db.test.ts\nweb:test: Error: DATABASE_URL is not set\nweb:test: 1 failed"
    assert line_in("turbo test", output, failed=True) == (
        "Error: DATABASE_URL is not set",
        ErrorCause.ENVIRONMENT,
    )


def test_a_pipe_hides_a_failure_behind_status_0():
    output = "error: no such command: `nextest`"
    assert line_in("cargo nextest run 2>&1 | tail -5", output) == (output, ErrorCause.USAGE)
    assert line_in("cargo nextest run", output) is None


def test_an_error_that_is_only_printed_is_no_failure():
    assert line_in("cat server.log | tail", "error: unknown flag: --port") is None
    assert line_in("npm test | tail", "running\nerror: the queue is full\n40 passed") is None


def test_a_guard_is_not_judged_by_the_input_that_it_quotes():
    output = "<tool_use_error>String to replace not found.\nString: command not found</tool_use_error>"
    assert line_in("", output, failed=True) == ("String to replace not found.", ErrorCause.CLIENT)


@pytest.mark.parametrize(
    ("kind", "tools"),
    [
        (ToolKind.SHELL, "Bash exec_command run_shell_command execute_bash run_terminal_cmd write_stdin"),
        (ToolKind.EDIT, "Edit MultiEdit Write apply_patch str_replace_editor write_to_file"),
        (ToolKind.READ, "Read view read_file"),
        (ToolKind.SEARCH, "Grep Glob search_file_content list_directory"),
        (ToolKind.AGENT, "Task Agent TaskOutput wait_agent"),
        (ToolKind.PLAN, "TaskCreate TodoWrite Skill update_plan"),
        (ToolKind.OTHER, "create_order search_flights credit_card WebSearch get_thread"),
    ],
)
def test_the_kinds_of_tools(kind, tools):
    assert {tool: kind_of(tool) for tool in tools.split()} == dict.fromkeys(tools.split(), kind)
