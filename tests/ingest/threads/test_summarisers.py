import pytest

from tests.builders import analyse, assistant, conversation, record, small_talk, system, turns_of, user

TALK = small_talk(3)
FLAT = "\n".join(f"{message['role']}: {message['content']}" for message in TALK)
SUMMARY = "They looked at apples, bridges and candles."


def around(request, opening=None, reply=SUMMARY, **options):
    opening = opening or [system(f"Summary: {SUMMARY}")]
    records = [
        *conversation([system(), *TALK], **options),
        record(request, reply, **options),
        record([system(), *opening, *TALK[-2:], user("Go on")], **options),
    ]
    analysis = analyse(records)
    return analysis, sorted(turns_of(analysis), key=lambda turn: turn.order)


@pytest.mark.parametrize("session", ["s1", None])
@pytest.mark.parametrize(
    "asking",
    [
        [user(f"Summarise this conversation.\n{FLAT}")],
        [system("请把下面的对话压缩成摘要。"), user(FLAT)],
        [system(), *TALK, user("Write a summary of the conversation so far.")],
    ],
)
def test_a_summariser_is_tied_to_its_compaction(asking, session):
    _, turns = around(asking, session=session)
    assert [turn.summariser for turn in turns] == [False, False, False, True, False]
    assert (turns[3].compaction, turns[4].summarised_by) == (turns[4], turns[3])


def test_a_summariser_in_any_words_is_known_by_where_its_reply_goes():
    assert around([user(f"Boil this down.\n{FLAT}")])[1][3].summariser


def test_its_reply_is_the_summary_even_as_an_unmarked_answer():
    asking = [system("You write summaries of conversations."), *TALK, user("Go.")]
    analysis, turns = around(asking, [user("What did we do?"), assistant(SUMMARY)])
    assert [part.text for part in analysis.step(turns[4]).replacement] == [SUMMARY]


def test_a_call_for_a_title_is_no_summariser():
    _, turns = around([user(f"Summarise this conversation as a title.\n{FLAT}")], reply="Shopping")
    assert not any(turn.summariser for turn in turns)


def test_a_user_who_asks_for_a_recap_is_no_summariser():
    talk = [*TALK, user("Summarise our conversation."), assistant(SUMMARY), user("Thanks")]
    records = [*conversation([system(), *talk[:-1]]), record([system(), *talk[2:]])]
    assert not any(turn.summariser for turn in turns_of(analyse(records)))
