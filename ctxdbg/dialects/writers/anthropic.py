"""Anthropic Messages."""

from ctxdbg.dialects.writers.body import BodyWriter
from ctxdbg.dialects.writers.cache_marks import MarkStyle
from ctxdbg.dialects.writers.parts import with_text
from ctxdbg.text.json import Json


class AnthropicWriter(BodyWriter):
    instruction_keys = ("system",)
    marks = MarkStyle()

    def with_result(self, holder: Json, text: str) -> Json:
        content = with_text(holder.get("content"), text)
        return holder | {"content": content} if content else holder
