"""Tells what a person typed from what they pasted, by its look. This is the weakest evidence.

Output holds plain sentences too, so no line is judged alone. A paste is a stretch of lines: it spreads
from the lines that only a machine writes, and it stops where the person speaks again.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import dropwhile, groupby, islice, pairwise
from typing import NamedTuple

from ctxdbg.analysis.origins.elements import holds_user_text
from ctxdbg.analysis.origins.voice import hand_over_end, is_person_speaking, opens_like_an_order
from ctxdbg.support.text.output_lines import (
    has_code_shape,
    is_output,
    is_stack_frame,
    is_worded,
    output_start,
)
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sentences import sentences

_MOST_READ = 20_000
_LONGEST_TYPED = 2_000
_LONGEST_OUTLINE = 1_000
"""A longer message with headings is a document."""
_EDGE = 600
"""How much of each end of a long text counts as typed."""
_FEWEST_LIKELY = 3
"""If no line is certain to be output, a paste needs this many lines that probably are."""
_LONGEST_REMARK = 2
"""How many lines a person may add right under a paste, without an empty line between."""
_FENCE = lazy_regex(r'```|"""|^~~~', re.MULTILINE)
_ELEMENT = lazy_regex(r"<([a-zA-Z][\w-]{0,40})[^<>\n]{0,200}>([^\0]{0,20000}?)</\1>")
_QUOTED_PROSE = lazy_regex(r"(?<!\S)`[A-Z][^`\n]{40,2000}[a-z][.!?]`")
_QUOTED_LINES = lazy_regex(r"^[⏺●] .*(?:\n(?: .*|$))*|^ {0,3}> .*(?:\n {3}.*)*", re.MULTILINE)
"""A coding agent's bullet with all that is indented under it, or a quotation that the user answers."""
_COLON = lazy_regex(r"(?:: +|：)(?=\S)")
_HEADING = lazy_regex(r"^#{1,4} ", re.MULTILINE)
_WRAPPED = lazy_regex(r"(?<=[^\n]{59}[\w,]) *\n *(?=[a-z]{2,}\b(?! ?[:=]))")
_BULLET = lazy_regex(r"^(?:[-*•]|#{1,4}|\(?\w\)) |^\d{1,2}[.、](?!\d) ?")
_PLACEHOLDERS = ("[Request interrupted", "[Image", "[Pasted text", "Caveat: The messages below")


class _Look(Enum):
    MACHINE = auto()
    LIKELY_MACHINE = auto()
    """Such a line counts as output only if there is other output nearby."""
    PERSON = auto()
    EITHER = auto()


_OUTPUT = (_Look.MACHINE, _Look.LIKELY_MACHINE)


class _Line(NamedTuple):
    text: str
    look: _Look
    paragraph: int


@lru_cache(maxsize=256)
def typed_sentences(message: str) -> Sequence[str]:
    """Return the sentences that a person typed in one message, each once, on one line and as written."""
    prose = _WRAPPED.sub(" ", typed_text(message))
    cut = (_BULLET.sub("", " ".join(prose[start:end].split())) for start, end in sentences(prose))
    return list(dict.fromkeys(text for text in cut if is_worded(text) and not text.startswith(_PLACEHOLDERS)))


@lru_cache(maxsize=256)  # a message is read for its values, and then for its sentences
def typed_text(message: str) -> str:
    """Return a message without the code, logs and documents that were pasted into it."""
    if len(message) > _MOST_READ:
        message = f"{message[: _MOST_READ // 2]}\n{message[-_MOST_READ // 2 :]}"
    unmarked = _without_marked_pastes(message)
    if len(message) > _LONGEST_OUTLINE and len(outline := _HEADING.split(unmarked, 2)) > 2:
        return _without_output(outline[0]) if len(outline[0]) <= _EDGE else ""
    prose = _without_output(unmarked)
    # If a fence or a log was taken out, that was the text that the user announced.
    nothing_removed = prose.split() == message.split()
    if nothing_removed and (start := hand_over_end(prose[:_EDGE])):
        body, _, last = prose[start:].strip().rpartition("\n\n")
        is_typed = body and len(last) <= _EDGE and not last[0].isspace()
        return f"{prose[:start]}\n{last}" if is_typed else prose[:start]
    return prose if len(prose) <= _LONGEST_TYPED else _both_ends(prose)


def _without_marked_pastes(message: str) -> str:
    text = _QUOTED_LINES.sub("", "\n".join(_FENCE.split(message)[::2]))
    if "</" in text:
        text = _ELEMENT.sub(lambda element: element[2] if holds_user_text(element[1]) else "\n", text)
    return _QUOTED_PROSE.sub("\n", text)


def _both_ends(prose: str) -> str:
    ends = [0, *(end for _, end in sentences(prose))]
    head = max(end for end in ends if end <= _EDGE)
    tail = min(end for end in ends if end >= len(prose) - _EDGE)
    return f"{prose[:head]}\n{prose[tail:]}"


