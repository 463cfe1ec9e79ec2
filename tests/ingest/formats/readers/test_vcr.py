import base64
import gzip
import json
from pathlib import Path

import pytest
import yaml

from ctxdbg.errors import InputError
from ctxdbg.ingest.records import cassettes
from tests.ingest.formats.span_files import chat, completion, read, read_paths, texts

URL = "https://api.example.com/v1/chat/completions?key=sk-secret"
BODY = {"model": "gpt-4o", "messages": chat("你好", "007", "no"), "max_tokens": 5}
REQUEST = {"method": "POST", "uri": URL, "headers": {"authorization": ["sk-secret"]}}
ANSWER = json.dumps(completion())
LAYOUTS = {
    "text": ({"body": json.dumps(BODY)}, {"body": {"string": ANSWER}}),
    "gzip": ({"body": json.dumps(BODY).encode()}, {"body": {"string": gzip.compress(ANSWER.encode())}}),
    "parsed": ({"parsed_body": BODY}, {"parsed_body": completion()}),
    "httpx": ({"body": json.dumps(BODY)}, {"content": ANSWER, "status_code": 200}),
    "ruby": (
        {"body": {"encoding": "UTF-8", "string": json.dumps(BODY)}},
        {"body": {"encoding": "ASCII-8BIT", "base64_string": base64.b64encode(ANSWER.encode()).decode()}},
    ),
}


def interaction(layout):
    request, response = LAYOUTS[layout]
    return {"request": REQUEST | request, "response": response}


def cassette(text):
    Path("cassette").write_bytes(text.encode())
    return read_paths("cassette")


def dumped(layout, count=1):
    return yaml.safe_dump({"interactions": [interaction(layout) for _ in range(count)]}, allow_unicode=True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    text = dumped(layout, 2)
    reading = cassette(text)
    starts = [number for number, line in enumerate(text.splitlines(), 1) if line.startswith("- request")]
    assert [call.line for call in reading.calls] == starts
    for call in reading.calls:
        assert (texts(call), call.request.output_limit, call.reply.usage.input) == (
            ["你好", "007", "no"],
            5,
            9,
        )
    assert "sk-secret" not in repr(reading)


def test_rubys_header_and_tag_as_windows_saves_them():
    text = "\ufeff---\n# recorded\nhttp_" + dumped("gzip").replace("!!binary", "!binary")
    (call,) = cassette(text.replace("\n", "\r\n")).calls
    assert (call.line, call.reply.blocks[0].text) == (4, "Hi.")


def test_a_cassette_in_json():
    assert read({"interactions": [interaction("text")]}).files[0].format == "vcr"


def test_invalid_yaml_keeps_earlier_calls_and_is_not_quoted():
    text = dumped("text")
    reading = cassette(text + "- request: {key: 'sk-secret")
    assert (len(reading.calls), reading.skipped[0].line) == (1, text.count("\n") + 1)
    assert "sk-secret" not in repr(reading)


def test_yaml_tags_do_not_construct_objects():
    reading = cassette(dumped("text") + "- request: !!python/object/apply:os.mkdir [made]\n")
    assert len(reading.calls) == 1
    assert not Path("made").exists()


ALIASES = "- &a0 [x]\n" + "".join(f"- &a{at + 1} [{f'*a{at},' * 9}]\n" for at in range(12))


@pytest.mark.parametrize(
    ("rest", "reason"),
    [(ALIASES, "aliases"), ("- " + "[" * 200, "nested deeper"), ("- &a [*a]", "undefined anchor")],
    ids=["aliases", "nesting", "cycle"],
)
def test_limits(rest, reason):
    with pytest.raises(InputError, match=rf"cassette:\d+: .*{reason}"):
        cassette("interactions:\n" + rest)


def test_size_limit(monkeypatch):
    monkeypatch.setattr(cassettes, "LARGEST_CASSETTE", 100)
    with pytest.raises(InputError, match="exceeds the limit"):
        cassette(dumped("text"))


def test_real_cassettes(shared):
    for path in (shared / "token-truth" / "cassettes").iterdir():
        reading = read_paths(str(path))
        assert len(reading.calls) == path.read_text().count("\n- request:")
        assert all(call.reply.blocks and call.reply.usage.input for call in reading.calls)
        assert not reading.skipped
