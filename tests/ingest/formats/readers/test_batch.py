from ctxdbg.model import Api, Missing, Snapshot
from tests.ingest.formats.span_files import chat, completion, read, read_paths, texts, write


def asked(name, text):
    return {
        "custom_id": name,
        "url": "/v1/chat/completions",
        "body": {"model": "gpt-4o", "messages": chat(text)},
    }


def answered(name, text):
    return {"custom_id": name, "response": {"status_code": 200, "body": completion(text)}, "error": None}


def pairs(reading):
    return [(texts(call), call.reply.blocks and call.reply.blocks[0].text) for call in reading.calls]


def test_outputs_join_their_inputs_by_id():
    outputs = write(answered("b", "B"), answered("x", "X"), answered("a", "A"), name="out.jsonl")
    reading = read_paths(
        outputs, write(asked("a", "a?"), asked("b", "b?"), asked("c", "c?"), name="in.jsonl")
    )
    assert pairs(reading) == [(["a?"], "A"), (["b?"], "B"), (["c?"], None), ([], "X")]
    assert [call.labels.group for call in reading.calls] == ["a", "b", "c", "x"]


def test_batches_that_reuse_ids_pair_within_their_folder():
    write(asked("a", "one?"), name="1/in.jsonl")
    write(asked("a", "two?"), name="2/in.jsonl")
    write(answered("a", "Two"), name="2/out.jsonl")
    assert pairs(read_paths(".")) == [(["one?"], None), (["two?"], "Two")]


def test_an_output_alone_has_no_request():
    (call,) = read(answered("a", "A"), indent=2).calls
    assert (call.request.snapshot, call.reply.usage.input) == (Snapshot(), 9)
    assert call.request.missing == Missing.INSTRUCTIONS | Missing.TOOLS | Missing.HISTORY


def test_anthropics_batches():
    params = {"model": "claude-sonnet-4", "messages": chat("Hello")}
    results = {
        "a": {"type": "succeeded", "message": {"content": [{"type": "text", "text": "Hi."}]}},
        "b": {"type": "errored", "error": {"type": "error", "error": {"message": "too long"}}},
        "c": {"type": "expired"},
    }
    inputs = write({"requests": [{"custom_id": name, "params": params} for name in results]}, name="in.json")
    outputs = write(*({"custom_id": name, "result": result} for name, result in results.items()))
    done, failed, expired = read_paths(inputs, outputs).calls
    assert (done.request.api, done.reply.blocks[0].text) == (Api.ANTHROPIC, "Hi.")
    assert (failed.reply.error.message, expired.reply.error.type) == ("too long", "expired")
