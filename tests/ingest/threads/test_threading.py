from itertools import chain, zip_longest

import pytest

import ctxdbg
from ctxdbg.model import Missing
from tests.builders import (
    analyse,
    assistant,
    conversation,
    record,
    small_talk,
    system,
    tool_use,
    turns_of,
    user,
    write,
)


def arrangement(records):
    """The lines of each thread."""
    threads = ctxdbg.load(write(records)).threads()
    return {(thread.session.id, thread.name): [turn.call.line for turn in thread.turns] for thread in threads}


def turns(records):
    return list(ctxdbg.load(write(records)).turns())


def interleave(*logs):
    return [line for line in chain.from_iterable(zip_longest(*logs)) if line]


def windowed(messages, keep, head=(), replies=False):
    ends = range(1, len(messages), 2)
    return [
        record([system(), *head, *messages[:end][-keep:]], messages[end] if replies else None, session=None)
        for end in ends
    ]


@pytest.mark.parametrize("keep", [3, 5, 99])
@pytest.mark.parametrize("replies", [False, True])
def test_interleaved_users_without_ids_are_told_apart(keep, replies):
    head = [system("Key facts: []"), system("Summary: ")]
    logs = [windowed(small_talk(4, topic), keep, head, replies) for topic in ("red", "blue", "green")]
    assert list(arrangement(interleave(*logs)).values()) == [[1, 4, 7, 10], [2, 5, 8, 11], [3, 6, 9, 12]]


def test_users_who_open_with_the_same_words_get_a_session_each():
    logs = [
        windowed([user("Hi"), assistant("Hello!"), *small_talk(2, topic)], 99) for topic in ("red", "blue")
    ]
    assert list(arrangement(interleave(*logs)).values()) == [[1, 3, 5], [2, 4, 6]]


@pytest.mark.parametrize("replies", [False, True])
def test_so_do_hundreds_of_them(replies):
    talks = [[user("Hi"), assistant(f"Hello, guest {n}!"), *small_talk(1, f"topic {n}")] for n in range(200)]
    found = arrangement(interleave(*(windowed(talk, 99, replies=replies) for talk in talks)))
    assert list(found.values()) == [[line, line + 200] for line in range(1, 201)]


def test_the_same_conversation_run_twice_is_two_sessions():
    once = windowed(small_talk(3), 99, replies=True)
    assert list(arrangement(once + once).values()) == [[1, 2, 3], [4, 5, 6]]


def test_shared_examples_join_nobody():
    examples = [user("Translate this sentence: good morning"), assistant("Bonjour, and a good day to you")]
    records = [
        record([system(), *examples, user(f"Translate: {word}")], session=None) for word in ("cat", "dog")
    ]
    assert len(arrangement(records)) == 2


def test_a_question_that_loses_its_template_still_joins():
    records = [
        record([system(), user("Answer kindly -> what does delivery cost? <- thanks")], session=None),
        record(
            [system(), user("what does delivery cost?"), assistant("Nothing."), user("Good")], session=None
        ),
    ]
    assert list(arrangement(records).values()) == [[1, 2]]


def test_a_summary_joins_its_only_possible_source_as_a_guess():
    after = record([system(), system("Summary: they talked."), user("Go on")], session=None)
    last = turns([*windowed(small_talk(3), 99), after])[-1]
    assert (last.number, last.doubtful, last.session.identity) == (4, True, "inferred")


@pytest.mark.parametrize(
    ("summary", "expected"),
    [("they talked.", [[1, 3], [2, 4], [5]]), ("asked on violin lessons.", [[1, 3], [2, 4, 5]])],
)
def test_a_summary_with_two_possible_sources_joins_only_the_one_it_names(summary, expected):
    logs = [windowed(small_talk(2, topic), 99) for topic in ("red wine", "violin lessons")]
    after = record([system(), system(f"Summary: {summary}"), user("Go on")], session=None)
    assert list(arrangement([*interleave(*logs), after]).values()) == expected


def test_with_an_id_a_call_that_shares_no_history_stays_in_main():
    records = [*conversation([system(), *small_talk(2)]), record([system(), user("And now?")])]
    assert arrangement(records) == {("s1", "main"): [1, 2, 3]}


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_call_with_another_prompt_and_no_shared_history_is_a_side_thread(place):
    records = conversation([system(), *small_talk(2)])
    records.insert(place, record([system("Write a five-word title."), user("Chat: shopping")], "A title"))
    assert arrangement(records)["s1", "side-1"] == [place + 1]


