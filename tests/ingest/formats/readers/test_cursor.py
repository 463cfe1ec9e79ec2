import pytest

from ctxdbg.errors import NoCallsError
from tests.ingest.formats.event_logs import read_lines


def test_a_cursor_transcript_is_refused_with_a_hint_to_record():
    with pytest.raises(NoCallsError, match=r"Cursor does not log enough.*record --proxy"):
        read_lines({"role": "user", "message": {"content": [{"type": "text", "text": "Go"}]}})
