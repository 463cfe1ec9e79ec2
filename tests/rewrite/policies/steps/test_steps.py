import json

import pytest

from ctxdbg import Policy
from ctxdbg.config import Config, bind
from tests.builders import (
    assistant,
    small_talk,
    system,
    tool_call,
    tool_definition,
    tool_result,
    tool_use,
    user,
)

ROWS = [{"name": f"lamp {n}", "price": 100 + n, "blurb": "bright and warm"} for n in range(300)]
PASSAGES = [
    f"The {topic} policy runs to some length, and says a good deal about {topic}."
    for topic in ("refund", "postage", "warranty")
]


def sent(messages, model="gpt-4o", **steps):
    return Policy.from_config(**steps).apply({"model": model, "messages": messages})["messages"]


def result_sent(content, **steps):
    text = content if isinstance(content, str) else json.dumps(content)
    return sent([user("Look."), *tool_use("search", {}, text)], **steps)[-1]["content"]


def evidence(*passages):
    return system("Evidence:\n" + "\n".join(f"[{n}] {text}" for n, text in enumerate(passages, 1)))


def moved(text):
    return user(f"<context>\n{text}\n</context>")


def test_a_capped_list_keeps_its_total_and_first_rows():
    short = json.loads(result_sent(ROWS, cap_results=200))
    assert short["total"] == 300
    assert 5 <= len(short["first"]) <= 15
    assert short["first"] == ROWS[: len(short["first"])]


def test_a_capped_object_keeps_the_fields_behind_its_rows():
    short = json.loads(result_sent({"rows": ROWS, "sum": 74850, "status": "partial"}, cap_results=200))
    assert (short["rows"][0], short["sum"], short["status"]) == (ROWS[0], 74850, "partial")
    assert "of 300 items" in short["rows"][-1]


def test_capped_text_keeps_whole_lines_from_both_ends():
    lines = [f"step {n} passed" for n in range(900)] + ["ValueError: no such lamp"]
    short = result_sent("\n".join(lines), cap_results=200).splitlines()
    assert (short[0], short[-1]) == (lines[0], lines[-1])
    assert [line[:10] for line in short if line not in lines] == ["[truncated"]
    assert len(short) < 60


def test_json_that_is_nested_too_deeply_is_capped_as_text():
    deep = "[" * 900 + "1," * 3000 + "1" + "]" * 900
    assert len(result_sent(deep, recommended=True, cap_results=100, keep_fields={"search": ["a"]})) < 1000


def test_a_cap_does_not_cut_a_pin():
    policy = Policy(bind(Config, {"pins": ["lamp 150"], "policy": {"cap_results": 100}}))
    request = policy.apply({"messages": [user("Look."), *tool_use("search", {}, json.dumps(ROWS))]})
    assert "lamp 150" in request["messages"][-1]["content"]
    assert "lamp 149" not in request["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"status": "ok", "took": 3, "hits": ROWS[:1]}, {"status": "ok", "hits": [{"price": 100}]}),
        ({"error": "no index", "hint": "rebuild"}, {"error": "no index", "hint": "rebuild"}),
        ({"answer": "none of the fields"}, {"answer": "none of the fields"}),
    ],
)
def test_listed_fields_are_kept_and_errors_stay_whole(content, expected):
    assert json.loads(result_sent(content, keep_fields={"sea*": ["price"]})) == expected


def test_noise_goes_and_the_status_stays():
    short = result_sent({"status": 503, "request_id": "req_8f2a91c4d7e6", "price": 4}, strip_noise=True)
    assert json.loads(short) == {"status": 503, "price": 4}


def test_the_only_id_of_a_row_is_no_noise():
    rows = [{"request_id": "req_8f2a91c4d7e6", "days": 3}, {"request_id": "req_17b0c5e9a2f4", "days": 1}]
    assert json.loads(result_sent(rows, strip_noise=True)) == rows


