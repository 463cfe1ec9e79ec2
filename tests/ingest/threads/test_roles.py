import json

import pytest

from tests.builders import (
    PROMPT,
    analyse,
    assistant,
    conversation,
    findings,
    record,
    small_talk,
    system,
    tool_call,
    tool_result,
    tool_use,
    turns_of,
    user,
)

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


def roles(records):
    """Each call's session, thread and role, in the order of the lines."""
    turns = sorted(turns_of(analyse(records)), key=lambda turn: turn.order)
    return [(turn.session.id, turn.thread.name, turn.role) for turn in turns]


LIMIT = [user("I can spend $200 at most."), assistant("That is enough for a good lamp.")]


@pytest.mark.parametrize("labels", [{"session": None}, {"session": "s1"}, {"agent": "shop"}])
@pytest.mark.parametrize("prompt", [[system()], []])
@pytest.mark.parametrize("holder", [system, user, assistant])
@pytest.mark.parametrize(
    "asking",
    [
        lambda prompt: [user(f"Boil this down.\n{FLAT}")],
        lambda prompt: [system("Take notes."), user(json.dumps([*LIMIT, *TALK]))],
        lambda prompt: [system("Take notes."), *LIMIT, *TALK[:4]],
        lambda prompt: [*prompt, *LIMIT, *TALK[:2], user("Now take notes. Never call a tool.")],
    ],
)
def test_the_loss_is_found_at_the_turn_after_the_helper(asking, holder, prompt, labels):
    records = [
        *conversation([*prompt, *LIMIT, *TALK], **labels),
        record(asking(prompt), SUMMARY, **labels),
        record([*prompt, holder(SUMMARY), *TALK[-2:], user("Go on")], "With pleasure.", **labels),
    ]
    assert [role for _, _, role in roles(records)] == [*["conversation"] * 4, "helper", "conversation"]
    loud = [finding for finding in findings("lost-fact", records) if finding.severity != "note"]
    assert [(finding.turn.line, "$200" in finding.message) for finding in loud] == [(6, True)]


@pytest.mark.parametrize("session", ["s1", None])
@pytest.mark.parametrize(
    "asking", [[user(f"Boil this down.\n{FLAT}")], [system("Take notes."), *TALK, user("Go.")]]
)
def test_a_summary_may_be_written_as_a_tool_call(asking, session):
    records = [
        *conversation([system(), *TALK], session=session),
        record(asking, tool_call("save", {"notes": SUMMARY}), session=session),
        record([system(), user(SUMMARY), user("Go on")], session=session),
    ]
    *_, before, helper, after = sorted(turns_of(analyse(records)), key=lambda turn: turn.order)
    assert (after.previous, after.summarised_by) == (before, helper)


@pytest.mark.parametrize("session", ["s1", None])
@pytest.mark.parametrize("holder", [system, user])
@pytest.mark.parametrize("asking", [[user(f"Boil this down.\n{FLAT}")], [*TALK, user("Now take notes.")]])
def test_a_chat_without_a_system_prompt_goes_on_from_its_summary_alone(asking, holder, session):
    records = [
        *conversation(TALK, session=session),
        record(asking, SUMMARY, session=session),
        record([holder(SUMMARY), user("Go on")], session=session),
    ]
    *_, before, helper, after = sorted(turns_of(analyse(records)), key=lambda turn: turn.order)
    assert (after.previous, after.summarised_by) == (before, helper)


@pytest.mark.parametrize(("reply", "role"), [(SUMMARY, "helper"), (SUMMARY * 9, "conversation")])
def test_a_reply_that_alone_is_kept_is_a_summary_unless_it_left_no_room(reply, role):
    records = [
        *conversation([system(), *TALK, user("Now take notes."), assistant(reply)]),
        record([system(), assistant(reply), user("Go on")]),
    ]
    assert roles(records)[3] == ("s1", "main", role)


