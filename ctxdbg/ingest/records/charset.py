"""What is known of one file's text encoding."""

import codecs
from collections.abc import Iterator

from msgspec import Struct

from ctxdbg.errors import RecordError
from ctxdbg.support.text.encodings import detect, is_utf8

# What cannot be decoded becomes a byte that UTF-8 never has, so that its line is reported.
_MARK_DAMAGE = "ctxdbg.mark-damage"
codecs.register_error(_MARK_DAMAGE, lambda error: ("\udcff", error.end))


class Charset(Struct):
    name: str | None = None
    """None while all that was read is UTF-8."""
    guessed: bool = False
    _settled: bool = False

    def to_utf8(self, chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
        self.guessed, self.name, self._settled = self.name is None, name, True
        try:
            for text in codecs.iterdecode(chunks, name, _MARK_DAMAGE):
                yield text.encode(errors="surrogateescape")
        except UnicodeError:  # such as UTF-16 without its byte-order mark
            raise RecordError(f"the text is not {name}; see --text-encoding") from None

    def decode(self, line: bytes) -> str:
        """A file that starts in ASCII may show its encoding only on a late line."""
        try:
            return line.decode()
        except UnicodeDecodeError as error:
            if not line[error.end :].strip():
                return line.decode(errors="replace")  # cut off inside a character; the JSON shows that
            position = error.start
        if not self._settled and not is_utf8(line) and (name := self.name or detect(line).encoding):
            try:
                text = line.decode(name)
            except UnicodeDecodeError:
                pass
            else:
                self.name, self.guessed = name, True
                return text
        raise RecordError(f"byte {position + 1} is not {self.name or 'UTF-8'}; see --text-encoding")

    @property
    def warning(self) -> str:
        if not self.guessed or not self.name or self.name.startswith("utf"):
            return ""
        return f"not UTF-8, so read as {self.name}. If that is wrong, set --text-encoding."
