"""Finds where a value ends. The syntax around it decides that, never the characters in it."""

from ctxdbg.rewrite.redaction.shapes import Span
from ctxdbg.support.text.regex import lazy_regex

HAN = "\u3000-\u9fff\uff00-\uffef"
"""Chinese characters and punctuation, for use in a character class."""
_QUOTED = lazy_regex(
    r"""[bfr]?(["'`])(?!\1)(.{1,4000}?)\1(?![^\s,;.:)\]}>/"'\\&|，。；])|[“「‘]([^”」’\n]{1,400})[”」’]"""
)
_BLOCK = lazy_regex(r"[|>][+-]?\r?\n([ \t]{1,40}+)(\S.*+(?:\n\1.++){0,200})")
# The label may itself be inside a string or an element, whose end also ends the value.
_END_OF_STRING = r"""["'`](?:[,;)\]}]{0,9}+(?:\s|$)|[,)\]}]{1,9}+["'{\[])|</"""
_WORD = lazy_regex(
    rf"(?:(?!{_END_OF_STRING})[^\s{HAN}]){{1,4000}}+(?:[一-鿿]{{1,2}}[!-~]{{2,100}}+)?"
    r"|[一-鿿][\w!@#$%&*]{2,60}"
)
_MORE_WORDS = lazy_regex(r"""(?:(?<![,;.]) (?![\w.-]{1,40}[:=])(?![#(|&<>/=-])[^\s"'`]{1,40}+){1,24}""")
_IN_PARAMETERS = lazy_regex(r"[?&;] ?[\w.-]*=\Z")
_NEXT_PARAMETER = lazy_regex(r"[&;](?:[A-Za-z][\w ]{1,30}=|$)")
_LONGEST_NAME = 60


def quoted_at(text: str, start: int) -> Span | None:
    quoted = _QUOTED.match(text, start)
    return quoted.span(quoted.lastindex or 0) if quoted else None


def block_at(text: str, start: int) -> Span | None:
    """Read the indented lines after YAML's `|` or `>`."""
    block = _BLOCK.match(text, start)
    return block.span(2) if block else None


def word_at(text: str, start: int) -> Span | None:
    """Read up to the next space. In a query or a connection string, the next parameter ends it too."""
    if not (word := _WORD.match(text, start + text.startswith(('"', "'"), start))):
        return None
    is_parameter = _IN_PARAMETERS.search(text, max(start - _LONGEST_NAME, 0), start)
    following = _NEXT_PARAMETER.search(text, start, word.end() + _LONGEST_NAME) if is_parameter else None
    return trimmed(text, word.start(), min(word.end(), following.start()) if following else word.end())


def phrase_end(text: str, word: Span) -> int:
    """Return the end of the words that go on from a first one, up to a comment or the next label."""
    more = _MORE_WORDS.match(text, word[1])
    return trimmed(text, word[0], more.end())[1] if more else word[1]


def trimmed(text: str, start: int, end: int) -> Span:
    """Leave out the punctuation of the sentence or the code around a word."""
    return start, start + len(text[start:end].rstrip(".,;:)]}\"'`*\\"))
