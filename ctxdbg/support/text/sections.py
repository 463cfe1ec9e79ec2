"""Finds the summaries, key facts and retrieved text that applications put inside messages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ctxdbg.model import Partition, Role
from ctxdbg.support.text.lines import by_line
from ctxdbg.support.text.regex import lazy_regex

Patterns = Mapping[Partition, Sequence[re.Pattern[str]]]

_MAX_MARKERS = 400
_MAX_LABEL_LENGTH = 120
_MAX_PREAMBLE_LENGTH = 2_000
_CONVERSATION = (
    "(?:(?:the|our|this) )?(?:(?:previous|prior|earlier) )?"
    "(?:conversation|chat|dialog(?:ue)?|history|messages|turns)"
)
_LABELS = {
    "facts": (
        "(?:key|important|known|pinned|confirmed|remembered|user) (?:facts?|constraints)(?: about the user)?"
        "|key info(?:rmation)?"
        "|(?:用户)?(?:关键|重要|已知|已确认)(?:事实|约束)|关键信息"
    ),
    "summary": (
        f"(?:(?:here|below|this) is (?:a |the )?)?summary of {_CONVERSATION}(?: (?:so far|to date|earlier))?"
        f"|{_CONVERSATION}(?: history)? summary"
        "|(?:previous|running|context|session) summary|summary so far"
        "|context (?:reset|checkpoint)|state snapshot"
        "|(?:以下是|下面是|这是)?(?:(?:之前|此前|先前|早前|历史)的?)?"
        "(?:对话|会话|历史|上下文|聊天)(?:内容|记录|历史)?的?(?:摘要|总结|概要)|前情提要|上下文重置"
    ),
    "bare_summary": "summary|(?:conversation )?memory|摘要|(?:对话)?记忆",
    "retrieval": (
        "(?:retrieved|relevant) (?:context|documents?|docs|passages?|chunks?|text|knowledge|excerpts)"
        "|evidence|search results|knowledge base|reference (?:material|documents)s?"
        "|参考(?:资料|文档|内容|信息)|检索(?:结果|内容|到的(?:资料|内容|文档))|相关(?:文档|资料)|知识库(?:内容)?|证据"
    ),
    "bare_retrieval": "context(?: information)?|documents?|sources|passages|上下文|背景资料|已知信息",
    "question": (
        "(?:user(?:'s)? |current )?(?:question|query)|user (?:message|input|request)"
        "|(?:用户|当前)?(?:问题|提问)|用户(?:输入|消息)"
    ),
}
_PARTITIONS = {
    "facts": Partition.KEY_FACTS,
    "summary": Partition.SUMMARY,
    "bare_summary": Partition.SUMMARY,
    "retrieval": Partition.RETRIEVAL,
    "bare_retrieval": Partition.RETRIEVAL,
}
_ANY_LABEL = "|".join(f"(?P<{name}>{words.replace(' ', '[ _-]')})" for name, words in _LABELS.items())
_LINE_MARKER = lazy_regex(
    rf"^[ \t]{{0,4}}(?:(?P<heading>#{{1,6}}) {{0,3}})?(?P<frame>\*\*|[\[【]|[=-]{{2,8}} ?)?(?:{_ANY_LABEL})"
    r"(?: ?[(（][^()（）\n]{0,60}[)）])?"
    r"(?:(?:\*\*)? ?[:：](?:\*\*)?"
    r"|(?(frame)(?:[\]】][:：]?|\*\*[ \r]{0,3}$| ?[=-]{2,8})|(?(heading)[ \r]{0,3}$|(?!))))",
    re.IGNORECASE | re.MULTILINE,
)
_TAG = lazy_regex(rf"<(?P<tag>{_ANY_LABEL})(?: [^<>\n]{{0,200}})?>", re.IGNORECASE)
_AFTER_SENTENCE = lazy_regex(r"(?:[.!?] |[。！？] ?)(?=[^\n.:：。]{2,40}[:：])")
_PLACEHOLDER = lazy_regex(r" ?<[\w ,-]{1,60}>[ .\r]{0,3}$", re.MULTILINE)
_TEMPLATE = lazy_regex(
    r"(?P<ruled>information(?: from multiple sources)? is below\.\n-{5,40}\n)"
    r"|following pieces of (?:retrieved )?context to answer[^\n]{0,400}\n(?:-{5,40})?\n(?=\S)"
)
_HEADING = lazy_regex(r"^(#{1,6}) \S", re.MULTILINE)
_PARAGRAPH_END = lazy_regex(r"\n[ \t\r]{0,8}\n(?![ \t]{0,8}(?:[-*•\n]|\d{1,3}[.、)]))")
_BRACKETED_LINE = lazy_regex(r"\s{0,8}(?:\[['\"{(\]]|\{['\"}]).*[\]}][ \r]{0,3}$", re.MULTILINE)
_SUMMARY_OPENING = lazy_regex(
    r"\s{0,8}(?:here is a summary of the conversation|this session is being continued from a previous"
    r"|another language model started to solve|you are resuming an in-progress task|error generating summary"
    r"|previous conversation was too long to summari|no previous conversation history)",
    re.IGNORECASE,
)
"""This matches a summary whose call is not in the log, as in a resumed session."""
_FIELD = lazy_regex(
    r"^[ \t]{0,4}(?:#{1,6} [^\n]{1,40}$|(?:\d\. ?|\*\*)?\w[\w /]{1,29}(?:\*\*)?[:：]|【\w{2,10}】)", re.M
)
_FORM_OPENING = lazy_regex(
    r"\s{0,8}(?:#{1,6} |\*\*|【)?(?:用户目标|user(?:'s)? goals?|session intent)(?:\*\*)?[:：】\n]", re.I
)
_NOTHING = lazy_regex(r"(?:[\s\[\]{}()（）.。'\"-]|none|null|n/a|empty|yet|暂?无)*+", re.IGNORECASE)
_INSTRUCTS = lazy_regex(r"\s{0,8}[^\n.。]{0,80}?(?:\b[Yy]our?\b|你(?:可以|有|拥有|应))")
_CLOSING_TAG = lazy_regex(r"</[\w -]{1,40}>\Z")


class Section(NamedTuple):
    partition: Partition | None
    """None for ordinary text, whose partition follows from the role of its message."""
    text: str


class _Marker(NamedTuple):
    start: int
    content: int
    partition: Partition | None
    end: int | None = None
    """It is set for a tag. Otherwise `_section_end` finds the end."""
    heading: int = 0
    bare: bool = False
    """The label is an everyday word, such as `Summary`, so it may not be a marker at all."""


def split_sections(text: str, role: Role, patterns: Patterns | None = None) -> list[Section]:
    """Split a text at its markers. Joining the sections gives the same text again."""
    configured = list(_configured_markers(text, patterns or {}))
    if not configured and _SUMMARY_OPENING.match(text):
        return [Section(Partition.SUMMARY, text)]
    markers = sorted([*configured, *_built_in_markers(text, role)], key=lambda marker: marker.start)
    sections: list[Section] = []
    done = 0
    for position, marker in enumerate(markers):
        if marker.start < done or marker.partition is None:
            continue
        later = [other for other in markers[position + 1 :] if other.start >= marker.content]
        end = marker.end or _section_end(text, marker, later, role)
        _append(sections, None, text[done : marker.start])
        _append(sections, marker.partition, text[marker.start : end])
        done = end
    _append(sections, None, text[done:])
    return sections or [Section(None, text)]


def section_content(section: str) -> str:
    """Return a section without its marker. The result is empty for a section such as `Key facts: []`."""
    text = section.strip()
    if marker := _TAG.match(text) or _LINE_MARKER.match(text):
        text = _CLOSING_TAG.sub("", text[marker.end() :]).strip()
    return "" if _NOTHING.fullmatch(text) else text


def _append(sections: list[Section], partition: Partition | None, text: str) -> None:
    if sections and (not text.strip() or sections[-1].partition is partition):
        sections[-1] = Section(sections[-1].partition, sections[-1].text + text)
    elif sections and not sections[-1].text.strip():
        sections[-1] = Section(partition, sections[-1].text + text)
    elif text:
        sections.append(Section(partition, text))


def _configured_markers(text: str, patterns: Patterns) -> Iterator[_Marker]:
    """A configured pattern marks the start of a section. If it has a group, that is the whole section."""
    for partition, expressions in patterns.items():
        for expression in expressions:
            for match in islice(expression.finditer(text), _MAX_MARKERS):
                if expression.groups and match[1]:
                    yield _Marker(match.start(1), match.start(1), partition, match.end(1))
                else:
                    yield _Marker(match.start(), max(match.end(), match.start() + 1), partition)


def _built_in_markers(text: str, role: Role) -> list[_Marker]:
    if role is Role.ASSISTANT:  # Models write headings too, so accept only a message that a program inserted.
        opening = text.lstrip()
        match = _LINE_MARKER.match(opening) or _TAG.match(opening)
        is_inserted = match and (
            match["summary"] or (match["facts"] and _BRACKETED_LINE.match(opening, match.end()))
        )
        return [_marker(match, start=0, end=len(text))] if match and is_inserted else []
    markers = [*_labelled(text, role), *_in_templates(text)]
    markers.sort(key=lambda marker: marker.start)
    if _FORM_OPENING.match(text) and len(_FIELD.findall(text)) > 2:  # This is a summary without a label.
        markers.insert(0, _Marker(0, 0, Partition.SUMMARY))
    meant = [marker for marker in markers if not marker.bare or _meant_as_marker(text, marker, markers, role)]
    kept: list[_Marker] = []
    for marker in meant:
        if not (kept and _is_field_of(kept[-1], marker, text)):
            kept.append(marker)
    return kept


def _labelled(text: str, role: Role) -> Iterator[_Marker]:
    if role is Role.SYSTEM and not any(_label_in_prompt(text)):
        return
    lines = islice(_LINE_MARKER.finditer(text), _MAX_MARKERS)
    yield from (_marker(match) for match in lines if not _PLACEHOLDER.match(text, match.end()))
    yield from _tags(text)
    yield from _inside_lines(text)


@by_line
def _label_in_prompt(line: str) -> Iterator[re.Match[str]]:
    yield from filter(None, (_LINE_MARKER.match(line), _TAG.search(line)))
    yield from (label for _, label in _after_sentences(line))


def _is_field_of(summary: _Marker, marker: _Marker, text: str) -> bool:
    """True if the key facts are one field of a structured summary, and not a separate section."""
    if summary.partition is not Partition.SUMMARY or marker.partition is not Partition.KEY_FACTS:
        return False
    if marker.end or _BRACKETED_LINE.match(text, marker.content) or 0 < marker.heading <= summary.heading:
        return False
    before = text[summary.content : marker.start].lstrip()
    spaced = "\n\n" in before.rstrip()
    if before.endswith("\n\n") and not spaced and not marker.heading:  # A blank line ends a dense summary.
        return False
    gap = _PARAGRAPH_END.search(text, marker.content)
    end = gap.start() if gap and not spaced and not marker.heading else len(text)
    later_fields = (field for field in _FIELD.finditer(text, marker.content, end))
    return bool(_FIELD.match(before)) and any(not _LINE_MARKER.match(text, f.start()) for f in later_fields)


def _marker(match: re.Match[str], start: int | None = None, end: int | None = None) -> _Marker:
    label = next(name for name in _LABELS if match[name])
    heading = len(match.groupdict().get("heading") or "")
    start = match.start() if start is None else start
    return _Marker(start, match.end(), _PARTITIONS.get(label), end, heading, label.startswith("bare"))


def _tags(text: str) -> Iterator[_Marker]:
    unclosed: set[str] = set()
    for match in islice(_TAG.finditer(text), _MAX_MARKERS):
        closing = f"</{match['tag']}>"
        at = -1 if closing in unclosed else text.find(closing, match.end())
        if at < 0:
            unclosed.add(closing)
        elif text[match.start() - 1 : match.start()] in ("", "\n", ">") or "\n" in text[match.end() : at]:
            yield _marker(match, end=at + len(closing))


def _inside_lines(text: str) -> Iterator[_Marker]:
    """Find a label that follows a sentence, as in `Be brief. Key facts: ['a']`."""
    for start, label in _after_sentences(text):
        marker = _marker(label, start=start)._replace(content=start + label.end())
        if not marker.bare or _BRACKETED_LINE.match(text, marker.content):
            yield marker


def _after_sentences(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    for match in islice(_AFTER_SENTENCE.finditer(text), _MAX_MARKERS):
        line = text[match.end() : match.end() + _MAX_LABEL_LENGTH]
        label = _LINE_MARKER.match(line)
        if label and not label["question"] and not _PLACEHOLDER.match(line, label.end()):
            yield match.end(), label


def _in_templates(text: str) -> Iterator[_Marker]:
    """Find the retrieved text in the default prompts of LlamaIndex and LangChain."""
    head = text[:_MAX_PREAMBLE_LENGTH]
    if ("is below." in head or "context to answer" in head) and (match := _TEMPLATE.search(head)):
        rule = text.find("\n-----", match.end()) if match["ruled"] else -1
        yield _Marker(match.end(), match.end(), Partition.RETRIEVAL, rule if rule > 0 else None)


def _meant_as_marker(text: str, marker: _Marker, markers: list[_Marker], role: Role) -> bool:
    if marker.partition is Partition.SUMMARY:
        opens = not text[: markers[0].start].strip() and (marker is markers[0] or not markers[0].bare)
        if role is Role.SYSTEM:  # A system prompt may only be explaining how memory works.
            return not (marker.heading and _INSTRUCTS.match(text, marker.content))
        return (opens and not marker.heading) or any(not m.bare and m.partition for m in markers)
    has_question = any(other.partition is None and other.start > marker.start for other in markers)
    starts_message = role is Role.SYSTEM and marker.start == 0
    return bool(marker.end or has_question or starts_message or _BRACKETED_LINE.match(text, marker.content))


def _section_end(text: str, marker: _Marker, later: list[_Marker], role: Role) -> int:
    starts_message = not text[: marker.start].strip()
    if starts_message and marker.partition is not Partition.KEY_FACTS:
        # A summary may list key facts, but "Summary:" in a retrieved page is only part of the page.
        later = [
            other for other in later if not other.bare or marker.partition is Partition.SUMMARY or other.end
        ]
        later = [other for other in later if other.partition is not marker.partition]
    limit = later[0].start if later else len(text)
    if line := _BRACKETED_LINE.match(text, marker.content, limit):
        return line.end()
    if marker.heading or not starts_message:
        headings = _HEADING.finditer(text, marker.content, limit)
        limit = next((h.start() for h in headings if len(h[1]) <= (marker.heading or 6)), limit)
    short = marker.partition is Partition.KEY_FACTS or (
        marker.partition is Partition.SUMMARY and not starts_message and not marker.heading
    )
    if short and (gap := _PARAGRAPH_END.search(text, marker.content + 2, limit)):
        return gap.end()
    return _before_question(text, marker) if role is Role.USER and limit == len(text) else limit


def _before_question(text: str, marker: _Marker) -> int:
    """Return the end of a section. If the last paragraph is the user's question, leave it out."""
    last = text.rstrip().rfind("\n\n") + 2
    question = text[last:].strip()
    has_question = question.endswith(("?", "？")) and len(question) < 400 and "\n" not in question
    return last if has_question and text[marker.content : last].strip() else len(text)
