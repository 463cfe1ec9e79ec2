import pytest

from tests.builders import assistant, conversation, record, small_talk, system, tool_use, user, write

SAID = [system(), user("My budget is 5000."), assistant("Noted."), *small_talk(2)]


def ending_with(*messages, session="s1"):
    return [
        *conversation(SAID, session=session),
        record([system(), *messages, user("and then?")], session=session),
    ]


def answer(cli, records, text, *flags):
    (found,) = cli("why", text, write(records), "--json", *flags).json["threads"]
    return found


def test_a_text_that_is_there(cli):
    found = answer(cli, ending_with(), "BUDGET  is", "--turn", "2")
    assert (found["status"], found["turn"], found["buried"]) == ("present", 2, False)
    assert [(copy["place"], copy["partition"]) for copy in found["copies"]] == [("messages[1]", "user")]


def test_a_text_that_is_there_in_other_words(cli):
    found = answer(cli, ending_with(system("Summary: can spend 5k")), "5000")
    assert [(copy["partition"], copy["reworded"]) for copy in found["copies"]] == [("summary", True)]


@pytest.mark.parametrize(
    ("kept", "cause"),
    [([system("Summary: shopping")], "summarised"), (SAID[3:], "trimmed"), ([], "restarted")],
)
def test_when_and_how_it_left(cli, kept, cause):
    found = answer(cli, ending_with(*kept), "5000")
    assert (found["status"], found["first_turn"], found["left_turn"], found["cause"]) == ("gone", 1, 4, cause)


def test_a_text_cut_from_a_tool_result(cli):
    call, result = tool_use("stock", {}, "rows and more rows " * 20 + "the warranty ends soon")
    short = result | {"content": result["content"][:100]}
    records = [
        record([*SAID[:2], call, result]),
        record([*SAID[:2], call, short, assistant("Hm."), user("so?")]),
    ]
    assert answer(cli, records, "warranty")["cause"] == "cut"


def test_digits_that_remain_by_chance_do_not_hide_the_loss(cli):
    records = ending_with(system("Summary: shopping"), *tool_use("stock", {}, '{"units": 5000}'))
    out = " ".join(cli("why", "5000", write(records)).out.split())
    assert "tool_results stock" in out
    assert "has been lost since turn 4" in out


def test_a_number_is_not_found_inside_a_longer_one(cli):
    assert answer(cli, ending_with(), "500")["status"] == "never"


def test_a_text_that_comes_later(cli):
    found = answer(cli, ending_with(), "bridges", "--turn", "1")
    assert (found["status"], found["first_turn"]) == ("later", 3)


def test_buried(cli):
    padding = [tool_use("read", {}, f"{word} " * 9_000) for word in ("cat", "dog")]
    records = [record([system(), user("hello"), *padding[0], user("the key is under the mat"), *padding[1]])]
    assert answer(cli, records, "under the mat")["buried"]
    assert not answer(cli, records, "hello")["buried"]


def test_a_log_that_starts_in_mid_conversation(cli):
    records = ending_with(system("Summary: shopping"))[-1:]
    assert answer(cli, records, "5000")["status"] == "unknown"
    assert "part of the conversation is not in the log" in cli("why", "5000", write(records)).out


def test_all_sessions_are_searched(cli):
    other = conversation([system(), *small_talk(1, "topic")], session="other")
    path = write([*other, *ending_with(system("Summary: shopping"), session="mine")])
    out = cli("why", "5000", path).out
    assert "first appeared at turn 1, and was summarised away at turn 4" in out
    assert "$ ctxdbg diff turn3 turn4 --session mine" in out
    assert "any of the 2 threads" in cli("why", "zebra", path).out


def test_wrong_usage(cli):
    path = write(ending_with())
    assert cli("why", " ", path).status == 2
    result = cli("why", "5000", path, "--turn", "9")
    assert result.status == 2
    assert "turns 1–4" in result.err


def test_it_says_how_far_back_a_text_lies(cli):
    talk = [user("The code word is heron."), assistant("Noted."), *small_talk(3), user("word " * 1_000)]
    (answer,) = cli("why", "heron", write(conversation(talk)), "--json").json["threads"]
    (copy,) = answer["copies"]
    assert copy["turns_back"] == 4
    assert 1_000 < copy["tokens_back"] < 1_150
