import pytest

from benchmarks.token_accuracy import accuracy


@pytest.mark.parametrize(
    ("api", "median", "p90"),
    [
        ("openai-chat", 0.5, 3),
        ("openai-responses", 0.5, 3),
        ("anthropic", 2, 10),
        ("gemini", 2, 12),
        ("bedrock-converse", 2, 20),
    ],
)
def test_counted_is_close_to_what_providers_reported(shared, api, median, p90):
    measured = accuracy(shared / "token-truth" / f"{api}.jsonl")
    assert measured.records > 100
    assert measured.median <= median
    assert measured.p90 <= p90
