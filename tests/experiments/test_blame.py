import json
import re
import shlex
from pathlib import Path

import pytest

from ctxdbg.support.endpoint import Endpoint
from tests.experiments.shop import APIS, LIMIT, STALE, STORY, compacted_trace, trace


@pytest.fixture
def blame(cli, model):
    return lambda path, *flags: cli("blame", path, "--endpoint", model.url, "--bad", "90", "--yes", *flags)


@pytest.mark.parametrize("api", APIS)
def test_names_the_sentence_with_its_tool_and_turn(blame, model, api):
    result = blame(trace(api), "--json").json
    [cause] = result["causes"]
    assert (cause["text"], cause["partition"], cause["tool"], cause["turn"]) == (
        STALE,
        "tool_results",
        "search",
        2,
    )
    assert (result["verdict"], result["calls"]) == ("present", len(model.received))
    assert (result["before"], result["after"]) == ({"bad": 4, "of": 4}, {"bad": 0, "of": 4})


@pytest.mark.parametrize(
    ("words", "partition"), [("Looks it up.", "tools"), ("Be polite.", "system"), ("Ghent", "tool_calls")]
)
def test_a_cause_can_be_anywhere(blame, model, words, partition):
    model.answer = lambda sent: "90" if words in sent else "30"
    [cause] = blame(trace(), "--json").json["causes"]
    assert words in cause["text"]
    assert cause["partition"] == partition


@pytest.mark.parametrize("api", APIS)
def test_names_the_dropped_sentence_that_cures_it(blame, model, api):
    model.answer = lambda sent: "30" if LIMIT in sent else "90"
    result = blame(compacted_trace(api), "--json").json
    assert result["verdict"] == "missing"
    assert [(cause["text"], cause["turn"]) for cause in result["causes"]] == [(LIMIT, 1)]


def test_finds_one_line_among_150_000_tokens(blame, model):
    lines = [f"Crate {number} left the dock for Ghent with {number % 97} boxes." for number in range(11_000)]
    lines[7777] = STALE
    story = [*STORY[:5], ("result", "search", {"text": "\n".join(lines)}), *STORY[6:]]
    result = blame(trace(story=story), "--json")
    assert [cause["text"].removesuffix("\\n") for cause in result.json["causes"]] == [STALE]
    assert result.json["calls"] <= 40
    assert int(re.search(r"~([\d,]+) input", result.err)[1].replace(",", "")) > 120 * 150_000


def test_prints_a_command_that_tests_the_fix(cli, blame):
    command = blame(trace()).out.splitlines()[-1].removeprefix("$ ctxdbg ")
    assert cli(*shlex.split(command), "--require", "1", "--yes").status == 0


def test_the_model_is_not_blamed_for_lacking_the_good_answer(cli, model):
    model.answer = lambda _: "I do not know."
    result = cli("blame", trace(), "--endpoint", model.url, "--good", "30", "--yes", "--json").json
    assert result["verdict"] == "undecided"


def test_a_text_that_offers_both_answers_is_not_blamed_for_a_useless_one(blame, model):
    model.answer = lambda sent: "90 days" if "Old policy" in sent else "I do not know."
    assert blame(trace(), "--good", "30", "--json").json["verdict"] == "present"
    assert blame(trace(), "--good", "returns take", "--json").json["obstacle"] == "no_good_answers"


def test_without_an_endpoint_it_guesses_and_gives_the_price(cli):
    result = cli("blame", trace(), "--max-calls", 10, "--json").json
    assert (result["verdict"], result["calls"], result["causes"][0]["text"]) == ("untested", 0, STALE)
    assert result["estimate"]["calls"] == 10
    assert result["estimate"]["cost"] > 0
    assert "guesses" in cli("blame", trace()).out


def test_an_interrupted_search_goes_on_and_is_confirmed_afresh(blame, model):
    whole = blame(trace(), "--json").json["calls"]
    stopped = blame(trace(), "--max-calls", whole - 2, "--json").json
    assert (stopped["verdict"], stopped["causes"], stopped["replayed"]) == ("undecided", [], 0)
    assert not any(b"policy" in file.read_bytes() for file in Path(".cache").rglob("searches/*"))
    model.received.clear()
    resumed = blame(trace(), "--json").json
    assert (resumed["verdict"], resumed["calls"], resumed["replayed"]) == ("present", 8, whole - 8)
    assert [STALE in json.dumps(request.body) for request in model.received] == [True, False] * 4


def test_a_search_that_the_server_broke_off_goes_on(blame, model):
    answer = model.answer
    model.answer = lambda sent: (400, {}) if len(model.received) == 3 else answer(sent)
    stopped = blame(trace())
    assert (stopped.status, "again to continue" in stopped.err) == (2, True)
    assert blame(trace(), "--json").json["replayed"] == 2


def test_a_search_that_the_user_interrupted_goes_on(blame, model, monkeypatch):
    post = Endpoint.post

    def interrupt_the_third(*arguments):
        if len(model.received) == 2:
            raise KeyboardInterrupt
        return post(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(Endpoint, "post", interrupt_the_third)
        stopped = blame(trace())
    assert (stopped.status, "again to continue" in stopped.err) == (130, True)
    assert blame(trace(), "--json").json["replayed"] == 2


@pytest.mark.parametrize("other", [["--model", "small"], ["--good", "30"], ["--no-cache"]])
def test_answers_are_not_reused_for_another_question(blame, other):
    blame(trace(), "--max-calls", 3)
    assert blame(trace(), "--json", *other).json["replayed"] == 0
