import pytest

from tests.builders import assistant, conversation, findings, record, system, tool_call, user
from tests.exchange_builders import APIS, exchange

RULE = "broken-history"
REPORTS = [
    "Here are my findings:\nHeat pumps cut household emissions by roughly forty percent in cold regions.\n"
    "Subsidies cover installation in Norway, and ground loops outlast compressors by decades.",
    "以下是我的调研结论：\n热泵在寒冷地区可以把家庭排放降低约四成。\n挪威的补贴覆盖安装费用，地源管路的寿命比压缩机长几十年。",
]
POST = "Thinking of a new boiler? Read this first, because there is a cleaner way to keep your home warm."
TASK = "Research heat pumps for cold climates"


def seen(records, rule=RULE):
    return [(finding.subject, finding.severity) for finding in findings(rule, records)]


def pipeline(api, report, handed, named=True):
    stages = [
        ("researcher", "You research a topic in depth.", TASK, report),
        (
            "writer",
            "Write short blog posts for laymen.",
            f"Research notes:\n{handed}\n\nTask: write it up.",
            POST,
        ),
    ]
    return [
        exchange(api, [("system", prompt), ("user", task)], reply, **({"agent": agent} if named else {}))
        for agent, prompt, task, reply in stages
    ]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("report", REPORTS, ids=["en", "zh"])
