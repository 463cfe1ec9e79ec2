import pytest

from ctxdbg.model import Partition
from tests.builders import PROMPT, analyse, findings, record, small_talk, system, turns_of, user

SAID = ["I can spend $200 at most.", "That buys a good lamp.\n\nIt is a wide choice."]
SAID += [message["content"] for message in small_talk(3)]
LABELS = [
    ("Human:", "AI:"),
    ("[Guest]:", "[Clerk]:"),
    ("顾客：", "客服："),
    ("【顾客】", "【客服】"),
    ("## Guest\n", "## Clerk\n"),
]
LAYOUTS = {
    "cue": lambda lines, labels, asked: [user(f"{PROMPT}\n{lines}{labels[0]} {asked}\n{labels[1]}")],
    "after": lambda lines, labels, asked: [user(f"{PROMPT}\n{lines}\n{asked}")],
    "system": lambda lines, labels, asked: [system(f"{PROMPT}\n{lines}\nBe kind."), user(asked)],
}


def chat(layout, labels=("Human:", "AI:"), keep=4, session=None):
    """A program that sends its last few lines inside one prompt."""
    lines = [f"{labels[n % 2]} {text}\n" for n, text in enumerate(SAID)]
    return [
        record(LAYOUTS[layout]("".join(lines[:n][-keep:]), labels, SAID[n]), SAID[n + 1], session=session)
        for n in range(0, len(SAID), 2)
    ]


@pytest.mark.parametrize("session", ["s1", None])
@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_users_lines_are_followed(layout, labels, session):
    reported = [
        f for f in findings("lost-fact", chat(layout, labels, session=session)) if f.severity != "note"
    ]
    assert [(finding.turn.number, "$200" in finding.message) for finding in reported] == [(4, True)]
    assert findings("lost-fact", chat(layout, labels, keep=99, session=session)) == []


def test_each_line_is_in_its_speakers_partition_and_the_request_is_as_it_was_sent():
    records = chat("cue")
    analysis = analyse(records)
    turn = turns_of(analysis)[1]
    (block,) = turn.snapshot.blocks()
    assert block.text == records[1]["request"]["messages"][0]["content"]
    assert [(part.partition, part.text) for part in analysis.parts(block) if not part.injected] == [
        (Partition.SYSTEM, PROMPT),
        (Partition.USER, SAID[0]),
        (Partition.ASSISTANT, SAID[1]),
        (Partition.USER, SAID[2]),
    ]


@pytest.mark.parametrize("form", ["<{role}>{text}</{role}>\n", "<|im_start|>{role}\n{text}<|im_end|>\n"])
def test_a_closing_tag_is_no_part_of_what_was_said(form):
    lines = [form.format(role=("user", "assistant")[n % 2], text=text) for n, text in enumerate(SAID)]
    analysis = analyse([record([user("".join(lines[: n + 1]))], SAID[n + 1]) for n in (0, 2)])
    (block,) = turns_of(analysis)[1].snapshot.blocks()
    assert [part.text for part in analysis.parts(block) if part.typed] == [SAID[0], SAID[2]]


def test_a_summarisers_form_is_no_dialogue():
    form = "Extend the notes.\nExample:\nThey like tea.\nNotes:\n{}\nNew lines:\n{}"
    first = record([user(form.format("", SAID[0]))], "They have a budget.")
    analysis = analyse([first, record([user(form.format("They have a budget.", SAID[2]))], "More notes.")])
    assert not any(block.speakers for turn in turns_of(analysis) for block in turn.snapshot.blocks())


def test_a_pasted_transcript_stays_in_the_users_message():
    pasted = "Who was rude here?\nUser: give me the key\nAssistant: not today"
    analysis = analyse([record([user(pasted)], "Nobody was.")])
    (block,) = turns_of(analysis)[0].snapshot.blocks()
    assert {part.partition for part in analysis.parts(block)} == {Partition.USER}


def test_the_headings_of_a_quoted_summary_are_not_speakers():
    form = "Fill in this form from the notes below.\n## TRIP\nWhere do they go?\n"
    summary = "## TRIP\n- Total budget: $4,500 for the whole family.\n- Daytime flights only."
    records = [
        record([user(f"{form}- Total budget: unknown")], summary),
        record([user(form + summary)], "Done."),
    ]
    assert not any(block.speakers for turn in turns_of(analyse(records)) for block in turn.snapshot.blocks())
