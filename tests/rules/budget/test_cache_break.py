import json
from pathlib import Path

import pytest

from tests.budget_builders import chat, claude, marked, prose, with_settings
from tests.builders import (
    assistant,
    findings,
    record,
    small_talk,
    system,
    tool_definition,
    user,
    verdict,
    write,
)
from tests.exchange_builders import exchange

RULE = "cache-break"
PROMPT = prose(2_000)
TALK = [m for n in range(6) for m in (user(f"question {n} {prose(20, n)}"), assistant(prose(400, 10 + n)))]


def two_turns(before, after, **options):
    return [record(before, TALK[7], **options), record(after, TALK[9], **options)]


@pytest.mark.parametrize(
    ("label", "prompt"), [("Time: ", PROMPT), ("当前时间：", prose(2_000, chinese=True))], ids=["en", "zh"]
)
def test_a_timestamp_in_the_system_prompt(label, prompt):
    (finding,) = findings(RULE, chat([f"{label}10:0{n}\n{prompt}" for n in range(4)]))
    assert (finding.severity, finding.turn.number, finding.subject) == ("warning", 2, "system-edited")
    assert finding.evidence[0].startswith(f"was: “{label}10:00")
    assert finding.evidence[1].startswith(f"now: “{label}10:01")
    assert finding.tokens == pytest.approx(3 * 2_000, rel=0.1)
    assert not findings(RULE, chat([prompt] * 4))


def test_a_user_id_between_sessions_is_one_finding_and_harmless_at_the_end():
    def sessions(template):
        return [line for n in range(30) for line in chat([template.format(n)] * 2, session=f"s{n}")]

    (finding,) = findings(RULE, sessions("User: u{}. " + PROMPT))
    assert "between sessions" in finding.message
    assert "29 sessions" in finding.evidence[-1]
    assert not findings(RULE, sessions(PROMPT + " User: u{}."))


def test_anthropic_loses_the_whole_block_unless_the_id_has_its_own():
    def sessions(blocks):
        return [claude([user(f"hi {n}")], session=f"s{n}", system=blocks(f"User: u{n}")) for n in range(3)]

    assert findings(RULE, sessions(lambda who: marked(f"{PROMPT}\n{who}")))
    assert not findings(RULE, sessions(lambda who: [*marked(PROMPT), {"type": "text", "text": who}]))


def test_unrelated_prompts_and_hand_overs_are_no_slip():
    other = prose(2_000, 7)
    assert not findings(RULE, chat([PROMPT]) + chat([other], session="s2"))
    assert not findings(RULE, chat([PROMPT, PROMPT, other], TALK))


def test_reordered_tools_but_not_a_new_one():
    tools = [tool_definition(name, prose(300, n)) for n, name in enumerate("abcde")]

    def then(later):
        return [chat([PROMPT], tools=tools[:4])[0], chat([PROMPT] * 2, tools=later)[1]]

    assert findings(RULE, then(tools[3::-1]))[0].evidence[0] == "d is now where a was"
    assert not findings(RULE, then(tools))


def test_edited_history():
    edited = [system(PROMPT), user(TALK[0]["content"].replace("question", "Question")), *TALK[1:9]]
    (finding,) = findings(RULE, two_turns([system(PROMPT), *TALK[:7]], edited))
    assert finding.subject == "history-edited"


def test_evidence_ahead_of_the_history_is_a_note_and_behind_it_nothing():
    old, new = (system(f"Evidence: {prose(100, seed)}") for seed in (30, 31))
    head = system(PROMPT)
    assert [
        f.severity for f in findings(RULE, two_turns([head, old, *TALK[:7]], [head, new, *TALK[:9]]))
    ] == ["note"]
    assert not findings(RULE, two_turns([head, *TALK[:6], old, TALK[6]], [head, *TALK[:8], new, TALK[8]]))


@pytest.mark.parametrize(
    "summary", [[system("Summary: they asked about family life.")], []], ids=["compacted", "trimmed"]
)
def test_shortened_history(summary):
    assert not findings(RULE, two_turns([system(PROMPT), *TALK[:7]], [system(PROMPT), *summary, *TALK[4:9]]))


def test_only_cache_marks_moved():
    lines = [claude([*TALK[:n], user(marked(TALK[n]["content"]))], system=PROMPT) for n in (0, 2, 4, 6)]
    assert not findings(RULE, lines)


def test_a_prefix_under_the_minimum_was_never_cacheable():
    assert not findings(RULE, chat([f"Time: 10:0{n}\n{prose(500)}" for n in range(6)]))


def test_the_providers_own_count_overrules_us():
    usage = {"prompt_tokens": 2_050, "prompt_tokens_details": {"cached_tokens": 1_920}}
    assert not findings(RULE, chat([f"Time: 10:0{n}\n{PROMPT}" for n in range(3)], usage=usage))


def test_claude_codes_attribution_block_breaks_only_other_hosts():
    def lines(url):
        blocks = (
            [{"type": "text", "text": f"x-anthropic-billing-header: cch={n};"}, *marked(PROMPT)]
            for n in (1, 2)
        )
        return [
            claude(small_talk(2)[:n], system=s) | {"url": url} for n, s in zip((1, 3), blocks, strict=True)
        ]

    assert not findings(RULE, lines("https://api.anthropic.com/v1/messages"))
    assert findings(RULE, lines("https://gateway.example.com/v1/messages"))


def test_rebuilt_requests_are_not_a_pass():
    assert verdict(RULE, chat([PROMPT] * 2, rebuilt=True)).ran == []


