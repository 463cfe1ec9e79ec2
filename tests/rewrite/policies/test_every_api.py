import json
from copy import deepcopy
from itertools import pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks.api_bodies import APIS, Turn, text_of
from ctxdbg import Policy
from ctxdbg.config import Config, bind
from ctxdbg.model import Severity
from ctxdbg.pipeline.verdicts import run_rules
from tests.builders import analyse
from tests.provider_rules import assert_valid, history

pytestmark = pytest.mark.parametrize("api", APIS)

TOOLS = ["search", "mail"]
PROMPT = "You plan trips."
TIMED = "You plan trips. The time is 2026-03-01 10:{:02}. Be brief."
SAID = [
    "Mum gets seasick, so ferries are out.",
    "My budget is 5000.",
    "发票抬头写杭州云启科技有限公司",
    " ".join(f"I would like to see museum number {n} as well." for n in range(10)),
]
ROWS = json.dumps([{"hotel": n, "price": 80 + n} for n in range(60)])

_CALLS = st.lists(st.sampled_from(["3 hotels", "Error: down", "hotel " * 200, ROWS]), min_size=1, max_size=3)
_RUN = st.tuples(
    st.sampled_from(SAID), st.lists(_CALLS, max_size=4), st.sampled_from(["never", "first", "always"])
)
_STEPS = st.fixed_dictionaries(
    {"recommended": st.just(True), "keep_turns": st.integers(0, 3), "batch": st.integers(1, 3)},
    optional={"cap_results": st.just(40), "reset_at": st.just(0.4), "used_tools": st.just(True)},
)


def turns_of(runs):
    """The last run is still open: the model has yet to answer."""
    turns = []
    for number, (said, calls, thinks) in enumerate(runs):
        turns.append(Turn(user=said))
        for n, results in enumerate(calls):
            turns.append(Turn(results=results, thinks=thinks == "always" or (thinks == "first" and not n)))
        turns.append(Turn(answer=f"Answer {number}.", thinks=thinks == "always"))
    return turns[:-1]


def policy_of(steps, window=3000):
    return Policy(bind(Config, {"window": window, "policy": steps}))


def is_user_text(entry):
    return entry.get("role") == "user" and not any(key in str(entry) for key in ("esult'", "Response'"))


@pytest.mark.slow
@settings(max_examples=30, phases=[Phase.generate])
@given(st.lists(_RUN, min_size=1, max_size=6), _STEPS, st.sampled_from([PROMPT, TIMED.format(0)]))
def test_the_result_is_valid_and_keeps_what_it_must(api, runs, steps, prompt):
    body = APIS[api](prompt, turns_of(runs), TOOLS)
    if api == "chat" and len(runs) % 2:
        body["model"] = "mistral-large"
    original = deepcopy(body)
    sent = policy_of(steps | {"words_budget": 2000}).apply(body)
    assert body == original
    assert_valid(api, sent)
    assert [entry for entry in history(body) if is_user_text(entry)][-1] in history(sent)
    assert all(said.strip() in text_of(sent) for said, _, _ in runs)
    assert all(sentence in text_of(sent) for sentence in prompt.split(". "))
    # A signed call goes back as it came, and an open run that began with thinking still does.
    signed = [entry for entry in history(sent) if "c2lnbmVk" in str(entry)]
    assert all(entry in history(body) for entry in signed)
    _, calls, thinks = runs[-1]
    if api != "chat" and calls and thinks != "never":
        question = max(n for n, entry in enumerate(history(sent)) if is_user_text(entry))
        assert history(sent)[question + 1] in signed


@given(st.lists(_RUN, min_size=1, max_size=3))
@settings(max_examples=10)
def test_with_no_step_the_body_comes_back_equal(api, runs):
    body = APIS[api](TIMED.format(0), turns_of(runs), TOOLS) | {"x-unknown": {"a": [1]}}
    assert Policy(Config()).apply(body) == body


def test_with_nothing_to_change_the_body_comes_back_equal(api):
    body = APIS[api](PROMPT, turns_of([(SAID[0], [["3 hotels"]], "always")]), sorted(TOOLS))
    assert policy_of({"recommended": True}).apply(body) == body


def test_unknown_fields_survive_on_a_message_that_is_edited(api):
    body = APIS[api](PROMPT, turns_of([(SAID[0], [[ROWS]], "never")]), TOOLS)
    history(body)[-1]["x-trace"] = 7
    last = history(policy_of({"cap_results": 40}).apply(body))[-1]
    assert last["x-trace"] == 7
    assert "truncated" in str(last)


def test_tools_are_sorted_and_unused_ones_go(api):
    turns = turns_of([(SAID[0], [["3 hotels"]] * 6, "never")])
    for steps, names in (({"stable_first": True}, ["mail", "search"]), ({"used_tools": True}, ["search"])):
        sent, expected = (
            policy_of(steps).apply(APIS[api](PROMPT, turns, TOOLS)),
            APIS[api](PROMPT, turns, names),
        )
        assert all(sent.get(key) == expected.get(key) for key in ("tools", "toolConfig"))


def long_talk():
    runs = [(said, [[f"{len(said)} hotels"]], "always") for said in SAID[:3]]
    return turns_of(runs + [(f"And day {n}?", [[f"day {n} is free"]], "always") for n in range(14)])


def requests(api, prompt=PROMPT, **steps):
    turns, policy = long_talk(), policy_of({"recommended": True, **steps}, window=100_000)
    ends = [end for end in range(1, len(turns) + 1) if not turns[end - 1].answer]
    return [policy.apply(APIS[api](prompt.format(end), turns[:end], TOOLS)) for end in ends]


@pytest.mark.parametrize("prompt", [PROMPT, TIMED])
def test_our_own_rules_find_no_fault_in_the_result(api, prompt):
    records = [{"session_id": "s", "request": one} for one in requests(api, prompt, keep_turns=3, batch=8)]
    found = run_rules(analyse(records)).findings
    found = [one for one in found if one.subject != "no-cache-mark"]  # the application sets no cache marks
    if api == "bedrock" and prompt == TIMED:  # its roles alternate, so the time has nowhere to go
        found = [one for one in found if one.rule != "cache-break"]
    assert [(one.rule, one.message) for one in found if one.severity is not Severity.NOTE] == []


def test_between_compactions_a_request_starts_with_the_one_before(api):
    sent = [history(one) for one in requests(api, drop_reasoning=False)]
    assert [turn for turn, (old, new) in enumerate(pairwise(sent), 2) if new[: len(old)] != old] == [21, 31]


def test_a_summariser_is_given_valid_chat_messages(api):
    def summarize(messages):
        assert_valid("chat", {"model": "mistral-large", "messages": messages})
        return "They talked."

    body = APIS[api](PROMPT, turns_of([(SAID[0], [["3 hotels", "4 inns"]], "always")] * 3), TOOLS)
    sent = text_of(policy_of({"keep_turns": 1, "batch": 1}).apply(body, summarize))
    assert "They talked." in sent