@pytest.mark.parametrize("named", [True, False])
def test_an_earlier_agents_output_is_cut_or_empty(api, report, named):
    ((subject, severity),) = seen(pipeline(api, report, report[: len(report) // 3], named))
    assert subject.startswith("cut output")
    assert severity == "warning"
    (empty,) = findings("garbled-content", pipeline(api, report, "", named))
    assert (empty.severity, "had just answered" in empty.evidence[0]) == ("warning", True)
    for rule in (RULE, "garbled-content"):
        assert not seen(pipeline(api, report, report, named), rule)


def test_an_executor_may_be_given_one_step_of_a_plan():
    plan = "1. Collect the invoices from accounting.\n2. Reconcile totals.\n3. Mail auditors the ledger."
    assert not seen(pipeline("openai-chat", plan, plan.partition("\n")[0]))


def delegation(api, report, result):
    story = [("system", "You lead a team."), ("user", "Should I buy a heat pump?")]
    call = ("call", "ask_researcher", {"task": TASK})
    return [
        exchange(api, story, call, ["ask_researcher"]),
        exchange(api, [("system", "Research whatever is asked, in depth."), ("user", TASK)], report),
        exchange(
            api, [*story, call, ("result", "ask_researcher", {"result": result})], "Yes.", ["ask_researcher"]
        ),
    ]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("report", REPORTS, ids=["en", "zh"])
def test_a_sub_agents_answer_is_its_tools_result(api, report):
    assert not seen(delegation(api, report, report))
    assert seen(delegation(api, report, "")) == [("missing output of ask_researcher", "error")]
    assert seen(delegation(api, report, "Task completed")) == [
        ("missing output of ask_researcher", "warning")
    ]
    ((subject, severity),) = seen(delegation(api, report, report.partition("\n")[0]))
    assert (subject.startswith("cut output"), severity) == (True, "error")


TALK = [
    user("We are planning a cycling holiday along the Danube with two children."),
    assistant("The stretch from Passau to Vienna is flat and well signposted."),
    user("Our youngest needs a trailer, and we prefer campsites."),
    assistant("Trailers can be hired in Passau, and campsites line the river."),
    user("How many kilometres should we ride each day?"),
    assistant("Around thirty kilometres suits most families."),
]
SUMMARY = "The family will cycle the Danube from Passau to Vienna, hire a trailer, and sleep on campsites."


def compacted(written, stored):
    transcript = "\n".join(f"{message['role']}: {message['content']}" for message in TALK)
    memory = [system(f"Summary: {stored}")] if stored else []
    return [
        *conversation([system(), *TALK]),
        record([user(f"Summarise the conversation below.\n\n{transcript}")], written),
        record([system(), *memory, *TALK[-2:], user("Which month is best?")], "June."),
    ]


@pytest.mark.parametrize(
    ("written", "stored", "expected"),
    [
        (SUMMARY, SUMMARY, []),
        (
            f"<analysis>Let me think about bicycles, rivers, tents and distances.</analysis>\n{SUMMARY}",
            SUMMARY,
            [],
        ),
        (f"Sure thing!\n\n{SUMMARY}", "Sure thing!", [("cut summary", "error")]),
        (SUMMARY, SUMMARY[:40], [("cut summary", "error")]),
        (SUMMARY, "", [("unused summary", "warning")]),
        (
            *["The customer disputes an invoice for printer toner and demands a refund."] * 2,
            [("unrelated summary", "warning")],
        ),
        (
            *["Please provide the text you would like condensed, since nothing was attached."] * 2,
            [("unrelated summary", "warning")],
        ),
        (*["这家人打算沿多瑙河骑行，租一辆拖车，晚上住营地。"] * 2, []),
    ],
)
def test_a_summary_arrives_whole_and_is_about_its_source(written, stored, expected):
    assert seen(compacted(written, stored)) == expected


def test_a_title_may_be_made_of_the_start_of_a_reply():
    title = f"Write a title for this chat.\n\nuser: {TASK}\nassistant: {REPORTS[0][:60]}"
    records = [record([system(), user(TASK)], REPORTS[0]), record([user(title)], "Heat pumps")]
    assert not seen([*records, record([system(), user(TASK), assistant(REPORTS[0]), user("Thanks")])])


@pytest.mark.parametrize(
    ("handed", "subject"),
    [
        ("", "missing output of researcher"),
        ("None", "missing output of researcher"),
        ("The researcher said:\n", "missing output of researcher"),
        (REPORTS[0][-45:], "cut output of researcher"),
    ],
)
def test_the_next_agents_whole_input_is_nothing_or_a_fragment(handed, subject):
    first = record([system("You research."), user(TASK)], REPORTS[0], agent="researcher")
    assert seen([first, record([system("You blog."), user(handed)], POST, agent="writer")]) == [
        (subject, "warning")
    ]


@pytest.mark.parametrize(("length", "expected"), [(45, [("cut output of lead", "warning")]), (None, [])])
def test_a_task_arrives_whole_at_the_sub_agent(length, expected):
    task = "Compare heat pumps with gas boilers for a house in Oslo, with running costs, subsidies and noise."
    lead = record([system(), user("Which heating?")], tool_call("delegate", {"task": task}), agent="lead")
    assert (
        seen([lead, record([system("You research."), user(task[:length])], POST, agent="worker")]) == expected
    )


@pytest.mark.parametrize("label", ["Write a post from this research:\n", "请根据调研撰写文章：\n"])
@pytest.mark.parametrize("slot", ["", "None", "<agents.RunResult object at 0x7f3a2c1d9e50>"])
def test_the_next_agent_gets_an_empty_value_or_an_object(label, slot):
    def handing(text):
        writer = exchange("gemini", [("system", "Write blog posts."), ("user", text)], POST, agent="writer")
        return [pipeline("gemini", REPORTS[0], "")[0], writer]

    assert seen(handing(label + slot)) == [("missing output of researcher", "warning")]
    assert seen(handing(label + REPORTS[0])) == []


@pytest.mark.parametrize(
    ("stored", "subjects"),
    [(None, ["unused summary"]), ("OK", ["unrelated summary"]), (REPORTS[0], [])],
    ids=["never stored", "one word", "healthy"],
)
def test_the_summary_that_was_written_replaces_the_history(stored, subjects):
    talk = [user(TASK), assistant(POST)]
    for line in REPORTS[0].splitlines()[1:]:
        talk += [user(f"Is this true? {line}"), assistant(f"Yes, studies confirm it. {line}")]
    transcript = "\n".join(f"{message['role']}: {message['content']}" for message in talk)
    summariser = record([system("Condense the dialogue."), user(transcript)], REPORTS[0])
    summary = [user(f"Summary: {stored}")] if stored else []
    last = record([system(), *summary, user("Which model should I buy?")], "The smaller one.")
    assert [subject for subject, _ in seen([*conversation([system(), *talk]), summariser, last])] == subjects


@pytest.mark.parametrize("report", REPORTS, ids=["en", "zh"])
def test_the_next_agent_is_given_the_task_in_place_of_the_output(report):
    def stages(given):
        research = record([system("You research."), user(TASK)], report, agent="researcher")
        return [research, record([system("You write posts."), user(given)], POST, agent="writer")]

    assert seen(stages(f"Write up these notes:\n{TASK}")) == [("missing output of researcher", "note")]
    assert not seen(stages(f"Write up these notes:\n{report}"))
    assert not seen(stages(TASK))
