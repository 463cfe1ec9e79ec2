import json
import subprocess
import sys
from pathlib import Path

import pytest
from xopen import xopen

from ctxdbg.config.fields import ReadOptions
from ctxdbg.errors import InputError, UsageError
from tests.ingest.formats.event_logs import read, say, seen


def line(text):
    return json.dumps({"model": "m", "messages": [say("user", text)]}, ensure_ascii=False) + "\n"


def reading_of(data, **options):
    Path("log").write_bytes(data)
    reading = read("log", **options)
    return seen(reading.calls[-1]), " ".join(reading.files[0].warnings), [s.line for s in reading.skipped]


@pytest.mark.parametrize("before", ["", line("x" * 9000) * 120], ids=["at once", "after a megabyte of ASCII"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Grüße aus Köln, Größe 42", "cp1252"),
        ("£500 for the crème brûlée", "cp1252"),
        ("预算最多五千元", "gb18030"),
        ("Мой бюджет не больше 5000 рублей", "cp1251"),
    ],
)
def test_an_encoding_that_is_not_unicode_is_read_and_named(before, text, encoding):
    texts, warning, skipped = reading_of((before + line(text)).encode(encoding))
    assert (texts, skipped) == ([text], [])
    assert encoding in warning


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_needs_no_warning(encoding):
    assert reading_of(line("预算 \ufffd").encode(encoding)) == (["预算 \ufffd"], "", [])


def test_an_invalid_byte_skips_its_line_and_does_not_change_the_encoding():
    good = line("预算最多五千元").encode()
    assert reading_of(good.replace("元".encode(), b"\xff") + good) == (["预算最多五千元"], "", [1])


def test_a_given_encoding_is_used_and_what_does_not_fit_it_is_reported():
    data = line("?").encode().replace(b"?", b"\x81") + line("złoty").encode("cp1250")
    assert reading_of(data, text_encoding="cp1250") == (["złoty"], "", [1])


def test_a_wrong_encoding_option_is_reported():
    with pytest.raises(InputError, match="the text is not valid utf-16"):
        reading_of(line("Go").encode(), text_encoding="utf-16")


def test_an_unknown_encoding_is_a_usage_error():
    with pytest.raises(UsageError, match="unknown text encoding base64"):
        ReadOptions(text_encoding="base64")


def test_zstd_is_detected_by_content():
    with xopen("log.zst", "wb", threads=0) as file:
        file.write(line("Go").encode())
    assert reading_of(Path("log.zst").read_bytes()) == (["Go"], "", [])


def test_plain_utf8_imports_no_detector_and_no_decompressor():
    Path("log").write_text(line("预算"), encoding="utf-8")
    code = "import sys, ctxdbg; ctxdbg.load('log'); print({'chardet', 'xopen'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
