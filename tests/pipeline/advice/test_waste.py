import pytest

from tests.advice_builders import Chat, advice
from tests.budget_builders import prose
from tests.builders import assistant, conversation, system, tool_definition, tool_use, user, write


def test_one_large_file_in_several_worktrees(cli):
    chats = [Chat(day, cwd=f"/srv/tree{day}") for day in range(3)]
    for chat in chats:
        chat.use("Read", {"file_path": f"{chat.labels['cwd']}/shop/views.py"}, 12_000).work(9)
    (item,) = advice(cli, chats)
    assert item["fix"].startswith("Don't read large files such as `shop/views.py` whole")
    # Each session writes it to the cache once at $6.25 a million, and reads it nine times at $0.50.
    assert item["cost"] == pytest.approx(3 * 12_000 * (6.25 + 9 * 0.5) / 1e6, rel=0.25)


def test_a_loud_command_gets_the_quiet_flag_that_has_worked(cli):
    loud = [Chat(day).use("Bash", {"command": f"pytest tests/t{day}.py"}, 6_000).work(2) for day in range(3)]
    (item,) = advice(cli, [*loud, *(Chat(day).run("pytest -q") for day in (3, 4))])
    assert item["fix"] == "`pytest` prints a lot: end the command with `-q`."


def test_terminal_codes(cli):
    coloured = "\x1b[32m\x1b[1mok\x1b[0m\n" * 60
    (item,) = advice(cli, [Chat(day).run("make", coloured) for day in range(3)])
    assert (item["fix"], item["paste_into"]) == ('"env": {"NO_COLOR": "1"}', ".claude/settings.json")
    assert item["cost"] > 0


def test_a_slash_command_that_switches_the_model(cli):
    chats = [Chat(day).work(3).types("<command-name>/ship</command-name>") for day in range(3)]
    for chat in chats:
        chat.model = "claude-haiku-4-5"
        chat.lose_cache().work(1)
    (item,) = advice(cli, chats)
    assert "`/ship`" in item["fix"]
    # About 30,000 tokens are written at $1.25 a million, where reading them costs $0.10.
    assert item["cost"] == pytest.approx(3 * 30_000 * 1.15 / 1e6, rel=0.25)


def test_only_the_mcp_server_that_no_session_calls(cli):
    tools = [tool_definition(f"mcp__{server}__find", prose(500, 1)) for server in ("wiki", "crm")]
    uses = [tool_use("mcp__wiki__find", {}, "nothing"), [], []]
    records = [
        line
        for number, use in enumerate(uses)
        for line in conversation(
            [system(), user(f"q{number}"), *use, assistant("a")], session=f"s{number}", tools=tools
        )
    ]
    (item,) = cli("advise", write(records), "--json").json["advice"]
    assert "“crm”" in item["text"]
    assert item["sessions"] == 3
