import json

from tests.builders import conversation, findings, tool_use, user


def test_a_hit_that_a_search_tool_returns_again():
    shared, first, second = (
        " ".join(f"{topic}{n}" for n in range(200)) for topic in ("river", "hill", "lake")
    )
    results = [json.dumps({"hits": [shared, own]}) for own in (first, second)]
    messages = [
        user("Go"),
        *(m for n, result in enumerate(results) for m in tool_use("search", {"q": n}, result)),
    ]
    (found,) = findings("duplicate-content", conversation(messages))
    assert (found.turn.number, found.tool) == (3, "search")
