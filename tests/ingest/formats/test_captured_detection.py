import pytest

from tests.ingest.formats.span_files import chat, completion, read


@pytest.mark.parametrize(
    "extra",
    [
        {"turn": 1, "url": "https://example.com/v1/chat/completions", "latency_ms": 8, "request_id": "q"},
        {"trace_id": "t", "span_id": "s", "attributes": {}},
        {"custom_id": "a"},
        {"logged_at": "2025-01-01", "type": "SPAN"},
        {"call_type": "completion", "startTime": 1},
        {"run_type": "llm", "trace_id": "t"},
    ],
)
def test_our_format_is_not_mistaken_for_another_with_the_same_keys(extra):
    envelope = {"request": {"model": "gpt-4o", "messages": chat("Hello")}, "response": completion()}
    assert read(envelope | extra).files[0].format == "request-log"
