"""Asks a model at the user's endpoint for answers, within a limit on calls."""

from collections.abc import Callable
from urllib.parse import quote

from ctxdbg.errors import CtxdbgError, RecordError
from ctxdbg.experiments.search import OutOfCallsError
from ctxdbg.experiments.sendable import sendable
from ctxdbg.ingest.dialects import read_error, read_reply
from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.model import Api, Reply, Store, Usage
from ctxdbg.support.endpoint import Endpoint, EndpointError, with_retries
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import Json, as_list, as_text

KEY_VARIABLE = "CTXDBG_API_KEY"
_PATHS = {Api.CHAT: "/chat/completions", Api.RESPONSES: "/responses", Api.ANTHROPIC: "/messages"}
_ATTEMPTS = 6
_FAILED_STOPS = ("error", "failed", "cancelled", "queued", "in_progress")


class CallFailedError(CtxdbgError):
    """The endpoint gave no answer, even after the retries."""


class ModelClient:
    """Every request counts against `most_calls`, also one that fails or is a retry."""

    def __init__(self, endpoint: Endpoint, api: Api, most_calls: int) -> None:
        self.endpoint, self.most_calls = endpoint, most_calls
        self.calls = 0
        self.usages: list[tuple[str, Usage]] = []
        """The model and the reported usage of each answer."""
        self.on_progress: Callable[[str], None] = lambda _: None
        self._api, self._key = api, endpoint.key(KEY_VARIABLE)

    def ask(self, body: Json, model: str, purpose: str = "Sending") -> Reply:
        """Return an answer, or raise `CallFailedError` or `OutOfCallsError`."""
        body, _ = sendable(without(body, "model") | ({"model": model} if model else {}), self._api)
        headers = self._headers(as_list(body.pop("betas", None)) + as_list(body.pop("anthropic_beta", None)))
        path = (
            _PATHS.get(self._api)
            or f"/models/{quote(model.removeprefix('models/'), safe='')}:generateContent"
        )

        def send() -> Json:
            if self.calls >= self.most_calls:
                raise OutOfCallsError
            self.calls += 1
            self.on_progress(f"{purpose}: call {self.calls} of at most {self.most_calls}")
            return _with_an_answer(self.endpoint.post(path, body, headers))

        try:
            reply = read_reply(with_retries(send, _ATTEMPTS, self._wait), Store())
        except EndpointError as error:
            message = f"{self.endpoint.name} {error}{self._server_message(error)}"
            raise CallFailedError(message, self._hint(error)) from None
        self.usages.append((model, reply.usage))
        return reply

    def _wait(self, error: EndpointError, seconds: float) -> None:
        if self.calls >= self.most_calls:
            raise OutOfCallsError
        self.on_progress(f"The endpoint {error}. Trying again in {seconds:.3g} s.")

    def _headers(self, betas: list[object]) -> dict[str, str]:
        if self._api is Api.ANTHROPIC:
            features = ",".join(quote(as_text(beta), safe="") for beta in betas)
            headers = {"x-api-key": self._key, "anthropic-version": "2023-06-01", "anthropic-beta": features}
        elif self._api is Api.GEMINI:
            headers = {"x-goog-api-key": self._key}
        else:
            headers = {"Authorization": f"Bearer {self._key}" if self._key else ""}
        return {name: value for name, value in headers.items() if value}

    def _server_message(self, error: EndpointError) -> str:
        """Return what the server said, unless it refused the key: then it often quotes some of the key."""
        if error.status in (401, 403) or not (failure := read_error(error.body)):
            return ""
        return f": {excerpt(failure.message.replace(self._key, '…') if self._key else failure.message, 300)}"

    def _hint(self, error: EndpointError) -> str:
        if error.status in (401, 403):
            return f"Put the key for this endpoint in {KEY_VARIABLE}."
        if error.status and 300 <= error.status < 400:
            return "That is a redirect, which ctxdbg does not follow. Give --endpoint the final address."
        if error.temporary:
            return "Try again later."
        return (
            f"The URL usually ends in /v1, and must serve the {self._api} API. --model names another model."
        )


def _with_an_answer(body: Json) -> Json:
    """Gateways report some failures with status 200. Those must not pass for an empty answer."""
    try:
        reply = read_reply(body, Store())
    except RecordError:
        reply = Reply()
    if reply.error or reply.blocks is None or reply.stop_reason in _FAILED_STOPS:
        raise EndpointError("sent no answer", body=body if reply.error else None, temporary=True)
    return body