def test_a_changing_unmarked_memory_and_a_stock_phrase_keep_one_thread():
    memories = ["wants red wine", "asked for a table by the river", "is bringing four friends from school"]
    first, second, third = ([system("Book tables."), system(memory)] for memory in memories)
    records = [
        record([*first, user("Yes please.")], "Which one?"),
        record([*second, user("The small one")], "How many?"),
        record([*second, user("The small one"), assistant("How many?"), user("Five")], "Shall I?"),
        record([*third, user("Yes please.")], "Done."),
    ]
    assert [(turn.thread.name, turn.previous.number) for turn in turns(records)[1:]] == [
        ("main", n) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    "aside",
    [
        lambda talk: [*talk[1:], user("Write a title for the above.")],
        lambda talk: [system("Rewrite the last question as a search query."), *talk[-3:]],
    ],
)
def test_a_call_that_borrows_the_history_is_an_aside_and_breaks_nothing(aside):
    talk = [system(), user("My budget is 5000 at most."), assistant("Noted."), *small_talk(3)]
    records = conversation(talk)
    records.insert(3, record(aside(talk[:-1]), "goods and prices"))
    assert [(turn.previous.number, turn.events) for turn in turns(records)[3:]] == [
        (3, {"aside"}),
        (3, set()),
    ]
    assert ctxdbg.check("trace.jsonl") == []


def test_a_summariser_is_an_aside_and_its_summary_continues_the_conversation():
    talk = [system(), *small_talk(3)]
    summarising = record([*talk[1:], user("Sum up the above.")], "They looked at goods.")
    after = record([system(), system("Summary: They looked at goods."), user("Go on")])
    found = turns([*conversation(talk), summarising, after])
    assert (found[3].events, found[4].previous.number) == ({"aside", "summariser"}, 3)


def test_a_router_that_sees_the_same_history_is_not_main():
    talk = small_talk(3)
    routed = [record([system("Route to: billing or travel."), *talk[:end]], "travel") for end in (1, 3, 5)]
    assert arrangement(interleave(routed, conversation([system(), *talk])))["s1", "main"] == [2, 4, 6]


def test_two_histories_side_by_side_under_one_id_are_two_threads():
    logs = [conversation([system(), *small_talk(3, topic)]) for topic in ("red", "blue")]
    assert arrangement(interleave(*logs)) == {("s1", "main"): [1, 3, 5], ("s1", "side-1"): [2, 4, 6]}


def test_without_ids_an_agent_that_is_handed_a_task_joins_its_callers_session():
    task = "Find the three cheapest laptops"
    lead = conversation(
        [system(), user("Help me shop"), *tool_use("delegate", {"task": task}, "Done")], session=None
    )
    worker = conversation(
        [
            system("Search catalogues."),
            user(task),
            *tool_use("search", {}, "a"),
            *tool_use("search", {}, "b"),
        ],
        session=None,
    )
    assert arrangement([lead[0], *worker, lead[1]]) == {
        ("inferred-1", "main"): [1, 5],
        ("inferred-1", "side-1"): [2, 3, 4],
    }


def test_agents_name_threads_and_parents_may_not_form_a_circle():
    records = [
        record([user("a")], agent="a", parent_agent="b"),
        record([user("b")], agent="b", parent_agent="a"),
    ]
    first, second = ctxdbg.load(write(records)).threads()
    assert (first.name, first.parent, second.parent) == ("a", second, None)


@pytest.mark.parametrize("session", ["s1", None])
def test_a_retry_is_a_turn_and_is_marked(session):
    asked = [system(), user("Hello there")]
    found = turns([record(asked, error="timeout", session=session), record(asked, "Hi", session=session)])
    assert [(turn.number, turn.events) for turn in found] == [(1, {"failed"}), (2, {"retried"})]


def test_an_edited_message_continues_the_turn_before_it():
    talk = [system(), *small_talk(3)]
    found = turns([*conversation(talk), record([*talk[:5], user("No, something else")], "Fine")])
    assert (found[3].previous.number, found[3].events, found[2].events) == (2, {"branched"}, {"rewound"})


