import pytest

from tests.builders import assistant, conversation, findings, record, small_talk, system, user

RULE = "broken-history"
TALK = small_talk(4)
NEXT = user("and what else?")


def then(*messages, opening=(), **options):
    return [*conversation([system(), *opening, *TALK], **options), record([*messages, NEXT], **options)]


@pytest.mark.parametrize("session", ["s1", None])
def test_a_window_that_slides_past_the_system_prompt(session):
    (found,) = findings(RULE, then(*TALK[2:], session=session))
    assert (found.turn.number, found.severity, found.subject) == (5, "error", "system prompt")


def test_instructions_are_not_inherited_through_a_response_id():
    answer = {"id": "resp_1", "object": "response", "output": [{"type": "message", **assistant("Hi.")}]}
    first = {"request": {"model": "gpt-5", "instructions": "Be brief.", "input": "hello"}, "response": answer}
    second = {"request": {"model": "gpt-5", "previous_response_id": "resp_1", "input": "go on"}}
    (found,) = findings(RULE, [first, second])
    assert "previous_response_id" in found.fix


@pytest.mark.parametrize(
    "order", [[2, 3, 0, 1, 4, 5, 6, 7], [0, 2, 4, 6, 1, 3, 5, 7], [7, 6, 5, 4, 3, 2, 1, 0]]
)
def test_messages_that_change_order(order):
    (found,) = findings(RULE, then(system(), *(TALK[at] for at in order)))
    assert (found.turn.number, found.subject) == (5, "order")


@pytest.mark.parametrize(
    ("summary", "kind"),
    [
        (system("Summary: 12 messages compressed"), "a placeholder"),
        (system("对话摘要：已压缩12条历史消息"), "a placeholder"),
        (
            user("Here is a summary of the conversation to date:\n\nError generating summary: 429"),
            "an error message",
        ),
        (system("Summary: openai.RateLimitError: slow down"), "an error message"),
        (system("对话摘要：摘要生成失败，请稍后重试"), "an error message"),
        (system("Summary: None"), "an empty summary"),
    ],
)
def test_what_replaced_the_history_is_no_summary(summary, kind):
    (found,) = findings(RULE, then(system(), summary, *TALK[-2:]))
    assert (found.turn.number, found.subject) == (5, kind)


def test_a_placeholder_that_is_counted_up_is_one_finding():
    later = record(
        [system(), system("Summary: 8 messages compressed"), NEXT, assistant("No more."), user("ok")]
    )
    assert (
        len(findings(RULE, [*then(system(), system("Summary: 6 messages compressed"), *TALK[-2:]), later]))
        == 1
    )


@pytest.mark.parametrize(
    "summary",
    [
        "Summary: 6 messages compressed. The user asked about apples and bridges.",
        "Summary: Payment failed twice, so the user removed the candles.",
        "对话摘要：用户删除了购物车里的苹果。",
    ],
)
def test_not_for_a_real_summary(summary):
    assert not findings(RULE, then(system(), system(summary), *TALK[-2:]))


def test_not_for_an_empty_summary_while_nothing_is_dropped():
    empty = system("Summary: ")
    assert not findings(RULE, then(system(), empty, *TALK, opening=[empty]))
    assert not findings(RULE, then(system(), empty, *TALK))


def test_not_for_a_sliding_window_or_a_new_prompt():
    assert not findings(RULE, then(system(), *TALK[2:]))
    assert not findings(RULE, then(system("Now sell hard."), *TALK))


def test_not_for_another_thread():
    assert not findings(RULE, then(user("Write a title.")))


def test_not_when_evidence_comes_and_goes():
    assert not findings(RULE, then(system(), *TALK, opening=[system("Evidence: ['apples are red']")]))
    records = [record(TALK[:1]), record([system("Apples are red."), *TALK[:3]]), record(TALK[:5])]
    assert not findings(RULE, records)


def test_not_when_a_reminder_floats_or_the_user_repeats_themselves():
    note = user("Remember to answer in one line.")
    assert not findings(
        RULE, [record([system(), *TALK[: at - 2], note, *TALK[at - 2 : at + 1]]) for at in (2, 4, 6)]
    )
    assert not findings(RULE, [*conversation([system(), *TALK]), record([system(), *TALK[2:], TALK[0]])])


def test_not_when_two_agents_without_ids_were_asked_the_same():
    asked = user("What is the capital of France, and how large is it?")
    other = record([asked, assistant("It is Paris, of two million."), NEXT], session=None)
    assert not findings(RULE, [record([system(), asked], "Paris.", session=None), other])