@pytest.mark.parametrize(
    ("place", "kept"), [("site/index.html", True), ("https://shop.test/index.html", False)]
)
def test_markup_stays_in_a_file_and_goes_from_a_fetched_page(place, kept):
    page = "<html><body>" + '<div class="row"><span class="name">lamp</span></div>' * 20 + "</body></html>"
    result = sent([user("Look."), *tool_use("read", {"from": place}, page)], strip_noise=True)[-1]["content"]
    assert "lamp" in result
    assert ("<div" in result) is kept


def test_repeated_failures_become_one_line():
    tries = [m for n in range(4) for m in tool_use("search", {}, f"Error: timed out (request {n})")]
    assert sent([user("Look."), *tries], merge_failures=True) == [
        user("Look."),
        tries[-2],
        tool_result(tries[-2], "search failed 4 times; last: Error: timed out (request 3)"),
    ]


def test_merged_failures_say_what_else_was_tried():
    tries = [
        m for town in ("Oslo", "Oslo", "Bergen") for m in tool_use("search", {"in": town}, "Error: down")
    ]
    line = sent([user("Look."), *tries], merge_failures=True)[-1]["content"]
    assert line.startswith("search failed 3 times; last: Error: down (also tried: ")
    assert (line.count("Oslo"), line.count("Bergen")) == (1, 0)


def test_failures_with_another_http_status_stay():
    results = ("Error: request failed, HTTP 404", "Error: request failed, HTTP 503")
    messages = [user("Look."), *(m for text in results for m in tool_use("search", {}, text))]
    assert sent(messages, merge_failures=True) == messages


@pytest.mark.parametrize("between", ["Error: that query has no valid syntax", "3 lamps"])
def test_failures_with_progress_between_them_stay(between):
    results = ("Error: timed out", between, "Error: timed out")
    messages = [user("Look."), *(m for text in results for m in tool_use("search", {}, text))]
    assert sent(messages, merge_failures=True) == messages


def test_a_failed_call_with_reasoning_stays_with_a_short_result():
    first = tool_call("search") | {"reasoning_content": "Try it."}
    messages = [
        user("Look."),
        first,
        tool_result(first, "Error: down"),
        *tool_use("search", {}, "Error: down"),
    ]
    merged = sent(messages, merge_failures=True)
    assert merged[1] == first
    assert "down" not in merged[2]["content"]


@pytest.mark.parametrize(("model", "kept"), [("qwen3", False), ("deepseek-chat", True)])
def test_earlier_reasoning_goes_unless_the_provider_needs_it(model, kept):
    old, new = (tool_call("search") | {"reasoning_content": "Hmm."} for _ in range(2))
    earlier = [user("One."), old, tool_result(old, "1"), assistant("<think>So.</think>It is 1.")]
    messages = sent([*earlier, user("Two."), new, tool_result(new, "2")], model, drop_reasoning=True)
    assert ("reasoning_content" in messages[1]) is kept
    assert messages[3] == assistant("It is 1.")
    assert messages[5] == new


def test_a_copy_points_to_the_first_only_while_that_is_there():
    page = "The lamp is bright and warm. " * 30
    start = [user("Read."), *tool_use("read", {}, page), assistant("Done."), *small_talk(2)]
    messages = [*start, user("Again."), *tool_use("read", {}, page)]
    assert [
        page in (m["content"] or "") for m in sent(messages, drop_duplicates=True) if m["role"] == "tool"
    ] == [True, False]
    assert sent(messages, drop_duplicates=True, keep_turns=1, batch=1)[-1]["content"] == page


def test_the_newest_user_message_is_never_a_pointer():
    page = user("The lamp is bright and warm. " * 30)
    messages = [page, assistant("Yes."), page, *tool_use("read", {}, "3")]
    assert sent(messages, drop_duplicates=True) == messages
    assert sent([*messages, assistant("Yes."), user("So?")], drop_duplicates=True)[2] != page


