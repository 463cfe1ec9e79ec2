"""Anthropic Messages."""

from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.ingest.dialects.writers.cache_marks import MarkStyle
from ctxdbg.ingest.dialects.writers.parts import with_text
from ctxdbg.support.text.json import Json


class AnthropicWriter(BodyWriter):
    instruction_keys = ("system",)
    marks = MarkStyle()

    def with_result(self, holder: Json, text: str) -> Json:
        content = with_text(holder.get("content"), text)
        return holder | {"content": content} if content else holder