def test_a_turn_continues_the_side_of_a_race_that_it_builds_on():
    start = [system(), *small_talk(1)]
    one, other = (
        [user("Add a charger"), assistant("Charger added.")],
        [user("Add a bag"), assistant("Bag added.")],
    )
    records = [record(start[:-1], start[-1]), *(record([*start, ask], reply) for ask, reply in (one, other))]
    found = turns([*records, record([*start, *one, user("Total?")])])
    assert [turn.previous.number for turn in found[1:]] == [1, 1, 2]
    assert [turn.number for turn in found if "rewound" in turn.events] == [3]


def test_runs_that_share_only_their_question_are_at_most_a_guess():
    asked = user("What is the weather like in the capital of France?")
    records = [
        record([asked], "Sunny.", session=None),
        record([asked, assistant("Wet."), user("Oh")], session=None),
    ]
    assert turns(records)[1].doubtful


def test_keeping_only_the_opening_exchange_is_no_rewind():
    talk = [system(), *small_talk(6)]
    assert turns([*conversation(talk), record([*talk[:3], user("And now?")])])[-1].previous.number == 6


@pytest.mark.parametrize(("given", "numbers"), [([11, 12, 14], [11, 12, 14]), ([1, 2, 2], [1, 2, 3])])
def test_given_turn_numbers_hold_only_where_they_rise(given, numbers):
    records = [line | {"turn": n} for line, n in zip(conversation(small_talk(3)), given, strict=True)]
    assert [turn.number for turn in turns(records)] == numbers


def test_calls_are_ordered_by_time_and_then_by_line():
    first, second, third = conversation(small_talk(3))
    records = [third | {"timestamp": 1767607260000}, first | {"timestamp": "2026-01-05T10:00:00Z"}, second]
    assert arrangement(records) == {("s1", "main"): [2, 3, 1]}


def test_a_new_run_starts_a_new_session():
    assert list(arrangement([record([user("Hi")], run_id=run) for run in "ab"])) == [
        ("s1", "main"),
        ("s1#2", "main"),
    ]


def test_a_rotated_log_goes_on_but_another_recording_does_not():
    records = conversation(small_talk(4))
    trace = ctxdbg.load(
        [write(records[:2], "a.jsonl"), write(records[2:], "b.jsonl"), write(records, "c.jsonl")]
    )
    assert [(session.id, len(session.main.turns)) for session in trace.sessions] == [("a/s1", 4), ("c/s1", 4)]


def test_the_server_held_history_is_put_back_without_the_old_instructions():
    answer = {"id": "r1", "output": [{"type": "message", "role": "assistant", "content": "Hello"}]}
    _, linked, unlinked = turns(
        [
            {"request": {"model": "m", "instructions": "Be brief", "input": "Hi"}, "response": answer},
            {"request": {"model": "m", "input": "More", "previous_response_id": "r1"}},
            {"request": {"model": "m", "input": "Else", "previous_response_id": "r0"}},
        ]
    )
    assert (linked.number, [block.text for block in linked.snapshot.blocks()]) == (2, ["Hi", "Hello", "More"])
    assert unlinked.call.request.missing == Missing.HISTORY


def growing(lines, **options):
    """Each prompt is all the lines so far, without labels, and each reply is the next line."""
    return [record([user("\n\n".join(lines[:n]))], lines[n], **options) for n in range(1, len(lines), 2)]


@pytest.mark.parametrize("session", ["s1", None])
def test_a_prompt_that_grows_by_unlabelled_text_is_one_thread(session):
    lines = [message["content"] for message in small_talk(4)]
    turns = turns_of(
        analyse(growing(["Welcome to the shop, what would you like?", *lines[1:]], session=session))
    )
    assert [turn.previous for turn in turns] == [None, *turns[:-1]]
    assert {(turn.role, turn.doubtful) for turn in turns} == {("conversation", False)}


def test_two_prompts_that_grow_side_by_side_are_two_threads():
    guest = [f"I would like to move flight number {n} by a day." for n in range(4)]
    clerk = [f"Seat {n} is free on that later departure." for n in range(4)]
    records = []
    for n in range(1, 4):
        records.append(record([user("\n\n".join(guest[:n]))], clerk[n - 1]))
        records.append(record([user("\n\n".join(clerk[:n]))], guest[n]))
    threads = {turn.thread for turn in turns_of(analyse(records))}
    assert sorted([turn.call.line for turn in thread.turns] for thread in threads) == [[1, 3, 5], [2, 4, 6]]
