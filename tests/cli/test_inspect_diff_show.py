import json
import re
import shlex
from pathlib import Path

import pytest
from rich.cells import cell_len

from tests.builders import assistant, conversation, record, small_talk, system, tool_use, user, write


@pytest.mark.parametrize("language", ["en", "zh"])
def test_two_commands_tell_why_the_budget_was_forgotten(cli, samples, language):
    overview = cli("inspect", samples / f"shopping-{language}.jsonl")
    assert re.search(r"13 .* compacted", overview.out)
    assert "$ ctxdbg diff turn12 turn13" in overview.out
    diff = cli("diff", "turn12", "turn13")
    assert "last opened here" in diff.err
    assert re.search(r"system +(\d+) +→ +\1 +same", diff.out)
    assert "23 messages dropped (turns 1–12" in diff.out
    assert re.search(r"lost-fact .*6000.*said at turn 6", diff.out)
    assert "first change is at messages[1]" in diff.out
    assert max(map(cell_len, (overview.out + diff.out).splitlines())) <= 80


def test_every_suggested_command_works(cli, samples):
    suggested = set(re.findall(r"\$ ctxdbg (.*)", cli("inspect", samples, "--all").out))
    assert len(suggested) > 10
    assert {command: cli(*shlex.split(command)).status for command in suggested} == dict.fromkeys(
        suggested, 0
    )


def test_the_json_contract(cli):
    document = cli("inspect", write([record([user("Hello")], "Hi", usage=9)]), "--json").json
    expected = {
        "session": "s1",
        "thread": "main",
        "turn": 1,
        "model": "gpt-4o",
        "path": "trace.jsonl",
        "line": 1,
    }
    expected |= {"counted": 8, "reported": 9, "total": 9, "partitions": {"current_input": 9}}
    assert expected.items() <= document["turns"][0].items()
    assert re.fullmatch("[0-9a-f]{16}", document["turns"][0]["fingerprint"])
    assert (document["schema"], document["findings"], document["skipped"]) == (1, [], [])


@pytest.mark.parametrize(("sessions", "turns"), [(1, 300), (300, 1)])
def test_a_large_trace_fits_two_screens_until_it_is_unfolded(cli, sessions, turns):
    talk = small_talk(turns)
    trace = write([line for n in range(sessions) for line in conversation(talk, session=f"s{n}")])
    assert len(cli("inspect", trace).out.splitlines()) <= 48
    assert len(cli("inspect", trace, "--all").out.splitlines()) > 300


def test_an_estimate_and_an_unknown_window_are_shown_as_such(cli):
    trace = write([record([user("Hello")], model="home-made")])
    assert re.search(r"(?s)window size unknown.*\n +1 >+ +~8 ", cli("inspect", trace).out)
    assert "~8%" in cli("inspect", trace, "--window", "100").out


@pytest.mark.parametrize(
    "words",
    [["t.jsonl", "2", "3"], ["t.jsonl@2", "last"], ["t.jsonl@3"], ["--trace", "t.jsonl", "turn2", "3"]],
)
def test_the_ways_to_name_two_turns(cli, words):
    write(conversation(small_talk(3)), "t.jsonl")
    write(conversation(small_talk(1)), "other.jsonl")
    assert cli("diff", *words).out.startswith("turn 2 → 3")


def test_where_the_trace_comes_from_when_none_is_named(cli, monkeypatch):
    assert cli("show", "1").status == 2
    write([record([user("one")])], "a.jsonl")
    Path("package.json").write_text('{"name": "x"}')
    assert "a.jsonl (the only trace in this folder)" in cli("show", "1").err
    cli("inspect", write([record([user("two")])], "b.jsonl"))
    assert "two" in cli("show", "1").out
    monkeypatch.setenv("CTXDBG_TRACE", "a.jsonl")
    assert "one" in cli("show", "1").out


def test_a_turn_that_is_absent_or_ambiguous(cli):
    trace = write(
        [*conversation(small_talk(3), session="alpha"), *conversation(small_talk(2), session="beta")]
    )
    assert "there is no turn 9: the longest session has turns 1–3" in cli("show", trace, "9").err
    assert "2 sessions have that turn: alpha, beta" in cli("show", trace, "2").err
    assert cli("show", trace, "3").status == cli("show", trace, "2", "--session", "b").status == 0


def test_a_fault_that_sessions_share_shows_in_each_of_them(cli):
    messages = [user("Go"), *tool_use("dump", {}, "row " * 5_000)]
    trace = write([record(messages, session=name) for name in ("a", "b")])
    for flags, session in (([], "a"), (["--session", "b"], "b")):
        found = cli("inspect", trace, "--json", *flags).json["findings"]
        assert [one["session"] for one in found if one["rule"] == "bloated-output"] == [session]


