import json

import pytest

from tests.budget_builders import claude, prose
from tests.builders import assistant, conversation, findings, record, small_talk, system, tool_use, user

RULE = "duplicate-content"


def evidence(*seeds, label="Evidence: ", chinese=False):
    return system(
        label + json.dumps([{"text": prose(260, seed, chinese), "source": "a.md"} for seed in seeds])
    )


def test_history_of_short_messages_appended_twice():
    talk = small_talk(20)
    lines = [record([*talk, user("and?")], "ok"), record([*talk, *talk, user("more?")], "ok")]
    assert [(finding.subject, finding.turn.number) for finding in findings(RULE, lines)] == [("history", 2)]
    assert not findings(RULE, conversation(talk))


@pytest.mark.parametrize("style", [{}, {"label": "参考资料：", "chinese": True}])
def test_a_chunk_retrieved_again_among_others(style):
    first = [evidence(1, 2, **style), user("one")]
    (finding,) = findings(RULE, conversation([*first, assistant("ok"), evidence(3, 1, **style), user("two")]))
    assert (finding.subject, finding.turn.number) == ("retrieval", 2)
    replaced = [user("one"), assistant("ok"), evidence(3, 1, **style), user("two")]
    assert not findings(RULE, [record(first, "ok"), record(replaced)])


def test_the_same_result_twice_from_200_tokens():
    def twice(text):
        return conversation(
            [user("go"), *tool_use("read", {"n": 1}, text), *tool_use("read", {"n": 2}, text)]
        )

    assert [finding.tool for finding in findings(RULE, twice(prose(220)))] == ["read"]
    assert not findings(RULE, twice(prose(150)))


def test_a_document_in_both_the_prompt_and_the_question():
    document = f"{prose(120, 1)}\n\n{prose(120, 2)}"
    assert findings(RULE, [claude([user(f"{document}\n\nWhy?")], system=f"Be brief.\n\n{document}")])


def test_a_call_that_the_model_repeats_is_not_the_applications_copy():
    script = {"command": prose(400)}
    assert not findings(
        RULE, conversation([user("go"), *tool_use("sh", script, "1"), *tool_use("sh", script, "2")])
    )


def test_a_copy_on_a_rewound_branch_is_gone():
    start, text = small_talk(3), prose(300)
    tries = ([*start, user(text), assistant(answer), user("go on")] for answer in ("first", "second"))
    lines = [*conversation(start), *(line for tried in tries for line in conversation(tried)[3:])]
    assert not findings(RULE, lines)


def test_a_hit_that_a_search_tool_returns_again():
    shared, first, second = (
        " ".join(f"{topic}{n}" for n in range(200)) for topic in ("river", "hill", "lake")
    )
    results = [json.dumps({"hits": [shared, own]}) for own in (first, second)]
    messages = [
        user("Go"),
        *(m for n, result in enumerate(results) for m in tool_use("search", {"q": n}, result)),
    ]
    (found,) = findings("duplicate-content", conversation(messages))
    assert (found.turn.number, found.tool) == (3, "search")


def test_a_short_exchange_that_is_saved_again():
    talk = small_talk(2)
    lines = [*conversation(talk), record([*talk[:2], *talk, user("and?")], "ok")]
    (found,) = findings(RULE, lines)
    assert found.severity == "warning"
    assert "appear twice at turn 3" in found.message


def test_a_question_that_is_asked_and_answered_again_is_no_copy():
    exchange = small_talk(1)
    assert not findings(RULE, conversation([*exchange * 3, user("and?")]))


def test_history_sent_beside_previous_response_id():
    def second(items):
        first = {"request": {"input": [user("Name a river in Spain")]}, "session_id": "s"}
        first["response"] = {"id": "r1", "output": [assistant("The Ebro is one.")]}
        return [first, {"request": {"input": items, "previous_response_id": "r1"}, "session_id": "s"}]

    (found,) = findings(
        RULE, second([user("Name a river in Spain"), assistant("The Ebro is one."), user("More")])
    )
    assert "server already holds" in found.fix
    assert not findings(RULE, second([user("More")]))


@pytest.mark.parametrize("chinese", [False, True])
def test_a_result_that_repeats_its_output_in_escaped_form(chinese):
    output = "\n".join(prose(30, seed, chinese) for seed in range(12))

    def run(metadata):
        return conversation(
            [user("go"), *tool_use("sh", {}, f"{output}\n<meta>{json.dumps(metadata)}</meta>")]
        )

    assert [found.subject for found in findings(RULE, run({"output": output}))] == ["within sh"]
    assert not findings(RULE, run({"log": "\n".join(prose(30, seed, chinese) for seed in range(20, 32))}))


def test_the_newest_message_is_saved_and_then_appended_again():
    talk = small_talk(3)

    def chat(copies):
        return [record([*talk[: 2 * n], *[talk[2 * n]] * copies[n]], talk[2 * n + 1]) for n in range(3)]

    (found,) = findings(RULE, chat([2, 2, 2]))
    assert (found.subject, found.severity, found.revision) == ("newest message", "warning", 3)
    assert not findings(RULE, chat([1, 2, 1]))


def test_a_summariser_is_not_blamed_for_the_copies_that_it_quotes():
    talk, listing = small_talk(4), prose(260)
    transcript = "\n\n".join([*(message["content"] for message in talk), listing, listing])
    asking = record([user(f"Boil this down.\n{transcript}")], summary := prose(40, 2))
    before = [*conversation([system(), *talk]), asking]
    assert findings(RULE, before)
    assert not findings(RULE, [*before, record([system(), user(f"Summary: {summary}"), user("Go on.")])])
