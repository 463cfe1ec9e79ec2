import pytest

from tests.builders import analyse, record, system, tool_call, tool_result, turns_of, user


def fingerprint(messages, **settings):
    analysis = analyse([record(messages)], **settings)
    return analysis.fingerprint(turns_of(analysis)[0])


def exchange(call_id="a", result='{"x": 1, "y": "é"}', question="Hi", tool="f"):
    call = tool_call(tool, {"q": 1}, call_id)
    return [system("Be brief.\nMemo: x"), user(question), call, tool_result(call, result)]


@pytest.mark.parametrize(
    "same",
    [
        exchange(call_id="b"),
        exchange(result='{\n "y":"\\u00e9",\n "x":1}'),
        exchange(question=[{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]),
    ],
)
def test_spelling_ids_and_cache_marks_do_not_count(same):
    assert fingerprint(same) == fingerprint(exchange())


@pytest.mark.parametrize(
    "other",
    [exchange(question="Hi!"), exchange(result='{"x": 2, "y": "é"}'), exchange(tool="g"), exchange()[::-1]],
)
def test_meaning_and_order_do(other):
    assert fingerprint(other) != fingerprint(exchange())


def test_the_configuration_does_not():
    assert fingerprint(exchange(), partitions={"summary": "^Memo:"}) == fingerprint(exchange())


def test_it_is_the_same_in_every_release():
    """Baselines and scripts store fingerprints. This value is frozen, not derived."""
    assert fingerprint(exchange()) == "8608c58283eacea3"
