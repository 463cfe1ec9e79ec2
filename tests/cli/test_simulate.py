import json
import subprocess
import sys
from pathlib import Path

import pytest

from ctxdbg import Policy
from tests.builders import (
    assistant,
    conversation,
    record,
    small_talk,
    system,
    tool_definition,
    tool_use,
    user,
    write,
)

NUMBERS = ("tokens", "peak", "cost", "facts_lost")


def requests_in(path):
    return [json.loads(line)["request"] for line in Path(path).read_text(encoding="utf-8").splitlines()]


def long_task(turns=30):
    pages = (tool_use("read", {"page": n}, f"Page {n}. " + "A lamp is bright. " * 60) for n in range(turns))
    return [
        system("Be brief. " * 400),
        user("Spend at most 300 euros."),
        *(m for page in pages for m in page),
    ]


def errors(side):
    return {finding["rule"] for finding in side["findings"] if finding["severity"] == "error"}


@pytest.mark.parametrize("name", ["shopping-en", "shopping-zh"])
@pytest.mark.parametrize(
    "flags", [["--recommended"], ["--keep-turns", 2, "--batch", 6], ["--reset-at", "80%", "--window", 5000]]
)
def test_the_samples_lost_fact_would_have_been_kept(cli, samples, name, flags):
    result = cli("simulate", samples / f"{name}.jsonl", *flags, "--json").json
    assert result["before"]["facts_lost"] > result["after"]["facts_lost"] == 0
    assert "lost-fact" in errors(result["before"]) - errors(result["after"])


def test_a_policy_that_leaves_history_alone_keeps_the_applications_loss(cli, samples):
    result = cli("simulate", samples / "shopping-en.jsonl", "--cap-results", 300, "--json").json
    assert result["after"]["facts_lost"] == result["before"]["facts_lost"] > 0


def test_a_sliding_window_is_undone_but_fresh_evidence_does_not_pile_up(cli):
    talk = small_talk(8)
    turns = [(system(f"Evidence: passage {n}"), 2 * n + 1) for n in range(8)]
    source = write(record([system(), fresh, *talk[max(end - 3, 0) : end]], talk[end]) for fresh, end in turns)
    cli("simulate", source, "--keep-turns", 50, "-o", "out.jsonl")
    assert [r["messages"] for r in requests_in("out.jsonl")] == [
        [system(), fresh, *talk[:end]] for fresh, end in turns
    ]


def test_what_is_simulated_is_what_ships(cli):
    Path("ctxdbg.toml").write_text("[policy]\nrecommended = true\ncap_results = 150\nused_tools = true\n")
    source = write(conversation(long_task(), tools=[tool_definition("read"), tool_definition("mail")]))
    cli("simulate", source, "-o", "out.jsonl")
    assert requests_in("out.jsonl") == list(map(Policy.from_config().apply, requests_in(source)))
    assert len(requests_in("out.jsonl")[-1]["messages"]) < 30


def test_the_figures_agree_with_inspect_and_with_each_other(cli):
    source = write(conversation(long_task()))
    result = cli("simulate", source, "--recommended", "--cap-results", 100, "-o", "out.jsonl", "--json").json
    for side, path in (("before", source), ("after", "out.jsonl")):
        totals = [turn["total"] for turn in cli("inspect", path, "--json").json["turns"]]
        assert (result[side]["tokens"], result[side]["peak"]) == (sum(totals), max(totals))
    saved = {step["step"]: step["saved"] for step in result["steps"] if step["saved"]}
    assert saved.keys() == {"cap_results", "keep_turns"}
    assert sum(saved.values()) == result["before"]["tokens"] - result["after"]["tokens"]


def test_reported_usage_is_no_saving(cli):
    result = cli(
        "simulate", write(conversation(long_task(5), usage=90_000)), "--drop-reasoning", "--json"
    ).json
    assert [result["before"][key] for key in NUMBERS] == [result["after"][key] for key in NUMBERS]
    assert errors(result["before"]) == errors(result["after"])


def test_sliding_saves_tokens_and_costs_more_than_batches(cli):
    source = write(conversation(long_task(50), model="gpt-4.1"))
    sliding, batched = (
        cli("simulate", source, "--keep-turns", 10, "--batch", n, "--json").json["after"] for n in (1, 10)
    )
    assert sliding["tokens"] < batched["tokens"]
    assert sliding["cost"] > 1.3 * batched["cost"]


def test_a_flag_turns_a_recommended_step_off(cli):
    result = cli(
        "simulate",
        write(conversation(small_talk(2))),
        "--recommended",
        "--keep-turns",
        0,
        "--no-strip-noise",
        "--json",
    )
    steps = {step["step"] for step in result.json["steps"]}
    assert "cap_results" in steps
    assert steps.isdisjoint({"keep_turns", "strip_noise"})