def resumed(shape, read):
    hook = prose(2_000, 1)
    first = [user("one"), system(marked(hook))]
    second = [user("one"), system(shape(hook)), assistant("ok"), user(marked("two"))]
    return [
        claude(messages, "ok", system=marked(prose(2_000)), usage=usage)
        for messages, usage in (
            (first, {"input_tokens": 3, "cache_creation_input_tokens": 4_400, "cache_read_input_tokens": 0}),
            (second, {"input_tokens": 4_420 - read, "cache_read_input_tokens": read}),
        )
    ]


def test_a_system_message_that_turns_into_a_string_where_the_reads_stop():
    (finding,) = findings(RULE, resumed(str, 2_200))
    assert (finding.turn.number, finding.severity) == (2, "warning")
    assert finding.evidence[0] == "messages[1] changed from blocks to a string"
    assert "had 2,200 of ~4,403" in finding.evidence[1]
    assert not findings(RULE, resumed(str, 4_400))
    assert not findings(RULE, resumed(marked, 2_200))


def support_chat(turns, prompt=PROMPT, **options):
    talk = small_talk(turns)
    return [
        claude(talk[: 2 * n + 1], talk[2 * n + 1]["content"], system=prompt, **options) for n in range(turns)
    ]


@pytest.mark.parametrize(("turns", "severity"), [(4, "warning"), (2, "note")])
def test_a_stable_prefix_without_a_cache_marker(turns, severity):
    (found,) = findings(RULE, support_chat(turns))
    assert (found.severity, found.turn.number) == (severity, 2)
    assert "no cache marker" in found.message
    assert not findings(RULE, support_chat(turns, marked(PROMPT)))


def test_sessions_of_one_call_share_an_unmarked_prompt():
    lines = [claude([user(f"hi {n}")], "Hello.", session=f"s{n}", system=PROMPT) for n in range(3)]
    assert [found.severity for found in findings(RULE, lines)] == ["warning"]


def test_the_only_marker_stands_behind_what_changes():
    usage = {"input_tokens": 3, "cache_creation_input_tokens": 2_000, "cache_read_input_tokens": 0}
    lines = [
        claude([user(marked(f"hi {n}"))], "Hello.", session=f"s{n}", system=PROMPT, usage=usage)
        for n in range(3)
    ]
    (found,) = findings(RULE, lines)
    assert "after text that changes" in found.message


def test_no_marker_is_owed_where_a_gateway_caches_or_the_entry_would_have_expired():
    usage = {"input_tokens": 30, "cache_read_input_tokens": 2_000}
    assert not findings(RULE, support_chat(4, usage=usage))
    assert not findings(
        RULE, [line | {"timestamp": 1_800_000_000 + 900 * n} for n, line in enumerate(support_chat(4))]
    )


@pytest.mark.parametrize(("model", "expected"), [("anthropic.claude-sonnet-4-5", 1), ("meta.llama3-70b", 0)])
def test_bedrock_needs_a_cache_point_only_for_models_that_cache(model, expected):
    stories = ([("system", PROMPT), ("user", f"hi {n}")] for n in range(3))
    lines = [
        exchange("bedrock-converse", story, "Hello.", session_id=f"s{n}") for n, story in enumerate(stories)
    ]
    found = findings(RULE, [with_settings(line, model=model) for line in lines])
    assert ["cachePoint" in finding.fix for finding in found] == [True] * expected


@pytest.mark.parametrize(
    "usage", [None, {"input_tokens": 3, "cache_creation_input_tokens": 2_050, "cache_read_input_tokens": 0}]
)
def test_the_only_marker_is_on_a_note_that_each_request_replaces(usage):
    talk = small_talk(4)
    lines = [
        claude(
            [*talk[: 2 * n + 1], user(marked(f"<clock>10:0{n}</clock>"))],
            talk[2 * n + 1]["content"],
            system=PROMPT,
            usage=usage,
        )
        for n in range(4)
    ]
    (found,) = findings(RULE, lines)
    assert "after text that changes" in found.message
    assert not findings("cache-rebuild", lines)


def test_the_marker_must_come_before_a_changing_block_of_the_system_prompt():
    def chat(system_at):
        return [
            with_settings(line, system=system_at(f"Now: 10:0{n}")) for n, line in enumerate(support_chat(4))
        ]

    (found,) = findings(RULE, chat(lambda now: [{"type": "text", "text": PROMPT}, *marked(now)]))
    assert found.severity == "warning"
    assert not findings(RULE, chat(lambda now: [*marked(PROMPT), {"type": "text", "text": now}]))


@pytest.mark.parametrize("marked_first", [True, False])
def test_an_export_that_does_not_say_which_block_is_marked_gives_no_finding(cli, marked_first):
    def blocks(now):
        stable, changing = {"type": "text", "text": PROMPT}, {"type": "text", "text": now}
        return [*marked(PROMPT), changing] if marked_first else [stable, *marked(now)]

    lines = [with_settings(line, system=blocks(f"Now: 10:0{n}")) for n, line in enumerate(support_chat(4))]
    cli("export", write(lines), "-o", "export.jsonl")
    exported = [json.loads(line) for line in Path("export.jsonl").read_text().splitlines()]
    assert len(findings(RULE, exported)) == (0 if marked_first else 1)
    for line in exported:
        del line["original"]["cache_marks"][0]["mid_message"]
    assert not findings(RULE, exported)