def test_a_helper_that_checks_its_own_summary_is_two_helper_calls():
    first = [system("Take notes."), *TALK[:4], user("Write them.")]
    records = [
        *conversation([system(), *TALK]),
        record(first, "A rough first draft."),
        record([*first, assistant("A rough first draft."), user("Improve them.")], SUMMARY),
        record([system(), user(SUMMARY), *TALK[-2:], user("Go on")]),
    ]
    turns = turns_of(analyse(records))
    assert [turn.role for turn in turns[3:5]] == ["helper", "helper"]
    assert (turns[5].previous, turns[5].summarised_by) == (turns[2], turns[4])


def test_a_rewritten_question_is_no_summary():
    query = "prices of candles and drums"
    records = [
        *conversation([system(), *TALK]),
        record([user(f"Write a search query.\n{FLAT}")], query),
        record([system(), *TALK[2:], user(query)]),
    ]
    helper, asked = sorted(turns_of(analyse(records)), key=lambda turn: turn.order)[3:]
    assert (helper.role, helper.used_in, helper.summariser) == ("helper", asked, False)


def test_a_title_that_is_written_first_joins_its_conversation():
    title = record(
        [system("Name the chat."), user(f"It opens with {TALK[0]['content']} ...")], "Apples", session=None
    )
    assert roles([title, *conversation([system(), *TALK[:2]], session=None)]) == [
        ("inferred-1", "side-1", "helper"),
        ("inferred-1", "main", "conversation"),
    ]


def test_each_run_of_a_pipeline_is_a_session():
    def run(finding, draft):
        return [
            record(
                [system("You do research."), user("Study the tides.")], f"Answer: {finding}", session=None
            ),
            record([system("You write."), user(f"Use these notes.\n{finding}")], draft, session=None),
            record([system("You edit."), user(f"Correct this.\n{draft}")], "It is fine.", session=None),
        ]

    first = run("The moon pulls the sea twice a day.", "Twice a day the harbour fills and empties.")
    second = run("Spring tides follow the full moon.", "After a full moon the quay is often flooded.")
    stages = [("main", "conversation"), ("side-1", "sub-agent"), ("side-2", "sub-agent")]
    assert roles(first + second) == [(f"inferred-{n}", *stage) for n in (1, 2) for stage in stages]


@pytest.mark.parametrize("session", ["s1", None])
def test_a_task_may_stand_in_a_system_message(session):
    task, answer = "Find the three cheapest laptops.", "They are the Aster, the Borealis and the Corvid."
    lead = conversation(
        [system(), user("Help me"), *tool_use("pass", {"task": task}, answer)], session=session
    )
    worker = record(
        [system(f"{PROMPT} Your job: <job>{task}</job>"), user("Start.")], answer, session=session
    )
    _, returned, working = turns_of(analyse([lead[0], worker, lead[1]]))
    assert (working.role, working.thread.parent, working.used_in) == ("sub-agent", returned.thread, returned)


def test_users_who_are_sent_the_same_document_are_not_joined():
    rule = "Returns are accepted for thirty days after delivery."
    records = [
        record(
            [system(f"Answer as {name}."), user(f"Handbook, page {page}: {rule}\n{question}")],
            rule,
            session=None,
        )
        for page, name, question in [(1, "Ada", "Can I send it back?"), (2, "Bo", "How long do I have?")]
    ]
    assert [session for session, _, _ in roles(records)] == ["inferred-1", "inferred-2"]


@pytest.mark.parametrize(("talk", "sessions"), [(TALK[:3], 1), (TALK[2:3], 2)])
def test_a_new_run_goes_on_with_a_session_only_if_it_resumes_its_history(talk, sessions):
    unique = "0b9c1f0e-52a4-4c1d-9d55-7d1b6f7a8e21"
    records = [
        record(TALK[:1], TALK[1], session=unique, run_id="a"),
        record(talk, session=unique, run_id="b"),
    ]
    assert len(analyse(records).trace.sessions) == sessions


@pytest.mark.parametrize(
    "marker", ["Skipped 2 messages.", "[Earlier messages were truncated]", "（已省略2条消息）"]
)
def test_a_trimmers_marker_is_no_summary(marker):
    records = [*conversation([system(), *TALK]), record([system(), user(marker), *TALK[2:], user("Go on")])]
    analysis = analyse(records)
    assert analysis.events(turns_of(analysis)[-1]) == ["trimmed"]


