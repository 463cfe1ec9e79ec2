import pytest

from tests.builders import assistant, findings, record, system, tool_call, tool_result, user
from tests.exchange_builders import APIS, exchange

RULE = "broken-history"
ENGLISH = [
    (
        "Recommend three novels set at sea.",
        "Try Moby-Dick, The Sea-Wolf, or Master and Commander for a start.",
    ),
    ("Which one is the shortest?", "The Sea-Wolf is the shortest, at roughly three hundred pages in print."),
    ("Who wrote it?", "Jack London wrote that novel, and published the book in the year 1904."),
    ("Is there a film version?", "Several exist, and the 1941 picture with Robinson is the best known."),
]
CHINESE = [
    ("推荐三本写大海的小说。", "可以读《白鲸》《海狼》和《老人与海》，都是很好的入门作品。"),
    ("第二本讲的是什么？", "讲一位书生被捕猎海豹的船救起之后，与残暴船长周旋的故事。"),
    ("作者是谁？", "作者是美国作家杰克·伦敦，这部小说出版于一九零四年。"),
    ("有没有改编成电影？", "改编过好几次，其中一九四一年的版本最为有名。"),
]


def chat(api, talk, history_of):
    """An application that builds each request's history from the exchanges so far."""
    return [
        exchange(api, [("system", "You are a librarian."), *history_of(talk[:n]), ("user", question)], answer)
        for n, (question, answer) in enumerate(talk)
    ]


def saved(pairs, reply=lambda text: ("assistant", text)):
    return [event for question, answer in pairs for event in (("user", question), reply(answer))]


def seen(records):
    return [(finding.subject, finding.severity, finding.turn.number) for finding in findings(RULE, records)]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("talk", [ENGLISH, CHINESE], ids=["en", "zh"])
@pytest.mark.parametrize(
    ("history_of", "subject", "turn"),
    [
        (lambda pairs: [], "no history", 2),
        (lambda pairs: saved(pairs[:1]), "unsaved exchanges", 3),
        (lambda pairs: saved(pairs, lambda _: ("assistant", "[object Object]")), "replaced replies", 2),
        (lambda pairs: saved(pairs, lambda text: ("assistant", text[:9])), "cut replies", 2),
        (lambda pairs: saved(pairs, lambda text: ("user", text)), "replies saved as the user's", 2),
    ],
)
def test_a_request_that_lacks_the_last_exchange(api, talk, history_of, subject, turn):
    assert seen(chat(api, talk, history_of)) == [(subject, "warning", turn)]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("talk", [ENGLISH, CHINESE], ids=["en", "zh"])
@pytest.mark.parametrize(
    "history_of",
    [
        saved,
        lambda pairs: saved(pairs[-1:]),
        lambda pairs: saved(pairs, lambda text: ("assistant", f"**Librarian:** {text}\n\nSources: [1]")),
        lambda pairs: [("user", "\n".join(f"Q: {q}\nA: {a}" for q, a in pairs) or "No history yet.")],
    ],
)
def test_a_history_in_any_form_is_sound(api, talk, history_of):
    assert not seen(chat(api, talk, history_of))


def test_a_history_that_lags_one_exchange_behind():
    assert [s[0] for s in seen(chat("openai-chat", ENGLISH, lambda pairs: saved(pairs[:-1])))] == [
        "no history",
        "unsaved exchanges",
    ]


def test_a_history_that_is_lost_once_shows_by_the_follow_up():
    assert seen(chat("openai-chat", ENGLISH[:3], lambda pairs: saved(pairs) if len(pairs) < 2 else [])) == [
        ("no history", "warning", 3)
    ]


def test_a_log_without_replies_shows_a_chat_without_history():
    records = [record([system(), user(text)]) for text in ("My name is Ada.", "What is my name?")]
    assert seen(records) == [("no history", "warning", 2)]