TRIP = [
    ("Which ferry goes to Hydra from Athens?", "The fast one leaves Piraeus every morning."),
    ("My mother needs a wheelchair ramp at the hotel.", "Two hotels by the harbour have ramps."),
    ("Are vegetarian restaurants easy to find?", "Most taverns serve several meatless dishes."),
    ("Could we hire donkeys for the luggage?", "Drivers wait at the quay all day."),
    ("Should I bring cash or cards?", "Cards work nearly everywhere on the island."),
    ("What sunscreen factor suits August beaches?", "Take factor fifty for the August beaches."),
]


def chat(history_of, exchanges=4):
    """An application that builds each request's history from the exchanges so far."""
    pairs = [(user(question), assistant(answer)) for question, answer in TRIP]
    return [record([system(), *history_of(pairs[:n]), pairs[n][0]], pairs[n][1]) for n in range(exchanges)]


def in_order(pairs):
    return [message for pair in pairs for message in pair]


@pytest.mark.parametrize(
    ("history_of", "turn", "subject"),
    [
        (lambda pairs: in_order(pairs)[::-1], 2, "order"),
        (lambda pairs: in_order(pairs[::-1]), 3, "order"),
        (lambda pairs: [q for q, _ in pairs] + [a for _, a in pairs], 3, "order"),
        (lambda pairs: [q for q, _ in pairs], 2, "unsaved replies"),
        (lambda pairs: [a for _, a in pairs], 3, "unsaved questions"),
    ],
)
def test_a_history_that_differs_from_the_recorded_exchanges(history_of, turn, subject):
    (found,) = findings(RULE, chat(history_of))
    assert (found.turn.number, found.subject, found.severity) == (turn, subject, "error")


@pytest.mark.parametrize("kept", [99, 3, 2, 1])
def test_a_history_in_order_is_sound_however_it_is_trimmed(kept):
    assert not findings(RULE, chat(lambda pairs: in_order(pairs)[-kept:]))


def test_a_prompt_that_slips_behind_the_history():
    first, second = chat(in_order, 2)
    messages = second["request"]["messages"]
    messages.insert(2, messages.pop(0))
    (found,) = findings(RULE, [first, second])
    assert (found.subject, found.severity) == ("place of the system prompt", "warning")


@pytest.mark.parametrize(("error", "expected"), [("Bad gateway", ["retry"]), ("prompt is too long", [])])
def test_a_retry_without_the_history(error, expected):
    *earlier, last = chat(in_order, 3)
    failed = record(last["request"]["messages"], error={"message": error})
    retry = record([system(), user(TRIP[2][0])], "Where are you going?")
    assert [found.subject for found in findings(RULE, [*earlier, failed, retry])] == expected
    assert not findings(RULE, [*earlier, failed, last])


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("The user asked which sunscreen suits beaches in August; factor fifty.", ["summary of the end"]),
        ("A trip to Hydra with a wheelchair. Sunscreen for August beaches: factor fifty.", []),
        ('One question, about cash.\nAll user messages:\n- "What sunscreen?"', ["summary of the end"]),
        ("用户在计划一次海岛旅行。", []),
    ],
)
def test_a_summary_of_only_the_last_exchange(summary, expected):
    after = record([system(), system(f"Summary: {summary}"), user("Go on")])
    assert [found.subject for found in findings(RULE, [*chat(in_order, 6), after])] == expected


@pytest.mark.parametrize(("summarised", "expected"), [(20_000, 1), (150_500, 0)])
def test_a_client_that_summarised_far_less_than_the_context_held(summarised, expected):
    def entry(kind, uuid, parent, **more):
        return {"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": "s1", **more}

    def answer(uuid, parent):
        message = assistant("Done.") | {"id": uuid, "model": "claude", "usage": {"input_tokens": 150_000}}
        return entry("assistant", uuid, parent, message=message)

    boundary = {
        "subtype": "compact_boundary",
        "compactMetadata": {"trigger": "manual", "preTokens": summarised},
    }
    log = [
        entry("user", "u", None, message=user("Port the parser.")),
        answer("a", "u"),
        entry("system", "b", None, logicalParentUuid="a", **boundary),
        entry("user", "s", "b", message=user("The user asked one question."), isCompactSummary=True),
        answer("c", "s"),
    ]
    assert len(findings(RULE, log)) == expected
