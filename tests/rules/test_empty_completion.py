import pytest

from tests.builders import record, user, verdict


@pytest.mark.parametrize(("stream", "found", "not_run"), [(False, 1, False), (True, 0, True)])
def test_a_blank_without_a_stop_reason_is_a_finding_unless_a_stream_may_have_broken(stream, found, not_run):
    line = record([user("Hello")]) | {"response": {"content": ""}}
    line["request"]["stream"] = stream
    result = verdict("empty-completion", [line])
    assert (len(result.findings), bool(result.not_run)) == (found, not_run)
