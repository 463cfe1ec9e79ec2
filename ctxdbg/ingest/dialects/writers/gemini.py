"""Gemini's generateContent, as it is on the wire and as Google's SDK takes it."""

from typing import Any

from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.ingest.dialects.messages import read_message
from ctxdbg.ingest.dialects.writers.base import Edits, Rewrite
from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.model import Message, Request, Role
from ctxdbg.support.text.json import Json, as_dict, spelled_value

_INSTRUCTION_KEYS = ("systemInstruction", "system_instruction")


class GeminiWriter(BodyWriter):
    history_key = "contents"
    content_key = "parts"
    instruction_keys = _INSTRUCTION_KEYS

    def __init__(self, body: Json, request: Request) -> None:
        config = as_dict(body.get("config"))
        self._configured = [key for key in (*_INSTRUCTION_KEYS, "tools") if key in config]
        super().__init__(body | {key: config[key] for key in self._configured}, request)

    def write(self, rewrite: Rewrite) -> Json:
        body = super().write(rewrite)
        if not self._configured:
            return body
        moved = {key: body[key] for key in self._configured if key in body}
        return without(body, *moved) | {"config": without(body["config"], *self._configured) | moved}

    def read(self, entry: Any) -> Message:
        """The SDK also takes a bare part for a content, and a content for the instructions."""
        if not isinstance(entry, dict) or "parts" not in entry:
            calls = not as_dict(entry).keys().isdisjoint({"functionCall", "function_call"})
            return read_message({"role": "model" if calls else "user", "parts": entry})
        return read_message(entry | {"parts": as_dict(entry["parts"]).get("parts", entry["parts"])})

    def new(self, role: Role, text: str) -> Json:
        return {"role": "model" if role is Role.ASSISTANT else "user", "parts": [{"text": text}]}

    def edited(self, entry: Json, given: Message, edits: Edits) -> Json:
        if "parts" not in entry:
            return self.edited({"parts": entry}, given, edits)["parts"] or entry
        if "parts" in as_dict(entry["parts"]):
            return entry | {"parts": self.edited(entry["parts"], given, edits)}
        return super().edited(entry, given, edits)

    def with_result(self, holder: Json, text: str) -> Json:
        """A response must be an object. A text stays under the one key that it had."""
        key = "functionResponse" if holder.get("functionResponse") else "function_response"
        given, value = as_dict(holder[key].get("response")), spelled_value(text)
        wrapper = next(iter(given)) if len(given) == 1 else "output"
        was_text = len(given) == 1 and isinstance(given[wrapper], str) and wrapper not in as_dict(value)
        response = value if isinstance(value, dict) and not was_text else {wrapper: text}
        return holder | {key: holder[key] | {"response": response}}
