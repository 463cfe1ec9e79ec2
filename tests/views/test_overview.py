import pytest

from ctxdbg.model import Verdict
from ctxdbg.views.overview import overview_view
from tests.builders import analyse, assistant, conversation, record, small_talk, system, tool_use, user, write

PRICES = {"m": {"input": 10, "output": 0, "cache_read": 1, "cache_write": 20}}


def overview(records, **settings):
    analysis = analyse(records, **settings)
    return overview_view(analysis, list(analysis.trace.threads()), Verdict())


def coding():
    reads = [
        message
        for offset in range(3)
        for message in tool_use(
            "Read", {"file_path": "/src/explain.go", "offset": offset}, f"{offset} go " * 900
        )
    ]
    other = tool_use("Read", {"file_path": "/docs/explain.go"}, "text " * 300)
    return [
        system(),
        user("Mend the explain command"),
        *reads,
        *other,
        assistant("Done."),
        user("Now the docs"),
    ]


def test_the_reads_of_one_file_add_up_and_a_namesake_is_apart():
    contents = overview(conversation(coding())).contents
    assert [(one.name, one.times) for one in contents.occupants[:2]] == [
        ("Read explain.go", n) for n in (3, 1)
    ]
    (tool,) = contents.tools
    assert (tool.tool, tool.calls) == ("Read", 4)
    of_tools = contents.partitions["tool_results"] + contents.partitions["tool_calls"]
    assert tool.share == pytest.approx(of_tools / sum(contents.partitions.values()), abs=0.01)


def test_prompts_and_jumps_are_the_landmarks():
    (timeline,) = overview(conversation(coding())).timelines
    assert timeline.prompts == {1: "Mend the explain command", 6: "Now the docs"}
    assert timeline.jumps == dict.fromkeys([2, 3, 4], "Read explain.go")


def test_the_cache_saves_on_reads_and_loses_on_writes():
    def usage(read, written):
        return {"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}

    talk = small_talk(2)
    records = [
        record(talk[:1], talk[1], model="m", usage=usage(0, 100_000)),
        record(talk[:3], talk[3], model="m", usage=usage(100_000, 0)),
    ]
    summary = overview(records, prices=PRICES).summary
    assert (summary.spending.cost.dollars, summary.saved.dollars) == pytest.approx((2.1, -0.1))


def test_a_long_session_fits_one_screen_with_its_fingerprints(cli):
    trace = write(conversation([*coding(), assistant("Yes."), *small_talk(60)]))
    lines = cli("inspect", trace).out.splitlines()
    assert len(lines) <= 42
    assert max(map(len, lines)) <= 80
    turns = cli("inspect", trace, "--json").json["turns"]
    assert all(turn["fingerprint"][:8] in "".join(lines) for turn in (turns[0], turns[-1]))
    assert all(turn["fingerprint"][:8] in cli("inspect", trace, "--all").out for turn in turns[30:32])


def test_many_sessions_point_to_stats(cli):
    records = [record([user(f"Hello {n}")], "Hi.", session=f"s{n}") for n in range(8)]
    assert "ctxdbg stats" in cli("inspect", write(records)).out
    assert "ctxdbg stats" not in cli("inspect", write(records[:1])).out


def test_a_block_is_named_by_its_file(cli):
    trace = write(conversation(coding()))
    assert "Read explain.go" in cli("inspect", trace, "--turn", "2").out
    assert "tool_results Read explain.go" in cli("show", trace, "2").out
