import pytest

from tests.advice_builders import Chat, advice
from tests.builders import assistant, conversation, system, tool_use, user, write


def failing(command, error, *then, sessions=3):
    chats = [Chat(day).fail(command.format(day), error.format(day)) for day in range(sessions)]
    for chat in chats:
        for later in then:
            chat.run(later.format(chat.day))
    return chats


@pytest.mark.parametrize(
    ("command", "error", "then", "fix"),
    [
        (
            "python -m pytest t{}.py",
            "zsh: command not found: python",
            ["python3 -m pytest t{}.py"],
            "Use `python3 -m pytest …`",
        ),
        (
            "npm run verify",
            'npm error Missing script: "verify"',
            ["cat package.json", "npm run check"],
            "Use `npm run check`",
        ),
        (
            "python app{}.py",
            "ModuleNotFoundError: No module named 'flask'",
            ["uv run python app{}.py"],
            "Always run `python` as `uv run python …`",
        ),
        (
            "make lint",
            "Would reformat: shop/m{}.py",
            ["ruff format .", "make lint"],
            "Run `ruff format .` after you edit",
        ),
        (
            "pytest -q",
            "E  OSError: connection refused on port 5432",
            ["docker compose up -d", "pytest -q"],
            "Run `docker compose up -d` before you run `pytest`",
        ),
        (
            "./seed.sh {}",
            "bash: ./seed.sh: No such file or directory",
            ["tools/seed.sh {}"],
            "`tools/seed.sh`",
        ),
        (
            "go test ./p{}/...",
            "go: cannot find main module",
            ["cd api && go test ./p{}/..."],
            "after `cd api`",
        ),
        ("pip install lib{}", "error: externally-managed-environment", ["uv add lib{}"], "Use `uv add …`"),
        ("npm test", "Error: API_URL is not set", ["npm test"], "run only the tests of what you changed"),
        ("yarn build", "bash: yarn: 未找到命令", ["pnpm build"], "Use `pnpm build`"),
    ],
)
def test_the_fix_is_what_worked_afterwards(cli, command, error, then, fix):
    (item,) = advice(cli, failing(command, error, *then))
    assert (item["kind"], item["sessions"]) == ("failure", 3)
    assert fix in item["fix"]
    assert [occurrence["line"] for occurrence in item["occurrences"]] == [3, 3, 3]


def test_one_cause_behind_different_folders(cli):
    (item,) = advice(cli, failing("cd apps/a{} && make", "(eval):cd:1: no such file or directory: apps/a{}"))
    assert "absolute path" in item["fix"]


def test_a_pipe_does_not_hide_it(cli):
    chats = [Chat(day).run("just test 2>&1 | tail", "bash: just: command not found") for day in range(3)]
    assert [item["sessions"] for item in advice(cli, chats)] == [3]


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("pytest", "FAILED tests/test_{}.py::test_total - AssertionError\n1 failed"),
        ("tsc", "src/a{}.ts(3,1): error TS2322: Type 'string' is not assignable"),
        ("cat src/m{}.py", "cat: src/m{}.py: No such file or directory"),
        ("node a{}.js", "TypeError: Cannot read properties of undefined (reading 'k{}')"),
        ("cargo build", "error: could not compile `shop` due to {} previous errors"),
        ("grep needle src", ""),
        ("git push", " ! [rejected] main -> main (fetch first)"),
        ("make deploy", "The user doesn't want to proceed with this tool use."),
    ],
)
def test_ordinary_failures_are_left_out(cli, command, error):
    assert advice(cli, failing(command, error, sessions=4)) == []


def test_different_missing_commands_are_different_causes(cli):
    assert advice(cli, failing("tool{}x run", "bash: tool{}x: command not found", sessions=4)) == []


def test_a_command_that_worked_once_is_not_offered(cli):
    chats = failing("yarn build", "bash: yarn: command not found")
    chats[0].run("pnpm build")
    (item,) = advice(cli, chats)
    assert "pnpm" not in item["fix"]
    assert item["paste_into"] is None


def test_what_an_error_recommends_is_not_offered(cli):
    (item,) = advice(
        cli, failing("make docs", "error: unknown command 'docs', run `sh install-helper.sh` first")
    )
    assert "install-helper" not in item["fix"]


def test_a_destructive_way_out_is_named_but_not_for_pasting(cli):
    (item,) = advice(cli, failing("make app", "error: the lock is held", "rm -rf build", "make app"))
    assert "rm -rf build" in item["fix"]
    assert item["paste_into"] is None


def test_an_applications_tool(cli):
    def session(city):
        use = tool_use("get_weather", {"city": city}, f"Error: no station for {city} (request 8f{len(city)})")
        return conversation([system(), user(f"Weather in {city}?"), *use, assistant("Sorry.")], session=city)

    records = [line for city in ("Oslo", "Lima", "Nairobi") for line in session(city)]
    (item,) = cli("advise", write(records), "--json").json["advice"]
    assert (item["kind"], item["sessions"]) == ("failure", 3)
    assert "get_weather" in item["text"]
