import pytest

from tests.builders import assistant, conversation, findings, record, system, tool_use, user
from tests.session_builders import CodingSession

RULE = "repeated-call"
SEARCH = ("search", {"q": "订单"}, "2 orders")
READ = ("read", {"id": 7}, "shipped")
TEST = ("bash", {"command": "pytest"}, "3 passed")


def running(*runs, **options):
    return conversation([user("go"), *(message for run in runs for message in tool_use(*run))], **options)


def test_the_third_identical_call_is_the_finding():
    (found,) = findings(RULE, running(*[SEARCH] * 5) + running(*[SEARCH] * 3, session="s2"))
    assert (found.turn.number, found.subject) == (4, "search")
    assert "5 times" in found.message


@pytest.mark.parametrize(
    ("tool", "result", "fires"),
    [
        ("search", '{"rooms": 2, "request_id": "a8f#"}', True),
        ("search", '{"rooms": 2, "meta": {"timestamp": "2025-03-01T10:00:0#Z", "latencyMs": 4#}}', True),
        ("search", "2 rooms (took 1# ms)", True),
        ("search", "两间房（请求号：77#）", True),
        ("search", '{"rooms": #, "request_id": "a8f#"}', False),
        ("search", '{"order_id": "a8f#"}', False),
        ("search", '{"departs_at": "2025-03-01T10:0#"}', False),
        ("get_time", '{"timestamp": 170000000#}', False),
    ],
)
def test_results_that_differ_only_in_a_stamp_are_the_same(tool, result, fires):
    runs = ((tool, {}, result.replace("#", str(n))) for n in range(3))
    assert bool(findings(RULE, running(*runs))) is fires


def test_other_queries_in_between_change_nothing():
    assert findings(RULE, running(SEARCH, READ, SEARCH, ("read", {"id": 8}, "lost"), SEARCH))


def test_a_cycle_is_one_finding():
    (found,) = findings(RULE, running(*[SEARCH, READ] * 4))
    assert found.turn.number == 5
    assert found.message.endswith("search → read")


def test_a_query_that_is_run_again_after_its_result_was_dropped():
    first = [user("my orders?"), *tool_use(*SEARCH), assistant("You have two.")]
    kept = [system("Summary: they asked about orders."), first[-1], user("which ones?")]
    again = conversation([*kept, *tool_use(*SEARCH)])[1:]
    (found,) = findings(RULE, [*conversation(first), *again])
    assert found.turn.number == 4
    assert "dropped at turn 3" in found.message


@pytest.mark.parametrize(
    "runs",
    [
        [SEARCH, SEARCH],
        [("job", {}, f"{n}% done") for n in range(4)],
        [*[("job", {}, "running")] * 3, ("job", {}, "finished")],
        [("search", {"q": n}, "nothing") for n in range(4)],
        [run for n in range(3) for run in (("editFile", {"line": n}, "ok"), TEST, READ)],
        [run for n in range(3) for run in (("click", {"on": "next"}, "ok"), ("page", {}, f"page {n}"))],
        [("sleep", {"seconds": 5}, "ok")] * 3,
        [("search", {}, "Error: down")] * 3,
    ],
    ids=["twice", "polling", "slow polling", "other arguments", "edits", "paging", "waiting", "failures"],
)
def test_healthy_runs(runs):
    assert not findings(RULE, running(*runs))


@pytest.mark.parametrize(("pictures", "count"), [("AAA", 1), ("ABC", 0)])
def test_screenshots_are_compared_too(pictures, count):
    messages = [user("go")]
    for n, picture in enumerate(pictures):
        image = {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": picture * 8},
        }
        call = {"type": "tool_use", "id": f"t{n}", "name": "screenshot", "input": {}}
        messages += [
            assistant([call]),
            user([{"type": "tool_result", "tool_use_id": f"t{n}", "content": [image]}]),
        ]
    assert len(findings(RULE, [record(messages, model="claude-sonnet-4-5")])) == count


@pytest.mark.parametrize(("arguments", "fires"), [({"path": "route.py"}, False), ({"query": "route"}, True)])
def test_after_a_compaction_a_file_may_be_read_again_but_not_a_query_run(arguments, fires):
    lines = running(("look_up", arguments, "def route(): ..."))
    after = [system("Summary: the routes were looked at."), user("go on")]
    lines += conversation([*after, *tool_use("look_up", arguments, "def route(): ...")])
    assert bool(findings(RULE, lines)) is fires


def test_switching_a_mode_is_no_query():
    assert not findings(RULE, running(*[("EnterPlanMode", {}, "Entered plan mode.")] * 3))


@pytest.mark.parametrize(("calls", "severity"), [(3, "note"), (5, "warning")])
def test_a_coding_agents_cheap_repeats_are_loud_only_as_a_loop(calls, severity):
    session = CodingSession()
    for _ in range(calls):
        session.use("Glob", {"pattern": "*.go"}, 3, "main.go")
    assert [found.severity for found in findings(RULE, session.work(1).records)] == [severity]
