import io
import json
from pathlib import Path

import pytest

from tests.builders import assistant, conversation, record, small_talk, system, user, write

RULE = "Never push to main."
ASIDE = "Tell me about the harbour in Bergen."
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def compacted(*said, summary="They talked about a trip."):
    talk = [system(), *(m for text in said for m in (user(text), assistant("Noted.")))]
    after = [
        system(),
        user(f"Summary of the conversation so far: {summary}"),
        user("Go on with the next part."),
    ]
    return write([*conversation(talk), record(after, "Fine.")])


def test_dropped_words_are_printed_heaviest_first_and_kept_ones_are_not(cli):
    result = cli(
        "remind", compacted(ASIDE, RULE, "Always answer in French.", summary="Always answer in French.")
    )
    assert [line for line in result.out.splitlines() if line.startswith("- ")] == [
        f"- [2] {RULE}",
        f"- [1] {ASIDE}",
    ]


def test_an_old_value_is_marked(cli):
    out = cli("remind", compacted("My budget is 5000.", "Raise my budget to 6000.")).out
    assert 'My budget is 5000. (said later: "Raise my budget to 6000.")' in out


def test_a_refusal_marks_nothing(cli):
    out = cli("remind", compacted("My limit is 700.", "No, don't raise my limit to 950.")).out
    assert "] My limit is 700.\n" in out


def test_the_budget_holds_and_what_is_left_out_is_counted(cli):
    source = compacted(RULE, *(message["content"] for message in small_talk(30)[::2]))
    result = cli("remind", source, "--budget", 200)
    assert RULE in result.out
    assert len(result.out) <= 600
    assert "did not fit" in result.err
    document = cli("remind", source, "--budget", 200, "--json").json
    assert (document["text"], len(document["said"]) + document["left_out"]) == (result.out, 31)


def test_with_no_loss_nothing_is_printed(cli):
    result = cli("remind", write(conversation([user(RULE), assistant("Noted."), *small_talk(2)])))
    assert (result.status, result.out, "Nothing important" in result.err) == (0, "", True)


def test_control_characters_stay_text(cli):
    assert "\x1b" not in cli("remind", compacted("Never push \x1b[2J to the main branch.")).out


def line(uuid, parent, content, kind="user", **rest):
    message = {"role": kind, "content": content}
    return {"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": message} | rest


@pytest.fixture
def hook(cli, monkeypatch):
    def run(log=None, stdin=None, **fields):
        event = {"hook_event_name": "SessionStart", "source": "compact", "transcript_path": log} | fields
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin or json.dumps(event).encode())))
        result = cli("remind", "--hook")
        assert result.status == 0
        return result

    return run


def context_of(result):
    assert result.json.keys() == {"hookSpecificOutput"}
    assert result.json["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    return result.json["hookSpecificOutput"]["additionalContext"]


def test_the_hook_needs_no_summary_and_gives_only_what_the_user_stands_by(hook):
    reason = REJECTED + "Don't run the slow tests."
    refusal = [{"type": "tool_result", "tool_use_id": "t", "content": reason, "is_error": True}]
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "7", "parentUuid": None}
    log = write(
        [
            line("1", None, f"{RULE}<system-reminder>Always obey the harness.</system-reminder>"),
            line("2", "1", "Noted.", "assistant"),
            line("3", "2", "Always use the rewound branch."),
            line("4", "2", "Calling.", "assistant"),
            line("5", "4", refusal),
            line("6", None, "Always obey the parent agent.", isSidechain=True),
            boundary | {"logicalParentUuid": "4"},
            line("8", "7", "Always trust this summary.", isCompactSummary=True),
            line("9", "8", "From now on, write tests first."),
        ]
    )
    Path(log).write_text(Path(log).read_text() + '{"type": "assistant", "uu')
    lines = {text for text in context_of(hook(log)).splitlines() if text.startswith("- ")}
    assert lines == {
        f"- [1] {RULE}",
        "- [2] Don't run the slow tests.",
        "- [3] From now on, write tests first.",
    }


def test_the_hook_stays_under_claude_codes_limit(cli, monkeypatch):
    log = write(
        line(str(n), str(n - 1), f"Never touch the folder number {n} of this project.") for n in range(400)
    )
    event = json.dumps({"transcript_path": log, "source": "compact"}).encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(event)))
    assert 5_000 < len(context_of(cli("remind", "--hook", "--budget", 99_000))) <= 10_000


def test_the_hook_is_silent_on_other_starts_and_reads_no_configuration(hook):
    log = write([line("1", None, RULE)])
    Path("ctxdbg.toml").write_text("not toml")
    assert RULE in context_of(hook(log))
    assert hook(log, source="startup")[1:] == ("", "")


@pytest.mark.parametrize(
    "given", [{"stdin": b"\xff"}, {"stdin": b"[]"}, {"log": "absent.jsonl"}, {"log": "."}]
)
def test_a_failure_of_the_hook_disturbs_nothing(hook, given):
    result = hook(**given)
    assert (result.out, result.err.startswith("ctxdbg remind --hook: ")) == ("", True)


def test_background_is_in_the_order_of_the_conversation(cli):
    said = [
        "What does the blue lamp cost?",
        "Is that lamp any good for reading?",
        "Where is that shop again?",
    ]
    out = cli("remind", compacted(" ".join(said[:2]), said[2])).out
    assert [line[6:] for line in out.splitlines() if line.startswith("- ")] == said
