import json
import sys

import pytest

from tests.ingest.formats.event_logs import read, read_document, say, seen

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


def model_event(usage=None, **more):
    output = {"choices": [{"message": say("assistant", "ok"), "stop_reason": "stop"}], "usage": usage}
    return {"event": "model", "model": "openai/gpt-4o", "input": [say("user", "Go")], "output": output} | more


def calls(*events):
    return read_document(
        {"version": 2, "eval": {}, "plan": {}, "samples": [{"id": 1, "events": events}]}
    ).calls


def test_a_zstd_archive_with_a_pool_and_attachments():
    sample = {
        "events": [model_event(input=[], input_refs=[[0, 1], [2, 3]])],
        "events_data": {"messages": [say("user", text) for text in ("attachment://h", "b", "c")]},
        "attachments": {"h": "a"},
    }
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", "{}")
        archive.writestr("samples/1_epoch_1.json", json.dumps(sample))
    assert [seen(call) for call in read("log.eval").calls] == [["a", "c"]]


@pytest.mark.parametrize("logged", [1000, 200])
def test_the_input_includes_the_cache_once(logged):
    usage = {"input_tokens": logged, "input_tokens_cache_read": 800, "output_tokens": 9, "total_tokens": 1009}
    assert calls(model_event(usage))[0].reply.usage.input == 1000


def test_a_grader_has_its_own_thread_and_a_cached_answer_is_not_a_call():
    scorer = {"event": "span_begin", "id": "s", "type": "scorer", "name": "grade"}
    found = calls(model_event(), model_event(cache="read"), scorer, model_event(span_id="s"))
    assert [call.labels.agent for call in found] == ["main", "grade"]
