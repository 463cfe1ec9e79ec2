import csv
import io
import json
from pathlib import Path

import pytest

from tests.ingest.formats.event_logs import read, said, say, seen

ASKED = ["Grüße, it's <b> {x}", "word " * 8000]
CALLS = [
    {"session_id": "s", "request": {"model": "m", "messages": [say("user", text)]}, "response": "ok"}
    for text in ASKED
]
LINES = [json.dumps(call) for call in CALLS]
PRINTED = ["Server started", LINES[0], '{"level": "info"}', LINES[1]]


def lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


def docker(printed):
    whole = [f"{line}\n" for line in printed]
    return [{"log": line[at : at + 16384]} for line in whole for at in range(0, len(line), 16384)]


def table(delimiter):
    text = io.StringIO()
    rows = [("s", json.dumps(call["request"], indent=1), "ok") for call in CALLS]
    csv.writer(text, delimiter=delimiter).writerows([("session_id", "request", "response"), *rows])
    return text.getvalue()


WRAPPED = {
    "Docker": lines(docker(PRINTED)),
    "Docker, pretty-printed": lines(docker("\n".join(json.dumps(c, indent=1) for c in CALLS).splitlines())),
    "CloudWatch": json.dumps({"events": [{"message": f"INFO {line}"} for line in PRINTED]}, indent=1),
    "Docker in CloudWatch": lines({"message": json.dumps({"log": f"{line}\n"})} for line in PRINTED),
    "Google Cloud": json.dumps([{"textPayload": "started"}, *({"jsonPayload": call} for call in CALLS)]),
    "Elastic": json.dumps({"hits": {"hits": [{"_source": call} for call in CALLS]}}),
    "a field of a CSV": "@timestamp,@message\n"
    + "".join('1,"{}"\n'.format(x.replace('"', '""')) for x in LINES),
    "CSV": table(","),
    "CSV with semicolons": "\ufeff" + table(";"),
    "CSV from a spreadsheet": "sep=,\nCalls, May\n" + table(",").replace("session_id", "Session ID") + ",,\n",
    "reprs": "".join(f"{call}\n" for call in CALLS),
}


@pytest.mark.parametrize("form", WRAPPED)
def test_a_log_inside_another_reads_like_itself(form):
    Path("log").write_bytes(WRAPPED[form].encode())
    reading = read("log")
    assert [(call.labels.session, *seen(call), *said(call)) for call in reading.calls] == [
        ("s", text, "ok") for text in ASKED
    ]
    assert reading.skipped == []


def test_the_debug_log_of_an_sdk_has_objects_and_other_lines():
    Path("log").write_text(
        "DEBUG:httpx:load_ssl_context verify=True\n"
        "DEBUG:openai._base_client:Request options: {'url': '/chat/completions', 'files': NOT_GIVEN, "
        "'timeout': Timeout(read=5.0), 'post_parser': <function a.<locals>.b at 0x1>, "
        f"'json_data': {CALLS[0]['request']}}}\n"
        "DEBUG:openai._base_client:HTTP Response: POST \"200 OK\" Headers({'date': 'today'})\n"
    )
    reading = read("log")
    assert ([(call.line, *seen(call)) for call in reading.calls], reading.skipped) == ([(2, ASKED[0])], [])


def test_a_call_that_is_cut_off_is_reported_at_the_outer_line():
    Path("log").write_text(lines(docker([LINES[0], LINES[0][:90], LINES[0]])))
    assert [(entry.line, entry.reason) for entry in read("log").skipped] == [(2, "the record is cut off")]


def test_a_call_takes_its_wrappers_time():
    Path("log").write_text(lines([{"@timestamp": 7, "fields": CALLS[0]}]))
    assert read("log").calls[0].timestamp == 7
