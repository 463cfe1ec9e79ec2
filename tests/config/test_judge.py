import pickle

import pytest

from ctxdbg.config.binding import bind
from ctxdbg.config.judge import JudgeSettings
from ctxdbg.errors import UsageError

URL = "http://127.0.0.1:8000/v1"


def test_only_a_flag_allows_a_connection():
    configured = bind(JudgeSettings, {"use": URL, "model": "small"})
    assert not configured.may_connect
    assert not configured.chosen(None, "large").may_connect
    assert pickle.loads(pickle.dumps(configured.chosen(URL))).may_connect
    with pytest.raises(UsageError, match="unknown setting"):
        bind(JudgeSettings, {"use": URL, "may_connect": True})


def test_a_configured_model_stays_with_its_kind_of_judge():
    configured = JudgeSettings(URL, "small")
    assert configured.chosen(URL).model == "small"
    assert configured.chosen("local").model is None


def test_short_form():
    assert bind(JudgeSettings, "local") == JudgeSettings("local")


@pytest.mark.parametrize(
    ("use", "model", "message"),
    [
        ("locl", None, "local, off or an http"),
        ("127.0.0.1:8000", "small", "local, off or an http"),
        ("http://127.0.0.1:port", "small", "Port"),
        ("http://me:secret@127.0.0.1/v1", "small", "cannot hold a password"),
        (URL, None, "needs the name of a model"),
        (None, "small", "needs a judge"),
    ],
)
def test_wrong_flags(use, model, message):
    with pytest.raises(UsageError, match=message) as caught:
        JudgeSettings().chosen(use, model)
    assert "secret" not in str(caught.value)
