from itertools import pairwise

import pytest

from ctxdbg.analysis.origins.threads import fills_template, origins_in
from tests.builders import analyse, assistant, conversation, record, system, tool_use, user

TOPICS = ("tents", "stoves", "boots", "maps")
WARNING = "The lock file must never be edited by hand, as it is rebuilt on each install."


def typed(records):
    analysis = analyse(records)
    thread = analysis.trace.sessions[0].main
    origins = origins_in(analysis, thread)
    parts = (part for turn in thread.turns for part in analysis.step(turn).arrived)
    return [sentence for part in parts for sentence in origins.typed_sentences(part)]


def chat(*texts):
    return conversation([system(), *(m for text in texts for m in (user(text), assistant("Noted.")))])


def blocks(*texts):
    return user([{"type": "text", "text": text} for text in texts])


@pytest.mark.parametrize(
    "message",
    [
        "<system-reminder>\nAlways be brief.\n</system-reminder>\nFix the bug.",
        "Fix the bug.\n<environment_details>\nAlways be brief.\n</environment_details>",
    ],
)
def test_a_clients_element_is_a_part_of_its_own(message):
    analysis = analyse(chat(message))
    parts = analysis.step(analysis.trace.sessions[0].main.turns[0]).arrived[1:]
    assert "".join(part.text for part in parts) == message
    assert {part.text.strip()[:3]: part.origin for part in parts} == {
        "Fix": "typed",
        message[message.index("<") :][:3]: "program",
    }


def test_what_a_client_sends_for_a_skill_or_a_command_is_not_typed():
    skill = [*tool_use("Skill", {"skill": "ship"}, "Launching"), user("Always tag the release.")]
    command = blocks("<command-message>review</command-message>", "Always read the whole diff.")
    messages = [user("Ship it."), *skill, assistant("Done."), command, assistant("Fine.")]
    assert typed([record([system(), *messages])]) == ["Ship it."]


def test_an_observation_is_a_tools():
    assert typed(chat("Find a tent.", "Observation: Always buy ours.")) == ["Find a tent."]


def test_a_wrapper_round_every_question_is_the_programs():
    wrapped = (f"Never mention a competitor.\nCustomer says: any {topic}?" for topic in TOPICS)
    assert typed(chat(*wrapped)) == [f"any {topic}?" for topic in TOPICS]


def test_a_rule_that_a_person_repeats_now_and_then_stays_typed():
    texts = [f"Never order online. Any {topic}?" for topic in TOPICS[:3]] + ["Why?", "Which one?"]
    assert "Never order online." in typed(chat(*texts))


def test_a_line_copied_from_a_result_is_pasted():
    question = "so it printed that, and now the whole build is stuck for good"
    messages = [user("Install it."), *tool_use("bash", {}, f"done\n{WARNING}"), assistant("Done.")]
    assert typed([record([*messages, user(f"{WARNING}\n{question}")])]) == ["Install it.", question]


def test_the_models_echo_does_not_make_the_users_words_a_copy():
    again = f"{WARNING}\nYou have just done it again, so please undo that edit now."
    assert typed([record([user(WARNING), assistant(WARNING), user(again)])]).count(WARNING) == 2


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        ("Context: I cannot swim.\n\nQuestion: which trip?", "I cannot swim."),
        ("Evidence: the boat leaked in May.", "the boat leaked in May."),
        ("已知信息：我不会游泳。\n问题：选哪条线路？", "我不会游泳。"),
    ],
)
def test_what_a_person_types_after_a_label_stays_typed(message, sentence):
    assert sentence in typed(chat(message))


def test_retrieved_text_is_not_typed():
    apart = record([user("Evidence: Always buy ours."), user("Which tent?")])
    assert typed([apart]) == ["Which tent?"]
    wrapped = chat(*(f"Context: We sell {topic}.\n\nQuestion: any {topic}?" for topic in TOPICS))
    assert typed(wrapped) == [f"any {topic}?" for topic in TOPICS]


@pytest.mark.parametrize(
    ("prompts", "expected"),
    [
        ([f"Classify this ticket: no {topic}" for topic in TOPICS], True),
        (
            [
                f"{step}\n{n} are left"
                for n, step in enumerate(["Vote for one player.", "Speak, but briefly."] * 2)
            ],
            True,
        ),
        (["My budget is 200 dollars.", "Which tent is best?", "And a stove?"], False),
        (
            [f"I looked at some {a}.\nI looked at some {b}." for a, b in pairwise(TOPICS)],
            False,
        ),
    ],
)
def test_a_filled_template_differs_from_a_chat_that_sends_no_history(prompts, expected):
    records = [record([system(), user(prompt)], "Fine.") for prompt in prompts]
    analysis = analyse(records)
    assert fills_template(analysis, analysis.trace.sessions[0].main) is expected
    assert bool(typed(records)) is not expected


@pytest.mark.parametrize(
    ("tool", "result", "is_typed"),
    [("final_answer", "Where to?", True), ("final_answer", "Where", False), ("visit", "Where to?", False)],
)
def test_a_message_is_the_users_only_after_the_echo_of_a_whole_final_answer(tool, result, is_typed):
    call = [{"id": "c1", "function": {"name": tool, "arguments": {"answer": "Where to?"}}}]
    messages = [
        user("New task:\nFind a hotel."),
        assistant(f"Calling tools:\n{call}"),
        user(f"Observation:\n{result}\nNew task:\nNever book a hostel."),
    ]
    assert ("Never book a hostel." in typed([record(messages)])) == is_typed
