"""Detects the text encoding of a file, and decodes its lines."""

import codecs
from collections.abc import Iterator

from msgspec import Struct

from ctxdbg.errors import RecordError
from ctxdbg.support.text.encodings import detect, is_utf8

# Undecodable input becomes a byte that is invalid in UTF-8, so that its line is reported later.
_MARK_DAMAGE = "ctxdbg.mark-damage"
codecs.register_error(_MARK_DAMAGE, lambda error: ("\udcff", error.end))


class Charset(Struct):
    name: str | None = None
    """None means UTF-8, as far as the file has been read."""
    guessed: bool = False
    _is_converted: bool = False

    def to_utf8(self, chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
        self.guessed, self.name, self._is_converted = self.name is None, name, True
        try:
            for text in codecs.iterdecode(chunks, name, _MARK_DAMAGE):
                yield text.encode(errors="surrogateescape")
        except UnicodeError:  # such as UTF-16 without its byte-order mark
            raise RecordError(f"the text is not valid {name}; check --text-encoding") from None

    def decode(self, line: bytes) -> str:
        """Decode a line. This may detect the encoding, because the earlier lines may all have been ASCII."""
        try:
            return line.decode()
        except UnicodeDecodeError as error:
            if not line[error.end :].strip():
                return line.decode(errors="replace")  # The JSON parser will report the cut-off line.
            position = error.start
        if not self._is_converted and not is_utf8(line) and (name := self.name or detect(line).encoding):
            try:
                text = line.decode(name)
            except UnicodeDecodeError:
                pass
            else:
                self.name, self.guessed = name, True
                return text
        encoding = self.name or "UTF-8"
        raise RecordError(f"byte {position + 1} is not {encoding}; set the encoding with --text-encoding")

    @property
    def warning(self) -> str:
        if not self.guessed or not self.name or self.name.startswith("utf"):
            return ""
        return f"the file is not UTF-8, so it was read as {self.name}. If that is wrong, set --text-encoding."