@pytest.mark.parametrize("session", ["s1", None])
@pytest.mark.parametrize("kept", [[], TALK], ids=["compacted", "nothing dropped"])
def test_a_helpers_reply_in_a_tool_result_is_a_summary_if_the_history_goes(session, kept):
    call = tool_call("tidy_up")
    records = [
        *conversation([system(), *TALK, user("Go on"), call], session=session),
        record([system("Write it down."), user(FLAT)], SUMMARY, session=session),
        record([system(), *kept, user("Go on"), call, tool_result(call, SUMMARY)], session=session),
    ]
    analysis = analyse(records)
    *_, helper, last = sorted(turns_of(analysis), key=lambda turn: turn.order)
    assert helper.summariser == (not kept)
    assert [part.text for part in analysis.step(last).replacement] == ([] if kept else [SUMMARY])


@pytest.mark.parametrize("runs_each_turn", [False, True])
def test_a_helper_that_runs_only_when_history_is_dropped_is_a_summariser(runs_each_turn):
    notes = f"{SUMMARY} Delivery, payment and colour remain open until Friday."
    first, *rest = conversation([system(), *TALK])
    early = record([system("File this."), user(FLAT.rsplit("\n", 4)[0])], notes)
    late = record([system("File this."), user(FLAT)], notes)
    records = [first, *[early] * runs_each_turn, *rest, late, record([system(), *TALK[-2:], user("Go on")])]
    subjects = [finding.subject for finding in findings("broken-history", records)]
    assert subjects == ([] if runs_each_turn else ["unused summary"])


@pytest.mark.parametrize(("kept", "losses"), [("They pay two hundred dollars a night at most.", 0), ("", 1)])
def test_a_summary_in_a_tool_result_may_keep_a_limit_in_other_words(kept, losses):
    call, summary = tool_call("tidy_up"), f"{SUMMARY} {kept}"
    limit = [user("My budget is $200 per night, no more."), assistant("Understood.")]
    records = [
        *conversation([system(), *limit, *TALK, user("Go on"), call]),
        record([system("Write it down."), user(FLAT)], summary),
        record([system(), user("Go on"), call, tool_result(call, summary)]),
    ]
    assert [finding.severity for finding in findings("lost-fact", records)].count("error") == losses


@pytest.mark.parametrize(
    ("written", "event"),
    [
        (
            "They asked about apples, bridges and candles. Their budget is two hundred dollars per night.",
            "compacted",
        ),
        (
            "Dear Sam, please find attached our quarterly figures, which Accounting signed off on Tuesday.",
            "trimmed",
        ),
    ],
)
def test_a_model_may_write_its_summary_as_a_tool_call(written, event):
    call = tool_call("hand_in", {"text": written})
    limit = [user("My budget is $200 per night, no more."), assistant("Understood.")]
    records = [
        *conversation([system(), *limit, *TALK, user("Go on"), call]),
        record([system(), user("Go on"), call, tool_result(call, "done")]),
    ]
    analysis = analyse(records)
    assert analysis.step(turns_of(analysis)[-1]).events == {event}
    assert ("error" in [loss.severity for loss in findings("lost-fact", records)]) == (event == "trimmed")
    assert not findings("broken-history", records)
    assert not findings("invented-fact", records)


@pytest.mark.parametrize("caller_goes_on", [False, True])
def test_an_agent_that_starts_afresh_from_its_tool_call_is_no_sub_agent(caller_goes_on):
    call = tool_call("hand_in", {"text": SUMMARY})
    history = [system(), user("My budget is $200 per night, no more."), assistant("Understood."), *TALK]
    records = [
        *conversation([*history, user("Go on"), call]),
        record([system(), user(SUMMARY)], "Candles it is."),
        *[record([*history, user("Go on"), call, tool_result(call, "Candles it is.")])] * caller_goes_on,
    ]
    assert len({turn.thread for turn in turns_of(analyse(records))}) == 1 + caller_goes_on
    assert ("error" in [loss.severity for loss in findings("lost-fact", records)]) == (not caller_goes_on)
