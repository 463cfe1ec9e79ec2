import pytest

from ctxdbg.capture.proxy.upstreams import Upstream, base_urls, redirected
from ctxdbg.errors import UsageError


@pytest.mark.parametrize(
    ("environment", "name", "expected"),
    [
        ({}, "OPENAI_BASE_URL", "https://api.openai.com/v1"),
        ({"OPENAI_API_BASE": "https://llm.example/api"}, "OPENAI_BASE_URL", "https://llm.example/api"),
        ({"OLLAMA_HOST": "gpu.example"}, "OLLAMA_HOST", "http://gpu.example:11434"),
        ({"OLLAMA_HOST": ":9000"}, "OLLAMA_HOST", "http://127.0.0.1:9000"),
    ],
)
def test_calls_go_where_they_went_before(environment, name, expected):
    assert str(base_urls(environment)[name]) == expected


def test_only_the_host_of_a_base_url_changes_and_a_company_proxy_is_bypassed():
    environment = {"OPENAI_BASE_URL": "https://llm.example/team/v1", "NO_PROXY": "corp"}
    ports = {Upstream(str(url.origin())): 9000 + n for n, url in enumerate(base_urls(environment).values())}
    changed = redirected(environment, ports)
    assert changed["OPENAI_BASE_URL"] == "http://127.0.0.1:9000/team/v1"
    assert changed["ANTHROPIC_BASE_URL"] == "http://127.0.0.1:9001"
    assert (changed["NO_PROXY"], "OPENAI_API_BASE" in changed) == ("corp,127.0.0.1", False)


@pytest.mark.parametrize("target", ["//other.example/x", "/@other.example", "/../x"])
def test_no_path_changes_the_host(target):
    assert Upstream.parse("https://llm.example").url_for(target).host == "llm.example"


@pytest.mark.parametrize("text", ["llm.example", "file:///etc", "https://me:key@llm.example", "http://a:b"])
def test_an_upstream_that_cannot_be_used_is_refused(text):
    with pytest.raises(UsageError, match="--upstream"):
        Upstream.parse(text)