def _without_output(text: str) -> str:
    lines = _lines(textwrap.dedent(text))
    output = [at for at, line in enumerate(lines) if line.look in _OUTPUT]
    if len(output) >= _FEWEST_LIKELY or any(line.look is _Look.MACHINE for line in lines):
        lines = _typed_lines(lines, output[0], output[-1])
    typed = (line for line in lines if line.look is not _Look.MACHINE)
    paragraphs = groupby(typed, lambda line: line.paragraph)
    return "\n\n".join("\n".join(line.text for line in group) for _, group in paragraphs).strip()


def _lines(text: str) -> list[_Line]:
    lines: list[_Line] = []
    paragraph = 0
    for line, following in pairwise([*text.splitlines(), ""]):
        line = line.removesuffix("\\")  # a terminal's way to type a line break
        if line.strip():
            pieces = _pieces(line, following, opens_message=not lines)
            lines += [_Line(piece, look, paragraph) for piece, look in pieces]
        else:
            paragraph += 1
    return lines


def _pieces(line: str, following: str, *, opens_message: bool) -> Iterator[tuple[str, _Look]]:
    """A person may paste into the middle of a line, and go on typing after the paste."""
    if is_output(line):
        yield line, _Look.MACHINE
    elif is_stack_frame(following) and (colon := _COLON.search(line, 0, output_start(line) or len(line))):
        # An error's message is right above its stack trace, and may be in plain sentences.
        lead = line[: colon.end()]
        yield lead, _Look.PERSON if opens_message else _look_of(lead)
        yield line[colon.end() :], _Look.MACHINE
    elif (start := output_start(line)) is None:
        yield line, _look_of(line)
    elif _is_addressed(lead := line[:start]) or (opens_message and is_worded(lead)):
        yield lead, _Look.PERSON
        yield line[start:], _Look.MACHINE
        later = (line[start:][begin:end].strip() for begin, end in islice(sentences(line[start:]), 1, None))
        if rest := " ".join(dropwhile(lambda sentence: not _is_addressed(sentence), later)):
            yield rest, _Look.PERSON
    else:
        yield line, _Look.MACHINE


def _is_addressed(text: str) -> bool:
    return is_person_speaking(text) or opens_like_an_order(text)


def _look_of(line: str) -> _Look:
    if is_person_speaking(line):
        return _Look.PERSON
    return _Look.LIKELY_MACHINE if has_code_shape(line) and not opens_like_an_order(line) else _Look.EITHER


def _typed_lines(lines: list[_Line], first: int, last: int) -> list[_Line]:
    """Return the lines that the paste does not cover. Its output runs from `first` to `last`."""
    start, end = _start_of_paste(lines, first), _end_of_paste(lines, first, last)
    typed, speaking = lines[:start], False
    for at, line in enumerate(lines[start:end], start):
        opens_paragraph = at > 0 and lines[at - 1].paragraph != line.paragraph
        if line.look in _OUTPUT or (line.text[0].isspace() and at < last and not speaking):
            speaking = False
        elif opens_paragraph or not speaking:
            is_order = (opens_paragraph or at > last) and opens_like_an_order(_BULLET.sub("", line.text))
            speaking = is_order or line.look is _Look.PERSON
        if speaking:
            typed.append(line)
    return typed + lines[end:]


def _start_of_paste(lines: list[_Line], first: int) -> int:
    """The paste begins with its paragraph, or after the last line there that the person clearly wrote."""
    start = first
    while start > 0 and lines[start - 1].paragraph == lines[first].paragraph:
        before = lines[start - 1]
        is_lead = (
            _is_addressed(before.text)
            or before.text.rstrip().endswith((":", "："))
            or _BULLET.match(before.text)
        )
        if is_lead or (start == 1 and is_worded(before.text)):
            break
        start -= 1
    return start


def _end_of_paste(lines: list[_Line], first: int, last: int) -> int:
    """Return the index of the first line after the paste.

    Where every line of the paste was recognised, it ends with its last one. Otherwise this program
    also prints plain lines, and the paste goes on until a paragraph that stands apart.
    """
    paragraphs = [list(group) for _, group in groupby(lines[last:], lambda line: line.paragraph)]
    remark = paragraphs[0][1:]
    prints_plain_lines = any(line.look is _Look.EITHER for line in lines[first:last])
    is_indented = any(line.text[0].isspace() for line in remark)
    end = last + 1 + len(remark)
    goes_on = prints_plain_lines or is_indented or len(remark) > _LONGEST_REMARK
    if remark and not goes_on:
        return last + 1
    for paragraph in paragraphs[1:]:
        opening = paragraph[0].text
        is_one_sentence = len(paragraph) == 1 and opening.rstrip().endswith((".", "!", "。", "！"))
        if not opening[0].isspace() and (not goes_on or is_one_sentence or paragraph is paragraphs[-1]):
            break
        end += len(paragraph)
    return end
