import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg.model import Partition, Role
from ctxdbg.support.text.sections import section_content, split_sections


def sections(text, role=Role.SYSTEM, patterns=None):
    return [(partition, part.strip()) for partition, part in split_sections(text, role, patterns)]


@pytest.mark.parametrize(
    ("text", "role", "partition"),
    [
        ("Key facts: ['budget 5000']", Role.SYSTEM, "key_facts"),
        ("关键事实：\n- 预算5000\n- 屏幕好", Role.SYSTEM, "key_facts"),
        ("Summary: ", Role.SYSTEM, "summary"),
        ("对话摘要：用户在挑电脑。\n\n还问了保修。", Role.USER, "summary"),
        ('[上下文重置] {"goal": "买电脑"}', Role.USER, "summary"),
        ("Here is a summary of the conversation to date:\n\nThey chatted.", Role.USER, "summary"),
        ("Summary of the conversation so far: they chatted", Role.SYSTEM, "summary"),
        ("[Conversation summary] they chatted", Role.ASSISTANT, "summary"),
        ("<state_snapshot>\nx\n</state_snapshot>", Role.USER, "summary"),
        ("Evidence: [{'text': 'x'}]", Role.SYSTEM, "retrieval"),
        ("参考资料：\n[1] 甲\n\n[2] 乙", Role.SYSTEM, "retrieval"),
    ],
)
def test_a_message_of_its_own(text, role, partition):
    assert split_sections(text, role) == [(partition, text)]


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("Summary: I fixed the bug.", Role.ASSISTANT),
        ("Fix this issue.\n\n## Summary\nIt crashes.", Role.USER),
        ("Context: I run a bakery. Suggest a name.", Role.USER),
        ("Put your answer in <summary> tags.", Role.SYSTEM),
        ("Answer in this format:\nSummary: <one line>\nEvidence: <quotes>", Role.SYSTEM),
        ("It broke. Summary: nothing works.", Role.USER),
        ("Give a summary of the evidence: be brief.", Role.SYSTEM),
    ],
)
def test_everyday_words_are_no_markers(text, role):
    assert split_sections(text, role) == [(None, text)]


def test_headings_and_tags_inside_a_system_prompt():
    text = "Be kind.\n## Key facts\n- budget 5000\n## Style\nBe brief.\n<context>\nA page.\n</context>\nGo."
    assert sections(text) == [
        (None, "Be kind."),
        ("key_facts", "## Key facts\n- budget 5000"),
        (None, "## Style\nBe brief."),
        ("retrieval", "<context>\nA page.\n</context>"),
        (None, "Go."),
    ]


@pytest.mark.parametrize(
    ("wrapping", "question"),
    [
        ("Context:\nA page.\n\nAnother page.", "Question: What is the fee?"),
        ("参考资料：\n一段文字。", "用户问题：运费是多少"),
        ("Retrieved documents:\nA page.", "What is the fee?"),
    ],
)
def test_text_wrapped_around_a_question(wrapping, question):
    assert sections(f"{wrapping}\n\n{question}", Role.USER) == [("retrieval", wrapping), (None, question)]


@pytest.mark.parametrize(
    ("before", "partition", "section", "after"),
    [
        ("You sell laptops. ", "key_facts", "Key facts: ['budget 5000']", ""),
        ("你是导购。", "key_facts", "关键事实：预算5000", ""),
        ("Context information is below.\n-----\n", "retrieval", "A page.", "\n-----\nQuery: why?"),
        (
            "Use the following pieces of retrieved context to answer the question.\n\n",
            "retrieval",
            "A page.",
            "",
        ),
    ],
)
def test_markers_inside_a_line_and_in_well_known_templates(before, partition, section, after):
    assert sections(before + section + after)[:2] == [(None, before.strip()), (partition, section)]


def test_the_users_pattern_outranks_a_built_in_marker():
    patterns = {Partition.RETRIEVAL: [re.compile("^Summary:")]}
    assert sections("Summary: a page", patterns=patterns) == [("retrieval", "Summary: a page")]


def test_a_patterns_group_is_the_whole_section():
    patterns = {Partition.KEY_FACTS: [re.compile("(<<.*?>>)")]}
    assert sections("a <<b>> c", patterns=patterns) == [(None, "a"), ("key_facts", "<<b>>"), (None, "c")]


@pytest.mark.parametrize(
    "empty", ["Key facts: []", "Summary: ", "对话摘要：暂无", "<summary>\n</summary>", "Summary: None"]
)
def test_an_empty_section_has_no_content(empty):
    assert section_content(empty) == ""


PIECES = [
    "Summary:",
    "Key facts: ",
    "## Evidence",
    "<context>",
    "</context>",
    "Question:",
    "\n",
    "\n\n",
    "x",
    "[]",
    "?",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(Role))
def test_sections_join_to_the_text(text, role):
    assert "".join(section.text for section in split_sections(text, role)) == text


@pytest.mark.parametrize(
    "text",
    [
        "Summary: 用户目标：买相机\n关键约束：三千以内\n待确认信息：品牌",
        "用户目标：买相机\n关键约束：三千以内\n已确认事实：要黑色\n当前状态：比较中",
        "Conversation summary:\nGoal: buy a camera\nKey constraints: under $300\nOpen questions: brand",
    ],
)
def test_a_summary_in_the_shape_of_a_form_is_one_summary(text):
    assert split_sections(text, Role.SYSTEM) == [(Partition.SUMMARY, text)]


def test_key_facts_behind_a_summary_stay_apart():
    text = "Summary: 用户目标：买相机\n当前状态：比较中\n\nKey facts:\n预算：三千\n颜色：黑"
    assert [part for part, _ in split_sections(text, Role.SYSTEM)] == [Partition.SUMMARY, Partition.KEY_FACTS]
