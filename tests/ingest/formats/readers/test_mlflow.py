import json

from tests.ingest.formats.event_logs import read_document, said, say, seen


def span(identity, parent, kind, **attributes):
    attributes = {
        f"mlflow.{name}": json.dumps(value) for name, value in {"spanType": kind, **attributes}.items()
    }
    return {"trace_id": "t", "span_id": identity, "parent_span_id": parent, "attributes": attributes}


def test_nested_spans_of_one_call_count_once():
    logged = {
        "spanInputs": {"model": "gpt-4o", "messages": [say("user", "Go")]},
        "spanOutputs": {"choices": [{"message": say("assistant", "Done")}]},
        "chat.tokenUsage": {"input_tokens": 9, "output_tokens": 1},
    }
    spans = [
        span("a", None, "AGENT"),
        span("b", "a", "CHAT_MODEL", **logged),
        span("c", "b", "LLM", **logged),
    ]
    info = {"trace_metadata": {"mlflow.trace.session": "s1"}}
    (call,) = read_document({"info": info, "data": {"spans": spans}}).calls
    assert (seen(call), said(call), call.reply.usage.input, call.labels.session) == (
        ["Go"],
        ["Done"],
        9,
        "s1",
    )
