import pytest

from ctxdbg.analysis.facts.weight import weigh
from ctxdbg.analysis.origins.pastes import typed_sentences

PLAN = "# Plan\n\n## Context\n\n" + "The cache must never be shared. " * 40


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("don't run CI, too slow. Is it green?", ["don't run CI, too slow.", "Is it green?"]),
        ("预算5000元。不要翻新机！", ["预算5000元。", "不要翻新机！"]),
        ("1. keep the docs in linear\n2.skip the rest", ["keep the docs in linear", "skip the rest"]),
        ("use x != 0 as in https://a.dev/?q=1 please", ["use x != 0 as in https://a.dev/?q=1 please"]),
        ("hmm... maybe not", ["hmm... maybe not"]),
        (
            "Read the notes first, since they hold all our decisions (no TTL, no catch-up\n  checkpoints).",
            ["Read the notes first, since they hold all our decisions (no TTL, no catch-up checkpoints)."],
        ),
    ],
)
def test_sentences_are_whole_and_as_written(message, expected):
    assert typed_sentences(message) == expected


@pytest.mark.parametrize(
    "pasted",
    [
        "```\nNever call this twice.\n```",
        "⏺ Done. The page now has:\n\n  - a header that never scrolls\n  It must be served over HTTP.",
        "2026-01-05 10:00:00 ERROR must not be empty",
        "Feb  8 22:02:21.647 hook must never run twice",
        "<system-reminder>Never mention this.</system-reminder>",
        "[Request interrupted by user]",
        "cmd/cli/hooks_test.go:130",
        PLAN,
    ],
)
def test_what_was_pasted_is_left_out(pasted):
    assert typed_sentences(f"look at this\n{pasted}") == ["look at this"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "the deploy broke\n$ ship --all\nUploading\nYou must log in first.\nerror: denied\n\nwhy?",
            ["the deploy broke", "why?"],
        ),
        (
            "部署失败了\n2026-03-01 10:22:01 [ERROR] 连接失败\n必须先初始化连接池\n"
            "2026-03-01 10:22:02 [WARN] 请重试\n次数不得超过3次\n\n以后不要改生产库。",
            ["部署失败了", "以后不要改生产库。"],
        ),
        ("$ make lint\n$ make test\nBoth have to pass.", ["Both have to pass."]),
        ("$ make\nerror: no rule\n\nNever use sudo.\n\n$ sudo make\nerror: no rule", ["Never use sudo."]),
        ("it hangs [10:00:01] pool must not be empty\n[10:00:02] retrying", ["it hangs"]),
        ("> Tabs?\nYes, tabs.\n> Semicolons?\nNo.", ["Yes, tabs.", "No."]),
        ("Never log at DEBUG level.", ["Never log at DEBUG level."]),
        ("Move to v1.2.3.\nThe deadline is Friday.", ["Move to v1.2.3.", "The deadline is Friday."]),
    ],
)
def test_a_paste_covers_its_plain_lines_and_ends_where_the_person_speaks(message, expected):
    assert typed_sentences(message) == expected


@pytest.mark.parametrize(
    "text",
    [
        "at neverRetry (keep-only.js:10:4)",
        "[10:00:01] must never be empty",
        "always, never, must, only, keep, avoid",
    ],
)
def test_text_that_is_no_sentence_is_no_instruction(text):
    assert weigh(text) == 0


@pytest.mark.parametrize(
    ("lead", "error"),
    [
        ("It loads, but I see this:", " Each row needs an id. Rows must never be reused."),
        ("页面能打开，但是控制台有警告：", "每一行都必须有唯一的 id。不要重复使用。"),
    ],
)
def test_the_sentences_between_a_colon_and_a_stack_trace_were_pasted(lead, error):
    assert typed_sentences(f"{lead}{error}\n    at div\n    at Table (app.js:3:4)") == [lead]


@pytest.mark.parametrize("output", ["$ make test\nFAILED a.py", "    raise Invalid()"])
def test_a_rule_after_a_colon_is_typed_when_other_output_follows(output):
    rule = "Error handling: every failure must return a 4xx code."
    assert typed_sentences(f"{rule}\n{output}") == [rule]


def test_a_compiler_that_speaks_chinese_is_not_the_user():
    output = "错误: 找不到符号\n  符号:   类 Foo\n注: 请使用 -Xlint 重新编译。\n1 个错误"
    assert typed_sentences(f"编译报错：\n{output}\n\n不要升级 JDK") == ["编译报错：", "不要升级 JDK"]


@pytest.mark.parametrize(
    ("lead", "handed_over"),
    [
        ("Translate this into French:", "\nGuests must never smoke indoors."),
        ("Here is the email they sent:", "\nAlways pay within 30 days."),
        ("帮我翻译一下：", "\n客人一律不得在室内吸烟。"),
        ("the reviewer wrote", " `Handlers must never share a connection between two requests.`"),
        ("look at this", "\n<policy>Refunds must never exceed $50.</policy>"),
    ],
)
def test_a_text_that_the_user_hands_over_is_not_theirs(lead, handed_over):
    assert typed_sentences(lead + handed_over) == [lead]


def test_an_element_that_wraps_the_question_is_typed():
    assert typed_sentences("<user_query>Never use tabs.</user_query>") == ["Never use tabs."]
