import pytest

from tests.builders import analyse, assistant, conversation, record, small_talk, system, turns_of, user

CHINESE = [
    user("你好，想买电脑。"),
    assistant("请问主要用来做什么？"),
    user("主要用来写代码。"),
    assistant("这有几款不错的选择。"),
    user("续航时间怎么样？"),
    assistant("一般可以用八个小时。"),
]
HELPERS = {
    "guardrail": lambda history: [system("Say whether this is allowed."), history[-1]],
    "classifier": lambda history: [user(f"Message: {history[-1]['content']}\nIntent:")],
    "router": lambda history: [system("Pick a department."), *history],
}


def chat_with(helper, talk, *, helper_first):
    """Return each record, with whether it is the helper's."""
    calls = []
    for turn in conversation([system(), *talk], session=None):
        request = HELPERS[helper](turn["request"]["messages"][1:])
        pair = [(turn, False), (record(request, "There is nothing to report.", session=None), True)]
        calls += reversed(pair) if helper_first else pair
    return calls


def turns_in_order(records):
    return sorted(turns_of(analyse(records)), key=lambda turn: turn.order)


@pytest.mark.parametrize("helper_first", [False, True])
@pytest.mark.parametrize("helper", HELPERS)
def test_a_helper_that_runs_beside_each_turn_joins_its_users_session(helper, helper_first):
    chats = [chat_with(helper, talk, helper_first=helper_first) for talk in (small_talk(3), CHINESE)]
    calls = [call for pair in zip(*chats, strict=True) for call in pair]
    turns = turns_in_order([line for line, _ in calls])
    assert [turn.session.id for turn in turns] == ["inferred-1", "inferred-2"] * 6
    assert [turn.role == "helper" for turn in turns] == [is_helper for _, is_helper in calls]


def test_two_prompts_that_are_tried_on_the_same_questions_stay_two_sessions():
    talk = small_talk(3)
    curt = [m if m["role"] == "user" else assistant(f"No idea, {n}.") for n, m in enumerate(talk)]
    runs = [
        conversation([system(), *talk], session=None),
        conversation([system("Answer like a pirate."), *curt], session=None),
    ]
    turns = turns_in_order([line for pair in zip(*runs, strict=True) for line in pair])
    assert [turn.session.id for turn in turns] == ["inferred-1", "inferred-2"] * 3


def test_one_question_that_another_user_also_asks_joins_nothing():
    talk = small_talk(3)
    other = record([system("Answer like a pirate."), talk[2]], "Arr, no idea.", session=None)
    assert len(analyse([*conversation([system(), *talk], session=None), other]).trace.sessions) == 2