@pytest.mark.parametrize(
    "tasks",
    [
        ["Translate: And then it rained.", "Translate: It was late.", "Translate: Why did they go?"],
        ["Write a haiku about rain.", "Write a function that sorts names.", "Draft a note for the landlord."],
        ["My printer jams all day, so how do I fix it", "The parcel came late and it was wet"],
        ["翻译：那它呢？", "翻译：刚才下雨了。", "写一首关于春天的诗。"],
    ],
)
def test_an_agent_that_is_handed_a_fresh_task_each_time(tasks):
    records = [
        record([system(), user(task)], f"Here is the work for task {n}.") for n, task in enumerate(tasks)
    ]
    assert {severity for _, severity, _ in seen(records)} <= {"note"}


def test_a_router_or_a_checker_beside_the_chat_needs_no_history():
    records = []
    for main, (question, _) in zip(chat("openai-chat", ENGLISH, saved), ENGLISH, strict=True):
        records += [
            record([system("Route it."), user(question)], "library", agent="router"),
            record([system("Check it."), user(question)], "This message breaks no policy.", agent="guard"),
            main | {"agent": "librarian"},
        ]
    assert not seen(records)


def test_a_user_who_edits_their_last_message():
    history = [system(), user(ENGLISH[0][0]), assistant(ENGLISH[0][1])]
    edits = ["Which one is the shortest?", "Which one is the longest?", "Which one is the oldest?"]
    later = [record([*history, user(text)], "That would be Moby-Dick, I believe.") for text in edits]
    assert not seen([record(history[:2], history[2]), *later])


def test_only_the_answer_of_a_reply_with_reasoning_or_fields_is_saved():
    for wrap in ("<think>Let me weigh the many options here.</think>{}", '{{"mood": "calm", "text": "{}"}}'):
        records = [
            exchange("openai-chat", [("system", "Help."), *saved(ENGLISH[:n]), ("user", q)], wrap.format(a))
            for n, (q, a) in enumerate(ENGLISH)
        ]
        assert not seen(records)


def test_the_question_is_trimmed_while_its_tools_run():
    question, first, second = user("Which shelf has atlases?"), tool_call("find"), tool_call("locate")
    run = [first, tool_result(first, "atlases: 3"), second, tool_result(second, "shelf 9")]
    start = [record([system(), question], first), record([system(), question, *run[:2]], second)]
    assert seen([*start, record([system(), *run], "What do you need?")]) == [
        ("question of the run in progress", "warning", 3)
    ]
    assert not seen([*start, record([system(), question, *run[2:]], "Shelf 9.")])


@pytest.mark.parametrize("api", APIS)
def test_a_tool_call_that_is_never_sent_back_is_made_again(api):
    story, call = [("system", "Help."), ("user", "哪些商品缺货？")], ("call", "stock", {"city": "Oslo"})
    looping = [exchange(api, story, call, ["stock"]) for _ in range(3)]
    (found,) = findings("repeated-call", looping)
    assert (found.severity, found.turn.number, found.tool) == ("warning", 2, "stock")
    assert not seen(looping)
    assert [finding.severity for finding in findings("repeated-call", looping[:2])] == ["note"]


@pytest.mark.parametrize(
    ("history_of", "subject"),
    [
        (lambda pairs: "", "no history"),
        (lambda pairs: "".join(f"Human: {q}\nAI: \n" for q, _ in pairs), "unsaved replies"),
        (lambda pairs: "".join(f"Human: {q}\nAI: {a}\n" for q, a in pairs), None),
    ],
)
def test_a_dialogue_that_is_sent_as_one_string(history_of, subject):
    template = "A human talks with a helpful librarian.\n\nSo far:\n{}Human: {}\nAI:"
    records = [
        record([user(template.format(history_of(ENGLISH[:n]), q))], a) for n, (q, a) in enumerate(ENGLISH)
    ]
    assert [name for name, severity, _ in seen(records) if severity != "note"] == (
        [subject] if subject else []
    )


def test_questions_are_replaced_or_only_the_last_chunk_of_each_reply_is_saved():
    def subjects(change):
        return [found[0] for found in seen(chat("gemini", ENGLISH, lambda pairs: saved(map(change, pairs))))]

    assert subjects(lambda pair: ("true", pair[1])) == ["replaced questions"]
    assert subjects(lambda pair: (pair[0], pair[1][-6:])) == ["cut replies"]


