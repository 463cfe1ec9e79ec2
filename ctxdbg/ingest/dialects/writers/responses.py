"""OpenAI Responses."""

from ctxdbg.ingest.dialects.writers.base import Edits
from ctxdbg.ingest.dialects.writers.body import BodyWriter
from ctxdbg.ingest.dialects.writers.cache_marks import MarkStyle
from ctxdbg.ingest.dialects.writers.parts import with_text
from ctxdbg.model import Message, Role
from ctxdbg.support.text.json import Json


class ResponsesWriter(BodyWriter):
    history_key = "input"
    instruction_keys = ("instructions",)
    marks = MarkStyle("input_text")

    def edited(self, entry: Json, given: Message, edits: Edits) -> Json:
        if given.role is Role.TOOL and edits[0]:
            return self.with_result(entry, edits[0].text)
        return super().edited(entry, given, edits) if "role" in entry else entry

    def with_result(self, holder: Json, text: str) -> Json:
        """The output of a shell or a computer has a fixed structure, which a text cannot replace."""
        output = holder.get("output")
        shorter = with_text(output, text) if isinstance(output, str | list) else None
        return holder | {"output": shorter} if shorter else holder