def test_the_report_says_what_it_assumes_and_what_it_could_not_do(cli):
    messages = [*long_task(6), *tool_use("mail", {}, "sent"), assistant("Done.")]
    source = write(
        conversation(messages, model="in-house", tools=[tool_definition("read"), tool_definition("mail")])
    )
    said = " ".join(cli("simulate", source, "--recommended", "--used-tools").out.split())
    assert "replies are the recorded ones, and a summary only quotes" in said
    assert "cost with caching unknown unknown" in said
    assert "--compact-at did not run for in-house" in said
    assert "could not have made 1 recorded call" in said


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--compact-at", "70%"], "--window"),
        (["--reset-at", "170%"], "share"),
        (["--keep-fields", "search"], "no field"),
    ],
)
def test_a_step_that_cannot_run_is_refused(cli, flags, cause):
    result = cli("simulate", write(conversation(small_talk(2), model="in-house")), *flags)
    assert (result.status, cause in result.err) == (2, True)


def test_recommended_halves_a_long_session_and_each_order_keeps_its_limit(cli, shared):
    subprocess.run(
        [sys.executable, shared / "bench/make_trace.py", "long.jsonl", "--sessions", "1"], check=True
    )
    result = cli("simulate", "long.jsonl", "--recommended", "-o", "out.jsonl", "--json").json
    assert result["after"]["tokens"] <= result["before"]["tokens"] / 2
    assert (result["after"]["facts_lost"], errors(result["after"])) == (0, set())
    asked = [m["content"].split() for m in requests_in("long.jsonl")[-1]["messages"] if m["role"] == "user"]
    kept = "\n".join(
        m["content"] for m in requests_in("out.jsonl")[-1]["messages"] if m["role"] in ("system", "user")
    )
    assert len(asked) == 20
    for words in asked:
        assert any(words[2] in line and f"{words[-2]} euros" in line for line in kept.splitlines())


def test_each_dropped_sentence_is_listed_and_is_really_gone(cli):
    talk = [user("Never book a ferry."), assistant("Noted."), *small_talk(30)]
    source = write(conversation(talk))
    flags = ["--recommended", "--words-budget", 60]
    dropped = cli("simulate", source, *flags, "-o", "out.jsonl", "--json").json["dropped"]
    sent = json.dumps(requests_in("out.jsonl")[-1])
    gone = {m["content"]: turn for turn, m in enumerate(talk[::2], 1) if m["content"] not in sent}
    assert {one["text"]: one["turn"] for one in dropped} == gone
    assert 10 < len(gone) < 20
    assert "Never book a ferry." in sent
    said = " ".join(cli("simulate", source, *flags).out.split())
    assert all(text in said for text in gone)


def test_a_long_list_of_dropped_sentences_is_cut_and_says_where_the_rest_is(cli):
    notes = [message for n in range(80) for message in (user(f"Parcel {n} came late."), assistant("Noted."))]
    command = ["simulate", write(conversation(notes)), "--recommended", "--words-budget", 20]
    dropped = cli(*command, "--json").json["dropped"]
    assert len(dropped) > 50
    assert f"and {len(dropped) - 40} more; --json lists them all" in cli(*command).out


def test_requirements_that_no_rule_knows_are_kept(cli, shared):
    cli("simulate", shared / "cases/apps/policy-drops-requirements.jsonl", "--recommended", "-o", "out.jsonl")
    summary = requests_in("out.jsonl")[-1]["messages"][1]["content"]
    assert all(
        words in summary for words in ("ferries are out", "Stairs are a problem", "发票抬头写杭州云启")
    )


def test_the_search_prints_a_configuration_that_gives_its_figures(cli):
    source = write(conversation(long_task(24), model="gpt-4.1"))
    found = cli("simulate", source, "--search", "--json").json
    scores = [(one["cost"], one["peak"], one["lost"]) for one in found["unbeaten"]]
    assert not any(a != b and all(x <= y for x, y in zip(a, b, strict=True)) for a in scores for b in scores)
    assert found["best"]["cost"] < found["recorded"]["cost"]
    assert found["configuration"] in cli("simulate", source, "--search").out
    Path("ctxdbg.toml").write_text(found["configuration"])
    after = cli("simulate", source, "--json").json["after"]
    assert (after["cost"], after["peak"], after["sentences_lost"]) == scores[0]


def test_the_search_leaves_a_flag_alone_and_says_when_nothing_pays(cli):
    found = cli("simulate", write(conversation(long_task(12))), "--search", "--keep-turns", 3, "--json").json
    assert {one["policy"]["keep_turns"] for one in found["unbeaten"] if one["policy"]} == {3}
    assert (
        "no setting that was tried is cheaper"
        in cli("simulate", write(conversation(small_talk(2))), "--search").out
    )


def test_the_search_beats_an_applications_own_summaries(cli, shared):
    found = cli("simulate", shared / "cases/apps/langchain-summarisation.jsonl", "--search", "--json").json
    assert found["best"]["cost"] < found["recorded"]["cost"]
    assert found["recorded"]["lost"] > found["best"]["lost"] == 0
