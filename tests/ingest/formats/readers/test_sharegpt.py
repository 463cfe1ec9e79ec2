import json

from tests.ingest.formats.event_logs import blocks, read_document, results


def test_one_observation_answers_parallel_calls():
    asked = json.dumps([{"name": "price", "arguments": {"of": name}} for name in "ab"])
    turns = [("human", "Go"), ("function_call", asked), ("observation", '["1", "2"]'), ("gpt", "3")]
    row = {
        "conversations": [{"from": who, "value": text} for who, text in turns],
        "tools": '[{"name": "price"}]',
    }
    _, last, other, _ = read_document([row, row]).calls
    assert results(last) == [("1", False), ("2", False)]
    assert [block.call_id for block in blocks(last)[1:3]] == [block.call_id for block in blocks(last)[3:]]
    assert last.request.snapshot.tools[0].name == "price"
    assert last.labels != other.labels