@pytest.mark.parametrize(("model", "place"), [("gpt-4o", -1), ("qwen3", 1), ("mistral-large", 0)])
def test_in_a_run_of_calls_the_time_goes_where_the_model_takes_it(model, place):
    messages = [system("Be brief. It is 10:30:15"), user("Look."), *tool_use("read", {}, "3")]
    assert "10:30:15" in sent(messages, model, stable_first=True)[place]["content"]


def test_older_copies_of_retrieved_text_go():
    refund, postage, warranty = PASSAGES
    rest = [user("One?"), assistant("Yes."), evidence(warranty, postage), user("Two?")]
    assert sent([system(), evidence(refund, postage), *rest], drop_duplicates=True) == [
        system(),
        evidence(refund),
        *rest,
    ]


def test_the_cap_on_retrieval_favours_the_newest_and_first_chunks():
    talk = [user("One?"), assistant("Yes.")]
    messages = [evidence("An old passage."), *talk, evidence(*PASSAGES), user("Two?")]
    assert sent(messages, cap_retrieval=45) == [*talk, evidence(*PASSAGES[:2]), user("Two?")]


def test_only_tools_in_use_are_sent_once_the_task_has_shown_them():
    def names(messages, **fields):
        tools = [tool_definition(name) for name in ("search", "refund", "mail")]
        request = Policy.from_config(used_tools=True).apply({"messages": messages, "tools": tools, **fields})
        return [tool["function"]["name"] for tool in request["tools"]]

    early = [user("Look."), *tool_use("search", {}, "3")]
    late = [*early, assistant("3"), *small_talk(4), user("More.")]
    assert names(early) == ["search", "refund", "mail"]
    assert names(late) == ["search"]
    assert names(late, tool_choice={"type": "function", "function": {"name": "mail"}}) == ["search", "mail"]


def test_the_time_goes_behind_the_history_and_retrieved_text_stays():
    prompt = system("Be brief. The time is 2026-03-01 10:30.\nWe open at 09:00.")
    messages = sent([prompt, evidence(*PASSAGES), *small_talk(1), user("Now?")], stable_first=True)
    assert messages == [
        system("Be brief. \nWe open at 09:00."),
        evidence(*PASSAGES),
        *small_talk(1),
        moved("The time is 2026-03-01 10:30."),
        user("Now?"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "It is 10:30:15",
        "It's now 9:41 a.m.",
        "Today is Jan. 5, 2026, 10:00.",
        "Current date and time: 2026-01-05T10:00:00Z",
        "- Current time: Monday, 5 January 2026 10:00 (Europe/Oslo)",
        "今天是1月5日10点30分。",
        "现在是北京时间 2026-01-05 10:00",
    ],
)
def test_a_line_that_only_tells_the_time_goes_behind_the_history(line):
    messages = sent([system(f"{line}\nBe brief."), *small_talk(1), user("Now?")], stable_first=True)
    assert (messages[0]["content"].strip(), messages[-2]) == ("Be brief.", moved(line))


@pytest.mark.parametrize(
    "line",
    [
        "The check-in time is 15:00.",
        "If the time is 18:00 or later, say so.",
        "Mind the deadline. It is 17:00.",
        "Time: 15:00",
        "Current user: u-4821",
        "The time is 10:00 on 5 January 2026, and you must be polite.",
        "今天是1月5日10点30分，请保持礼貌。",
    ],
)
def test_a_line_that_may_say_more_stays(line):
    messages = [system(f"Be brief.\n{line}"), *small_talk(1), user("Now?")]
    assert sent(messages, stable_first=True) == messages


def test_a_readme_with_an_html_header_keeps_its_text():
    header = '<div align="center"><img src="logo.png"><h1>lamp</h1></div>\n\n'
    readme = header + "## Install\n\nRun `pip install lamp`, and then import it.\n\n" * 50
    messages = [user("Look."), *tool_use("read", {"path": "README.md"}, readme)]
    assert sent(messages, strip_noise=True)[-1]["content"] == readme
