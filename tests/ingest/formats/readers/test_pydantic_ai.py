from tests.ingest.formats.event_logs import read_document, read_lines, results, seen


def request(kind, content, instructions=None, **more):
    part = {"part_kind": kind, "content": content, "timestamp": "2026-01-05T10:00:00Z", **more}
    return {"kind": "request", "parts": [part], "instructions": instructions}


def response(second, **part):
    usage = {"request_tokens": 50, "response_tokens": 5}
    return {"kind": "response", "parts": [part], "usage": usage, "timestamp": f"2026-01-05T10:00:0{second}Z"}


RUN = [
    request("user-prompt", "Go", "Old"),
    response(1, part_kind="tool-call", tool_name="find", args={}, tool_call_id="c1"),
    request("retry-prompt", "Try again", "New", tool_name="find", tool_call_id="c1"),
    response(2, part_kind="text", content="Done"),
]


def test_the_latest_instructions_are_sent_once():
    first, second = read_document(RUN).calls
    assert [block.text for block in second.request.snapshot.instructions] == ["New"]
    assert (seen(first), first.reply.usage.input, results(second)) == (["Go"], 50, [("Try again", True)])


def test_messages_that_were_saved_again_count_once():
    assert len(read_lines(RUN[:2], RUN).calls) == 2
