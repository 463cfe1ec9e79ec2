import json
import os
import re
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from tests.advice_builders import Chat, advice, asking, save
from tests.builders import write

REQUESTS = ("commit and update the changelog", "update the changelog please", "you forgot the changelog")
RULE = "# Rules\n\n- Keep CHANGELOG.md current.\n"


def printed_examples(lines):
    """Return each example's text, with the arguments of the command below it."""
    return [
        (line.partition("example: ")[2].strip("“…”"), shlex.split(below.partition("$ ctxdbg")[2]))
        for line, below in pairwise(lines)
        if "example: " in line
    ]


def test_it_fits_one_screen_and_its_commands_open_the_examples(cli):
    chats = asking(*REQUESTS)
    for chat in chats:
        for program in ("alpha", "bravo", "carol", "delta", "echos", "fox", "golf", "hotel"):
            chat.fail(f"{program} run", f"bash: {program}: command not found")
    lines = cli("advise", save(chats)).out.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert "last seen 2023-11-16" in lines[2]
    examples = printed_examples(lines)
    assert len(examples) >= 4
    for text, command in examples:
        assert text in cli(*command).out
    assert cli("advise", "logs", "--all").out.count("$ ctxdbg") == 2 * 9


def test_a_rule_that_is_there_and_still_missed_needs_a_hook(cli):
    Path("CLAUDE.md").write_text(RULE)
    os.utime("CLAUDE.md", (0, 0))
    (item,) = advice(cli, asking(*REQUESTS))
    assert item["note"] == "It is already in CLAUDE.md:3, and claude-opus-4-6 still missed it."
    assert "hook" in item["fix"]
    assert Path("CLAUDE.md").read_text() == RULE


def test_a_rule_that_was_just_pasted_is_not_said_to_have_failed(cli):
    Path("CLAUDE.md").write_text(RULE)
    (item,) = advice(cli, asking(*REQUESTS))
    assert "unless that line is newer" in item["note"]


def test_a_rule_in_the_other_agents_file(cli):
    Path("AGENTS.md").write_text(RULE)
    (item,) = advice(cli, asking(*REQUESTS))
    assert item["note"] == "It is only in AGENTS.md:3, which Claude Code does not read."
    assert item["paste_into"] == "CLAUDE.md"
    Path("CLAUDE.md").write_text("@AGENTS.md\n@CLAUDE.md\n")
    (item,) = advice(cli, asking(*REQUESTS))
    assert "already in AGENTS.md:3" in item["note"]


@pytest.mark.parametrize(("clean", "solved"), [(2, False), (8, True)])
def test_what_has_stopped_recurring_is_solved(cli, clean, solved):
    (item,) = advice(cli, [*asking(*REQUESTS), *(Chat(3 + day).work(1) for day in range(clean))])
    assert item["solved"] is solved
    assert ("solved" in cli("advise", "logs").out) is solved


@pytest.mark.parametrize(("edited", "solved"), [("shop/views.py", True), ("shop/other.py", False)])
def test_a_large_file_is_solved_only_if_work_on_it_went_on(cli, edited, solved):
    reading = [Chat(day).use("Read", {"file_path": "/srv/shop/shop/views.py"}, 12_000) for day in range(3)]
    (item,) = advice(cli, [*reading, *(Chat(3 + day).edit(edited) for day in range(8))])
    assert item["solved"] is solved


def test_a_line_that_prescribes_the_failing_form_is_not_the_rule(cli):
    Path("CLAUDE.md").write_text("Always run `wrap npm test`.\n")
    chats = [
        Chat(day).run("wrap ls").fail("wrap npm test", "error: unknown command 'npm'").run("npm test")
        for day in range(3)
    ]
    (item,) = advice(cli, chats)
    assert (item["fix"], item["note"]) == ("Run `npm` without `wrap` in front, as in `npm test`.", None)


@pytest.mark.parametrize("earlier", ["advise", "stats", "check"])
def test_it_reads_no_log_that_was_scanned_before(cli, monkeypatch, earlier):
    cli(earlier, save(asking(*REQUESTS)))
    monkeypatch.setattr("ctxdbg.pipeline.loading.read_with_companions", None)
    assert cli("advise", "logs", "--json").json["advice"][0]["sessions"] == 3


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """A repository, its worktree, a folder inside it, and a neighbour with a like name."""
    shop, tree = tmp_path / "shop", tmp_path / "feature"
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-C", shop]
    shop.mkdir()
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "start"], ["worktree", "add", tree]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.chdir(shop)
    return [shop, tree, shop / "api", tmp_path / "shop-old"]


def test_claude_takes_this_folder_and_its_worktrees(cli, folders, tmp_path):
    assert cli("advise", "--claude").status == 3
    for day, folder in enumerate(folders):
        project = tmp_path / "claude/projects" / re.sub("[^a-zA-Z0-9]", "-", str(folder))
        Chat(day, str(folder)).run("ls").types(REQUESTS[day % 3]).save(project, f"{day:08}-session")
    result = cli("advise", "--claude", "--json").json
    assert result["sessions"] == 3
    for example in result["advice"][0]["examples"]:
        assert example["text"] in cli(*shlex.split(example["command"])[1:]).out
    examples = printed_examples(cli("advise", "--claude").out.splitlines())
    assert len(examples) == 2
    for text, command in examples:
        assert "--claude" in command
        assert text in cli(*command).out


def test_codex_takes_this_folder_and_its_worktrees(cli, folders, tmp_path):
    for day, folder in enumerate(folders):
        call = {"type": "function_call", "name": "exec_command", "call_id": "c1"}
        output = "Process exited with code 127\nOutput:\nzsh: command not found: yarn"
        items = [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": f"task {day}"}]},
            call | {"arguments": json.dumps({"cmd": "yarn build"})},
            {"type": "function_call_output", "call_id": "c1", "output": output},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "No."}]},
        ]
        header = {"type": "session_meta", "payload": {"id": f"s{day}", "cwd": str(folder)}}
        records = [header, *({"type": "response_item", "payload": item} for item in items)]
        stamped = [{"timestamp": f"2026-01-0{day + 1}T10:00:00Z"} | record for record in records]
        write(stamped, tmp_path / f"codex/sessions/rollout-2026-s{day}.jsonl")
    (item,) = cli("advise", "--codex", "--json").json["advice"]
    assert [(o["session"], o["line"]) for o in item["occurrences"]] == [("s0", 4), ("s1", 4), ("s2", 4)]
    assert "ctxdbg diff turn2 --full --codex --session s2" in cli("advise", "--codex").out
    assert "command not found" in cli("diff", "turn2", "--full", "--codex", "--session", "s2").out


def test_stats_points_to_it_and_the_fleets_page_shows_it(cli):
    assert "ctxdbg advise" in cli("stats", save(asking(*REQUESTS))).out
    line = "Before you finish a task, update the changelog."
    cli("report", "logs", "-o", "page.html")
    assert line in Path("page.html").read_text()
    cli("report", "logs", "-o", "page.html", "--no-excerpts")
    assert "changelog" not in Path("page.html").read_text()


def test_colour_does_not_change_how_many_items_fit(cli, monkeypatch):
    chats = asking(*REQUESTS)
    for chat in chats:
        for program in ("alpha", "bravo", "carol", "delta"):
            chat.fail(f"{program} run", f"bash: {program}: command not found")
    plain = cli("advise", save(chats)).out
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert cli("advise", "logs").out.count("last seen") == plain.count("last seen") > 2