@pytest.mark.parametrize(
    ("stored", "subject"),
    [
        (lambda reply: reply, None),
        (lambda reply: reply | {"content": None}, "text beside tool calls"),
        (lambda reply: reply | {"tool_calls": reply["tool_calls"][:1]}, "parallel tool calls"),
        (
            lambda reply: (
                reply
                | {
                    "tool_calls": [
                        tool_call("find", {}, c["id"])["tool_calls"][0] for c in reply["tool_calls"]
                    ]
                }
            ),
            "arguments of tool calls",
        ),
    ],
)
def test_a_reply_that_calls_tools_is_saved_whole(stored, subject):
    history, records = [system(), user("Find all atlases.")], []
    for floor in range(3):
        calls = [tool_call("find", {"floor": floor, "wing": wing})["tool_calls"][0] for wing in "AB"]
        reply = assistant(f"I will now search floor {floor} for them.") | {"tool_calls": calls}
        records.append(record(history, reply))
        copy = stored(reply)
        history = [*history, copy, *(tool_result({"tool_calls": [c]}, c["id"]) for c in copy["tool_calls"])]
    assert [found[0] for found in seen(records)] == ([subject] if subject else [])


def test_examples_ahead_of_unrelated_questions_are_no_history():
    examples = [system(), user("Capital of Peru?"), assistant("It is Lima, on the coast.")]
    asked = ["Largest desert?", "Who painted Guernica?", "Author of Emma?"]
    records = [record([*examples, user(text)], f"Here is answer number {n}.") for n, text in enumerate(asked)]
    assert [severity for _, severity, _ in seen(records)] == ["note"]


def test_only_the_improved_draft_is_saved():
    records = []
    for n, (question, answer) in enumerate(ENGLISH):
        story, draft = (
            [("system", "Help."), *saved(ENGLISH[:n]), ("user", question)],
            f"A rough first draft, no. {n}.",
        )
        again = [*story, ("assistant", draft), ("user", "Improve your answer.")]
        records += [exchange("anthropic", story, draft), exchange("anthropic", again, answer)]
    assert not seen(records)


@pytest.mark.parametrize(
    ("saved", "subject"),
    [
        (lambda talk, q, a: [assistant(q), user(a)], "replies saved as the user's"),
        (lambda talk, q, a: [user(q), assistant(a[:12] + a[:18] + a)], "replies with repeated text"),
        (
            lambda talk, q, a: [user(q), assistant(" ".join(reply for _, reply in talk))],
            "replies with repeated text",
        ),
    ],
    ids=["swapped roles", "cumulative chunks", "buffer never emptied"],
)
def test_replies_are_saved_under_the_wrong_role_or_with_repeats(saved, subject):
    records, history = [], []
    for n, (question, answer) in enumerate(ENGLISH):
        records.append(record([*history, user(question)], answer))
        history += saved(ENGLISH[: n + 1], question, answer)
    assert subject in [name for name, _, _ in seen(records)]


@pytest.mark.parametrize(
    ("told", "asked"),
    [("I'm Dana and I live in Graz.", "Where do I live?"), ("我是小林，住在成都。", "我住在哪里？")],
)
def test_a_user_asks_what_they_just_said_but_a_translator_needs_no_history(told, asked):
    def severities(prompt):
        lines = [record([system(prompt), user(text)], "That is good to know.") for text in (told, asked)]
        return [severity for _, severity, _ in seen(lines)]

    assert severities("You are a friendly assistant.") == ["warning"]
    assert severities("Translate each message into French.") == []


@pytest.mark.parametrize("talk", [ENGLISH, CHINESE], ids=["en", "zh"])
def test_a_history_that_stopped_growing_is_a_note_without_ids(talk):
    def without_ids(history_of):
        return [line | {"session_id": None} for line in chat("openai-chat", talk, history_of)]

    assert seen(without_ids(lambda pairs: saved(pairs[:1]))) == [("unsaved exchanges", "note", 3)]
    assert not seen(without_ids(saved))