def test_show_filters_and_shortens(cli):
    trace = write([record([system(), user("Go"), *tool_use("read", {}, "line\n" * 50 + "THE END")])])
    assert "THE END" not in cli("show", trace).out
    whole = cli("show", trace, "--partition", "tool_results", "--full").out
    assert ("THE END" in whole, "online shop" in whole) == (True, False)
    assert "Did you mean tool_results" in cli("show", trace, "--partition", "tool_result").err


def test_an_edit_is_shown_by_word(cli):
    trace = write([record([system(f"Today is {day} here."), user("Hi")]) for day in ("Monday", "Tuesday")])
    assert "Today is [-Monday-]{+Tuesday+} here." in cli("diff", trace, "1", "2").out


@pytest.mark.parametrize(
    ("position", "replacement", "outcome", "turn", "partitions"),
    [
        (0, system(), "same", None, []),
        (0, system("Be rude."), "context", 1, ["system"]),
        (3, user("Something else"), "context", 2, ["user"]),
        (4, assistant("Something else"), "answers", 2, []),
        (6, assistant("Something else"), "answers", 3, []),
    ],
)
def test_two_recordings(cli, position, replacement, outcome, turn, partitions):
    messages = [system(), *small_talk(3)]
    old = write(conversation(messages, session="first"), "old.jsonl")
    messages[position] = replacement
    new = write(conversation(messages, session="second"), "new.jsonl")
    (thread,) = cli("diff", old, new, "--json").json["threads"]
    assert (thread["outcome"], thread["turn"], thread["partitions"]) == (outcome, turn, partitions)
    sentence = {
        "same": "the same on every turn",
        "context": "first differ at turn",
        "answers": "only the answers differ",
    }
    assert sentence[outcome] in cli("diff", old, new).out


@pytest.mark.parametrize(
    "command",
    [["inspect"], ["inspect", "--turn", "2"], ["show", "--full"], ["diff", "1", "2"], ["facts"], ["agents"]],
)
def test_trace_text_never_acts_on_the_terminal(cli, command):
    hostile = "\x1b]0;x\x07\x9b2J\u202e[red]a[/red][/]"
    messages = [system(hostile), user(f"Never use {hostile}"), *tool_use(hostile, {}, hostile * 300)]
    result = cli(*command, write(conversation(messages, session=hostile, model=hostile, agent=hostile)))
    assert result.status == 0
    assert not re.search("[\x1b\x07\x9b\u202e]", result.out + result.err)
    assert "[red]" in result.out or "\\x1b" in result.out


def test_a_damaged_line_is_named_and_the_rest_is_read(cli):
    first, second = Path(write(conversation(small_talk(2)))).read_text().splitlines()
    Path("trace.jsonl").write_text(f"{first}\n{second[:40]}\n{second}\n")
    result = cli("inspect", "trace.jsonl")
    assert (result.status, result.err) == (0, "trace.jsonl:2: skipped: the record is cut off\n")
    assert "2 calls" in result.out


def test_diff_marks_no_fault_that_the_configuration_silences(cli, samples):
    trace = samples / "shopping-en.jsonl"
    assert "✗ lost-fact" in cli("diff", trace, 12, 13).out
    Path("ctxdbg.toml").write_text('[[silence]]\nrule = "lost-fact"\nreason = "known"\n')
    silenced = cli("diff", trace, 12, 13).out
    assert "lost-fact" not in silenced
    assert "Actually, raise my budget to 6000" in silenced


def test_one_file_does_not_set_the_window_of_another(cli):
    write([record([user("Summarise the report.")], "Done.", model="gpt-4", usage=8_100)], "logs/full.jsonl")
    write([record([user("Hello.")], "Hi.", model="gpt-4", session="s2", usage=30_000)], "logs/large.jsonl")
    for command in ("inspect", "check"):
        found = cli(command, "logs", "--json").json["findings"]
        assert [f["session"] for f in found if f["rule"] == "window-pressure"] == ["s1"]


def test_inspect_names_the_instruction_file_and_the_unused_skills(cli):
    rules = "Contents of /repo/CLAUDE.md (project instructions):\n\nRun the linter first."
    skills = "These skills are available:\n\n" + "".join(f"- chart-number-{n}: Draws it.\n" for n in range(9))
    reminders = "".join(f"<system-reminder>\n{text}\n</system-reminder>\n" for text in (rules, skills))
    prompt = system("You fix bugs.\n\n# Memory\n\nYou have a folder for notes.")
    trace = write([record([prompt, user(f"{reminders}Fix it.")], "Done.")])
    shown = cli("inspect", trace).out
    assert re.search(r"tokens +CLAUDE\.md *\n", shown)
    assert re.search(r"skill chart-number-0 +never used", shown)
    assert max(map(cell_len, shown.splitlines())) <= 80
    document = json.loads(cli("inspect", trace, "--turn", "1", "--json").out)
    assert [source["used"] for source in document["sources"]] == [None, *[False] * 9]
    assert [(block["partition"], block["origin"]) for block in document["blocks"][:2]] == [
        ("system", "program"),
        ("system", "program"),
    ]
