"""Writes the requests of Anthropic Messages, OpenAI Responses, Bedrock Converse and Gemini."""

from typing import Any

from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.ingest.dialects.messages import read_message
from ctxdbg.ingest.dialects.writers.base import Edits, Rewrite
from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.ingest.dialects.writers.cache_marks import MarkStyle
from ctxdbg.ingest.dialects.writers.parts import with_text
from ctxdbg.model import Block, Message, Request, Role
from ctxdbg.support.text.json import Json, as_dict, dicts, json_or_text


class AnthropicWriter(BodyWriter):
    instruction_keys = ("system",)
    marks = MarkStyle()

    def with_result(self, holder: Json, text: str) -> Json:
        content = with_text(holder.get("content"), text)
        return holder | {"content": content} if content else holder


class ResponsesWriter(BodyWriter):
    history_key = "input"
    instruction_keys = ("instructions",)
    marks = MarkStyle("input_text")

    def edited(self, entry: Json, given: Message, edits: Edits) -> Json:
        if given.role is Role.TOOL and edits[0]:
            return self.with_result(entry, edits[0].text)
        return super().edited(entry, given, edits) if "role" in entry else entry

    def with_result(self, holder: Json, text: str) -> Json:
        """Replace the output's text. Shell and computer outputs have a fixed structure, so they are kept."""
        output = holder.get("output")
        shorter = with_text(output, text) if isinstance(output, str | list) else None
        return holder | {"output": shorter} if shorter else holder


class BedrockWriter(BodyWriter):
    instruction_keys = ("system",)
    marks = MarkStyle(is_separate_part=True)

    def new(self, role: Role, text: str) -> Json:
        return {"role": role.value, "content": [{"text": text}]}

    def with_result(self, holder: Json, text: str) -> Json:
        result = holder["toolResult"]
        items = dicts(result.get("content"))
        value = json_or_text(text) if any("json" in item for item in items) else text
        others = [item for item in items if item.keys().isdisjoint({"text", "json"})]
        fields = {key: inner for item in items if item not in others for key, inner in item.items()}
        item = {"json": value} if isinstance(value, dict) else {"text": text}
        item = without(fields, "text", "json") | item
        return holder | {"toolResult": result | {"content": [item, *others]}}

    def with_tools(self, body: Json, tools: tuple[Block, ...]) -> Json:
        return body | {"toolConfig": super().with_tools(body["toolConfig"], tools)}


class GeminiWriter(BodyWriter):
    history_key = "contents"
    content_key = "parts"
    instruction_keys = ("systemInstruction", "system_instruction")

    def __init__(self, body: Json, request: Request) -> None:
        config = as_dict(body.get("config"))
        self._configured = [key for key in (*self.instruction_keys, "tools") if key in config]
        super().__init__(body | {key: config[key] for key in self._configured}, request)

    def write(self, rewrite: Rewrite) -> Json:
        body = super().write(rewrite)
        if not self._configured:
            return body
        moved = {key: body[key] for key in self._configured if key in body}
        return without(body, *moved) | {"config": without(body["config"], *self._configured) | moved}

    def read(self, entry: Any) -> Message:
        """The SDK accepts a bare part in place of a content object, and a content object as instructions."""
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
        """A function response must be an object. If the old text was under a single key, reuse that key."""
        key = "functionResponse" if holder.get("functionResponse") else "function_response"
        given, value = as_dict(holder[key].get("response")), json_or_text(text)
        wrapper = next(iter(given)) if len(given) == 1 else "output"
        was_text = len(given) == 1 and isinstance(given[wrapper], str) and wrapper not in as_dict(value)
        response = value if isinstance(value, dict) and not was_text else {wrapper: text}
        return holder | {key: holder[key] | {"response": response}}
