import os
import threading

import pytest

from tests.capture.recorder.provider import KEY, Provider, question

_FOREIGN_SETTINGS = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "LANGCHAIN_", "LANGSMITH_", "OTEL_")


@pytest.fixture(autouse=True)
def provider(monkeypatch):
    """Point every SDK at a server on loopback, with a made-up key, no proxy and no tracing."""
    server = Provider()
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    for name in list(os.environ):
        if name.startswith(_FOREIGN_SETTINGS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    settings = {
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "ANTHROPIC_BASE_URL": server.url,
        "GOOGLE_GEMINI_BASE_URL": server.url,
        "LANGSMITH_TRACING": "false",
        "OTEL_SDK_DISABLED": "true",
        "NO_PROXY": "*",
    }
    settings |= dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), KEY)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    yield server
    server.release.set()
    server.shutdown()
    server.server_close()


@pytest.fixture(params=["httpx", "httpx2"])
def http(request):
    return __import__(request.param)


@pytest.fixture
def ask(provider):
    """Make one model call."""
    import httpx

    with httpx.Client() as client:
        yield lambda text="Hi": client.post(provider.chat_url, json=question(text=text))
