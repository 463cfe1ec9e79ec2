"""Bedrock Converse."""

from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.ingest.dialects.writers.cache_marks import MarkStyle
from ctxdbg.model import Block, Role
from ctxdbg.support.text.json import Json, dicts, spelled_value


class BedrockWriter(BodyWriter):
    instruction_keys = ("system",)
    marks = MarkStyle(own_part=True)

    def new(self, role: Role, text: str) -> Json:
        return {"role": role.value, "content": [{"text": text}]}

    def with_result(self, holder: Json, text: str) -> Json:
        result = holder["toolResult"]
        items = dicts(result.get("content"))
        value = spelled_value(text) if any("json" in item for item in items) else text
        others = [item for item in items if item.keys().isdisjoint({"text", "json"})]
        fields = {key: inner for item in items if item not in others for key, inner in item.items()}
        item = without(fields, "text", "json") | (
            {"json": value} if isinstance(value, dict) else {"text": text}
        )
        return holder | {"toolResult": result | {"content": [item, *others]}}

    def with_tools(self, body: Json, tools: tuple[Block, ...]) -> Json:
        return body | {"toolConfig": super().with_tools(body["toolConfig"], tools)}
