import pytest

from ctxdbg.errors import NoCallsError
from tests.ingest.formats.event_logs import read_lines


def test_it_is_refused_by_name_with_the_way_to_a_trace():
    with pytest.raises(NoCallsError, match=r"Cursor does not log enough.*record --proxy"):
        read_lines({"role": "user", "message": {"content": [{"type": "text", "text": "Go"}]}})
