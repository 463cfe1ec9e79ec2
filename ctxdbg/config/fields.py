"""Settings for reading a trace whose format or encoding cannot be detected."""

from msgspec import Struct

from ctxdbg.errors import UsageError


class FieldPaths(Struct, frozen=True):
    """The path to each field in a custom log format, such as `llm.payload` or `calls.0.body`."""

    request: str = ""
    response: str = ""
    session: str = ""
    time: str = ""
    model: str = ""
    user: str = ""
    agent: str = ""
    usage: str = ""
    error: str = ""

    def given(self) -> dict[str, str]:
        return {name: path for name in self.__struct_fields__ if (path := getattr(self, name))}


class ReadOptions(Struct, frozen=True):
    input_format: str | None = None
    text_encoding: str | None = None
    fields: FieldPaths = FieldPaths()

    def __post_init__(self) -> None:
        try:
            "".encode(self.text_encoding or "utf-8")
        except (LookupError, ValueError):
            hint = "Use a name such as utf-8, gb18030 or cp1252."
            raise UsageError(f"unknown text encoding {self.text_encoding}", hint) from None


BY_CONTENT = ReadOptions()
