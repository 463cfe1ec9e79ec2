import base64
import json
import random
import re
from hashlib import sha256

import pytest

from tests.builders import conversation, findings, tool_use, user

RULE = "noisy-output"
HEADERS = {f"x-edge-{n}": sha256(bytes(n)).hexdigest() for n in range(10)}
ROWS = [{"city": "杭州市西湖区", "forecast": "多云转小雨，东南风三级", "day": n} for n in range(20)]
PAGE = "<html>" + "".join(f'<div class="row r{n}"><span>tea</span></div>' for n in range(40)) + "</html>"


def returning(result, arguments=None, **options):
    return conversation([user("weather?"), *tool_use("fetch", arguments, result)], **options)


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        (json.dumps({"headers": HEADERS, "temp": 21}), "headers"),
        (json.dumps({"debug": HEADERS, "temp": 21}, indent=4), "debug fields"),
        (json.dumps([{"request_id": value, "id": 1} for value in HEADERS.values()]), "request ids"),
        (json.dumps({"chart": base64.b64encode(bytes(range(256)) * 4).decode()}), "base64"),
        ("\x1b[1;32mPASS\x1b[0m test\n" * 60, "terminal codes"),
        (PAGE, "HTML markup"),
        (json.dumps(ROWS), r"\uXXXX-escaped text"),
        (json.dumps(json.dumps([{"a": "b", "n": n} for n in range(40)])), "JSON encoded twice"),
    ],
    ids=range(8),
)
def test_each_kind_is_named_with_the_size_once_cleaned(result, kind):
    (found,) = findings(RULE, returning(result))
    assert found.message.endswith(f"without this noise: {kind}")
    before, after = (int(size.replace(",", "")) for size in re.findall(r"\d[\d,]*", found.message)[:2])
    assert after < before > 200


@pytest.mark.parametrize(
    "result",
    [
        json.dumps(ROWS, ensure_ascii=False),
        json.dumps({"request_id": HEADERS["x-edge-0"], "rows": ROWS}, ensure_ascii=False, indent=8),
        json.dumps({"headers": {"x-edge": HEADERS["x-edge-0"]}, "temp": 21}),
        json.dumps({"debug": {"stack": "Traceback: " + "in handler, line 7; " * 80}, "status": 500}),
    ],
    ids=["clean", "a little noise", "small", "a real error"],
)
def test_healthy_results(result):
    assert not findings(RULE, returning(result))


def test_markup_is_noise_in_a_fetched_page_but_not_in_a_source_file():
    assert findings(RULE, returning(PAGE, {"url": "https://example.org/index.html"}))
    assert not findings(RULE, returning(PAGE, {"path": "site/index.html"}))


def test_a_tool_that_is_noisy_in_many_sessions_is_one_finding():
    results = (json.dumps({"headers": HEADERS, "temp": n}) for n in range(4))
    (found,) = findings(
        RULE, [one for n, text in enumerate(results) for one in returning(text, session=f"s{n}")]
    )
    assert (found.subject, found.evidence) == ("fetch", ("the same happens in 3 more sessions",))


def test_binary_data_is_noise_and_a_list_of_names_parted_by_nul_is_not():
    program = b"\x7fELF" + random.Random(0).randbytes(600)
    (found,) = findings(RULE, returning(program.decode(errors="replace")))
    assert found.message.endswith("binary data")
    assert "type and size" in found.fix
    assert not findings(RULE, returning("\0".join(f"f{n}.py" for n in range(200))))


def test_a_large_result_that_is_nearly_all_noise_is_one_finding():
    records = returning(json.dumps({"chart": base64.b64encode(random.Random(0).randbytes(6_000)).decode()}))
    assert findings(RULE, records)[0].severity == "warning"
    assert not findings("bloated-output", records)
    assert findings("bloated-output", records, check={"ignore": [RULE]})
