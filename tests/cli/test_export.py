import json
from pathlib import Path

import pytest

from tests.builders import conversation, record, small_talk, system, user, write

IMAGE = {"type": "image", "source": {"data": "iVBORw0KGgoAAAANSUhEUgAAASwAAADICAYAAAA="}}  # 300 × 200
ANTHROPIC = {
    "model": "claude-sonnet-4-5",
    "max_tokens": 900,
    "thinking": {"type": "enabled"},
    "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
    "tools": [{"name": "look", "description": "Looks.", "input_schema": {"type": "object"}}],
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "What is this?"}, IMAGE]},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Two looks.", "signature": "c2ln"},
                {"type": "redacted_thinking", "data": "b3BhcXVl"},
                {"type": "tool_use", "id": "a", "name": "look", "input": {"at": 1}},
                {"type": "text", "text": "And again."},
                {"type": "tool_use", "id": "b", "name": "look", "input": {"at": 2}},
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": "no", "is_error": True},
                {"type": "tool_result", "tool_use_id": "b", "content": [IMAGE]},
                {"type": "text", "text": "Go on."},
            ],
        },
    ],
}


def lines(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def inspected(cli, path, *flags):
    """All that `inspect` says, but where it stands."""
    document = cli("inspect", path, "--json", *flags).json
    entries = (*document["turns"], *document["findings"], *document.get("blocks", ()))
    return [{key: value for key, value in entry.items() if key not in ("path", "line")} for entry in entries]


def test_another_api_is_written_as_chat_and_reads_back_as_it_was(cli):
    usage = {"input_tokens": 700, "cache_read_input_tokens": 40, "output_tokens": 9}
    response = {"content": [{"type": "text", "text": "A cat."}], "stop_reason": "end_turn", "usage": usage}
    source = write([{"session_id": "s", "request": ANTHROPIC, "response": response}])
    assert cli("export", source, "-o", "out.jsonl").status == 0
    (line,) = lines()
    roles = [message["role"] for message in line["request"]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "tool", "user"]
    assert line["response"]["usage"]["prompt_tokens"] == 740
    assert inspected(cli, "out.jsonl", "--turn", 1) == inspected(cli, source, "--turn", 1)


@pytest.mark.parametrize("name", ["shopping-en", "shopping-zh", "shared-history", "context-manager"])
def test_samples_keep_their_turns_and_findings(cli, samples, name):
    cli("export", samples / f"{name}.jsonl", "-o", "out.jsonl.gz")
    assert inspected(cli, "out.jsonl.gz") == inspected(cli, samples / f"{name}.jsonl")


@pytest.mark.parametrize(
    "name",
    [
        "claude-code/rewind.jsonl",
        "claude-code/inline-sidechains.jsonl",
        "codex/compaction.jsonl",
        "har/nested-agents.har",
    ],
)
def test_real_logs_keep_their_turns_and_findings(cli, shared, name):
    cli("export", shared / "traces" / name, "-o", "out.jsonl")
    assert inspected(cli, "out.jsonl") == inspected(cli, shared / "traces" / name)


@pytest.mark.parametrize(
    ("span", "numbers"), [("2-4", [2, 3, 4]), ("turn5..last", [5, 6]), ("5-", [5, 6]), ("3", [3])]
)
def test_a_range_keeps_its_turn_numbers(cli, span, numbers):
    source = write(
        conversation(small_talk(6), session="ann") + conversation(small_talk(6, "toy"), session="bo")
    )
    cli("export", source, "--session", "b", "--turns", span, "-o", "out.jsonl")
    turns = cli("inspect", "out.jsonl", "--json").json["turns"]
    assert [(turn["session"], turn["turn"]) for turn in turns] == [("bo", number) for number in numbers]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--turns", "3-1", "-o", "out.jsonl"], "ends before it starts"),
        (["--turns", "1-9", "-o", "out.jsonl"], "there is no turn 9"),
        (["--turns", "soon", "-o", "out.jsonl"], "not a range"),
        (["-o", "trace.jsonl"], "never overwrites"),
        (["-o", "-"], "name of a file"),
    ],
)
def test_a_wrong_request_writes_nothing(cli, flags, cause):
    source = Path(write(conversation(small_talk(3))))
    before = source.read_bytes()
    result = cli("export", source, *flags)
    assert (result.status, cause in result.err) == (2, True)
    assert source.read_bytes() == before
    assert not Path("out.jsonl").exists()


def test_a_damaged_note_is_read_as_far_as_it_goes(cli):
    cli("export", write([{"request": ANTHROPIC}]), "-o", "out.jsonl")
    (line,) = lines()
    line["original"] = {"api": [], "cache_marks": [{"position": 99}, 3], "settings": 4}
    line["request"]["messages"][0]["ctxdbg"] = {"continues": True, "role": 7}
    line["request"]["messages"][1]["ctxdbg"] = {
        "blocks": [{"from": 50, "kind": {}, "media": {"width": "x"}}, 1]
    }
    assert len(cli("inspect", write([line]), "--json").json["turns"]) == 1


def test_redaction_says_what_it_replaced_and_what_remains(cli):
    Path("ctxdbg.toml").write_text("[redact]\npatterns = ['Project [A-Z]\\w+']\n")
    source = write([record([system(), user("Mail a@corp.io and b@corp.io about Project Falcon.")], "Yes.")])
    said = " ".join(cli("export", source, "--redact", "-o", "out.jsonl").out.split())
    assert "2 e-mail addresses, 1 match of your patterns" in said
    assert "Names in free text remain" in said
    assert "Falcon" not in Path("out.jsonl").read_text()


@pytest.mark.parametrize("name", ["shared-history", "cache-break", "shopping-zh"])
def test_redaction_keeps_the_findings(cli, samples, name):
    def found(path):
        return sorted(
            (f["rule"], f["severity"], f["turn"]) for f in cli("inspect", path, "--json").json["findings"]
        )

    cli("export", samples / f"{name}.jsonl", "--redact", "-o", "out.jsonl")
    assert found("out.jsonl") == found(samples / f"{name}.jsonl") != []


def test_an_earlier_export_may_be_replaced_and_a_recording_may_not(cli, samples):
    source = samples / "shared-history.jsonl"
    Path("recording.jsonl").write_bytes(source.read_bytes())
    assert [cli("export", source, "-o", "out.jsonl").status for _ in range(2)] == [0, 0]
    assert cli("export", source, "-o", "recording.jsonl").status == 2
    assert Path("recording.jsonl").read_bytes() == source.read_bytes()


def test_a_range_says_when_it_cannot_keep_its_diagnosis(cli, samples):
    trace = samples / "shopping-en.jsonl"
    (note,) = cli("export", trace, "--turns", "13-14", "-o", "late.jsonl", "--json").json["notes"]
    assert "lacks lost-fact at turn 13" in note
    assert "starts at turn 13" in cli("check", "late.jsonl").out
    assert cli("export", trace, "--turns", "1-14", "-o", "whole.jsonl", "--json").json["notes"] == []


def test_a_name_that_promises_a_page_gets_a_warning(cli, samples):
    assert "ctxdbg report" in cli("export", samples / "shopping-en.jsonl", "-o", "bug.html").err
