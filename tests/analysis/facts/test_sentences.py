import pytest

from ctxdbg.analysis.facts import judging, ledger
from ctxdbg.analysis.judges import JudgeError, Judgement
from tests.builders import (
    analyse,
    assistant,
    conversation,
    findings,
    record,
    small_talk,
    system,
    tool_use,
    user,
    verdict,
    write,
)

RULE = "Never push to the main branch."
REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected."
    " To tell you how to proceed, the user said:\n"
)


def compacted(messages, summary="The parser was fixed."):
    before = conversation([system(), *messages, assistant("Noted."), *small_talk(2)])
    return [*before, record([system(), system(f"Summary: {summary}"), user("and then?")])]


def said(records, thread=0):
    analysis = analyse(records)
    book = ledger(analysis, analysis.trace.sessions[0].threads[thread])
    return {sentence.text: sentence.status for sentence in book.said}


def test_each_sentence_has_its_own_fate():
    message = user("let's keep the docs in linear. the logo looks odd on tablets")
    found = said(compacted([message], "Docs are kept in Linear."))
    assert (found["let's keep the docs in linear."], found["the logo looks odd on tablets"]) == (
        "kept",
        "lost",
    )


@pytest.mark.parametrize(
    ("sentence", "summary", "status"),
    [
        ("Never refund order A12345.", "Never refund order B67890.", "lost"),
        ("Never refund order A123456.", "Never refund order A123457.", "lost"),
        ("不要给订单A12345退款。", "不要给订单B67890退款。", "lost"),
        ("Never refund order A12345.", "Never refund order B67890 or order A12345.", "kept"),
        ("Never revert commit 4e745e01b2.", "Never revert commit 4e745e0.", "kept"),
    ],
)
def test_the_same_words_about_another_id_do_not_keep_a_sentence(sentence, summary, status):
    assert said(compacted([user(sentence)], summary))[sentence] == status


@pytest.mark.parametrize(
    ("tool", "result"),
    [
        ("AskUserQuestion", f'User has answered your questions: "Where to?"="{RULE}". You can now continue.'),
        ("ask_user", RULE),
    ],
)
def test_what_the_user_told_a_tool_is_followed(tool, result):
    found = said(compacted([user("go"), *tool_use(tool, {}, result)]))
    assert found[RULE] == "lost"
    assert not any("proceed" in text or "Where to" in text for text in found)


def test_a_tool_that_only_prints_a_rejection_is_not_the_user():
    assert RULE not in said(compacted([user("go"), *tool_use("Read", {}, f"1\t{REJECTED}{RULE}")]))


def test_a_sub_agents_prompt_is_not_the_users():
    records = [
        record([system(), user("Fix the build.")], "On it.", agent="main"),
        record([system("You fix builds."), user(RULE)], "Done.", agent="worker", parent_agent="main"),
    ]
    assert (list(said(records)), said(records, thread=1)) == (["Fix the build."], {})


def test_the_clauses_of_a_sentence_may_live_apart():
    opening = conversation(
        [system(), user("My budget is 5000, and never book red-eye flights."), assistant("Ok.")]
    )
    facts, summary = system("Key facts: ['budget 5k']"), system("Summary: Never book red-eye flights.")
    apart = [*opening, record([system(), facts, summary, user("and then?")], "Well.")]
    later = record([system(), facts, system("Summary: The user is travelling."), user("so?")])
    assert [next(iter(said(records).values())) for records in (apart, [*apart, later])] == ["kept", "lost"]


def test_one_new_line_excuses_no_other_sentence():
    messages = [
        user("My daughter has a severe peanut allergy."),
        assistant("Ok."),
        user("Be back by April 19."),
    ]
    found = findings("lost-fact", compacted(messages, "Must return by April 19. Prefers public transport."))
    assert [(one.severity == "note", one.sentences) for one in found] == [
        (False, ("My daughter has a severe peanut allergy.",))
    ]


def test_one_warning_lists_at_most_five_sentences():
    things = ("pnpm", "tabs", "British spelling", "pytest", "metric units", "Postgres", "type hints")
    message = user(" ".join(f"From now on always use {thing}." for thing in things))
    (finding,) = findings("lost-fact", compacted([message], "Only squashed commits are allowed."))
    assert (finding.severity, len(finding.sentences)) == ("warning", 5)


