import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg.analysis.tools.noise import Noise, clean, cleaned

BLOB = base64.b64encode(bytes(range(256)) * 3).decode()
UUID = "7f3c2a9e-51b4-4d0c-9a77-0e5d1c8b6f42"


@pytest.mark.parametrize(
    ("text", "expected", "kind"),
    [
        (json.dumps({"requestId": UUID, "price": 5}), '{"price":5}', Noise.REQUEST_IDS),
        (repr({"headers": {"Server": "nginx"}, "ok": True}), '{"ok":true}', Noise.HEADERS),
        (json.dumps([{"id": 1, "_debug": {"shard": 4}}]), '[{"id":1}]', Noise.DEBUG),
        (f"logo: {BLOB} (png)", "logo: [1,024 characters of base64] (png)", Noise.BASE64),
        ("\x1b[1;32m3 passed\x1b[0m", "3 passed", Noise.TERMINAL_CODES),
        ("<div class='a'><script>x<1</script><p>Tea &amp; cake</p></div>", "Tea & cake", Noise.MARKUP),
        (json.dumps({"城市": "杭州"}), '{"城市":"杭州"}', Noise.ESCAPES),
        (json.dumps({"body": json.dumps({"a": "b"})}), '{"body":{"a":"b"}}', Noise.DOUBLE_JSON),
        (json.dumps(json.dumps({"a": "b"})), '{"a":"b"}', Noise.DOUBLE_JSON),
        ("HTTP/1.1 200 OK\nServer: nginx\nX-Cache: HIT\n\nhello", "HTTP/1.1 200 OK\n\nhello", Noise.HEADERS),
        ("[DEBUG] pool size 4\nready", "ready", Noise.DEBUG),
    ],
)
def test_each_kind_is_named_and_removed(text, expected, kind):
    result = cleaned(text)
    assert (result.text, list(result.noise)) == (expected, [kind])


@pytest.mark.parametrize(
    "text",
    [
        "",
        '{\n  "request_id": "R-17",\n  "debug": true,\n  "headers": ["name", "price"]\n}',
        json.dumps({"next_page_token": BLOB}),
        "commit 4f2a\nDate: Monday\nServer: the new one",
        "ACGT" * 100,
        "-" * 300,
        "def page():\n    return '<div><p>hi</p></div>'",
        "     1→<html>\n     2→<body></body>\n     3→</html>",
        'PAGE = """\n<html><p>%s</p></html>\n"""\ndef serve(): ...',
        "<order><item>tea</item></order>",
        '{"debug":' + "[" * 5_000 + "]" * 5_000 + "}",
    ],
    ids=range(11),
)
def test_content_stays_as_it_was_sent(text):
    assert cleaned(text) == (text, {})


def test_errors_and_statuses_survive_inside_noisy_fields():
    noisy = {
        "headers": {"Retry-After": "30", "Server": "nginx", "status": 429},
        "debug": {
            "log": ["cache warm", "数据库连接超时"],
            "db": {"code": 7, "message": "no rows"},
            "shard": 4,
        },
    }
    assert json.loads(clean(json.dumps(noisy, ensure_ascii=False))) == {
        "headers": {"Retry-After": "30", "status": 429},
        "debug": {"log": ["数据库连接超时"], "db": {"code": 7, "message": "no rows"}},
    }


@pytest.mark.parametrize(
    "text",
    [
        "X-Cache: HIT\nX-Error: disk full",
        "[DEBUG] write failed: disk full",
        "<html><!-- error: disk full --><p>Sorry</p></html>",
        "<html><p>Hi</p><script>let a = 1\ndisk full",
        "\x1b[31mdisk full\x1b[0m",
    ],
)
def test_errors_survive_in_text(text):
    assert "disk full" in clean(text)


@pytest.mark.parametrize(
    "piece", [" ", "a", "1 ", "<p></p><script>", "<p></p><!--", "<p </p", "\x1b]", "\n1"]
)
def test_huge_texts_are_cleaned(piece):
    assert clean(piece * (400_000 // len(piece)) + " the end").endswith("the end")


@given(st.lists(st.sampled_from([*'{}[]":,\\ \n<>', "debug", "\\ud800", "<p>", "</p>", "\x1b[", "&#9", "9"])))
def test_a_text_changes_only_where_noise_is_named(pieces):
    result = cleaned(text := "".join(pieces))
    assert result.noise or result.text == text
