import pytest

from ctxdbg.capture.proxy.upstreams import Upstream
from ctxdbg.errors import UsageError


@pytest.mark.parametrize("target", ["//other.example/x", "/@other.example", "/../x"])
def test_no_path_changes_the_host(target):
    assert Upstream.parse("https://llm.example").url_for(target).host == "llm.example"


@pytest.mark.parametrize("text", ["llm.example", "file:///etc", "https://me:key@llm.example", "http://a:b"])
def test_an_upstream_that_cannot_be_used_is_refused(text):
    with pytest.raises(UsageError, match="--upstream"):
        Upstream.parse(text)