def handed_over(*passed):
    history = [system("You route requests."), user(RULE), assistant("Noted."), user("Ship the release.")]
    transfer = tool_use("transfer_to_shipper", {}, "ok")[0]
    return [
        record(history[:2], "Noted.", agent="triage"),
        record(history, transfer, agent="triage"),
        record([system("You ship releases."), *passed, history[-1]], "Shipped.", agent="shipper"),
    ]


def test_a_requirement_that_a_hand_off_withholds_is_lost():
    (finding,) = findings("lost-fact", handed_over())
    assert (finding.turn.thread.name, finding.sentences) == ("shipper", (RULE,))
    assert "said at turn 1 of triage" in finding.message
    assert findings("lost-fact", handed_over(user(RULE))) == []


class FixedJudge:
    def __init__(self, answer):
        self.answer, self.asked = answer, []

    def judge(self, sentences, _summary):
        self.asked.append(list(sentences))
        if self.answer is None:
            raise JudgeError("the endpoint is down")
        return [self.answer] * len(sentences)


@pytest.fixture
def judge(monkeypatch):
    def install(answer):
        fixed = FixedJudge(answer)
        monkeypatch.setattr(judging, "open_judge", lambda *_, **__: fixed)
        return fixed

    return install


def test_a_judge_is_asked_once_an_event_and_only_about_instructions(judge):
    fixed = judge(Judgement.KEPT)
    assert (
        said(compacted([user(f"What time is it? {RULE}")], "Changes go in by pull request."))[RULE] == "kept"
    )
    assert fixed.asked == [[RULE]]


def test_a_quotation_needs_no_judge(judge):
    fixed = judge(Judgement.LOST)
    assert (said(compacted([user(RULE)], RULE))[RULE], fixed.asked) == ("kept", [])


def test_a_contradiction_shares_its_words(judge):
    records = compacted([user("Always use Tailwind for styling.")], "Tailwind must not be used for styling.")
    assert findings("lost-fact", records) == []
    judge(Judgement.CONTRADICTED)
    (finding,) = findings("lost-fact", records)
    assert "is contradicted by the summary" in finding.message


@pytest.mark.parametrize(
    ("summary", "status"), [("The parser was fixed.", "lost"), ("No pushing to the main branch.", "unknown")]
)
def test_a_judge_that_fails_is_reported_and_keeps_nothing(judge, cli, summary, status):
    judge(None)
    records = compacted([user(RULE)], summary)
    assert said(records)[RULE] == status
    assert "the endpoint is down" in verdict("lost-fact", records).not_run["lost-fact"].reason
    for command in (["facts"], ["diff", "last"], ["why", "push"]):
        assert "the endpoint is down" in " ".join(cli(*command, "--trace", write(records)).out.split())


def test_a_check_does_not_pass_when_its_judge_fails(judge, cli):
    judge(None)
    checked = cli("check", write(compacted([user(RULE)], "No pushing to the main branch.")))
    assert checked.status == 2
    assert "the endpoint is down" in " ".join(checked.out.split())


def test_facts_and_diff_list_what_is_gone_heaviest_first(cli):
    path = write(compacted([user(f"What time is it? {RULE}")]))
    for out in (cli("facts", path, "--all").out, cli("diff", path, "last", "--full").out):
        assert 0 < out.index(f"turn 1  “{RULE}”") < out.index("turn 1  “What time is it?”")
    question, rule = cli("facts", path, "--json", "--all").json["said"][:2]
    assert (rule["text"], rule["stated_turn"], rule["status"], rule["lost_turn"]) == (RULE, 1, "lost", 4)
    assert question["weight"] < 0.5 < rule["weight"]
    assert "said" not in cli("facts", path, "--json").json


def test_an_acronym_is_not_kept_by_a_common_word(cli):
    path = write(compacted([user("I fly with TAP.")], "The user asked about tap water."))
    assert cli("why", "TAP", path, "--json").json["threads"][0]["status"] == "gone"
