"""Finds the sections that a prompt announces and then leaves blank."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxdbg.support.text.garbling import is_source_code
from ctxdbg.support.text.regex import lazy_regex

_MAX_LINE_LENGTH = 200
_RETRIEVED = (
    r"knowledge|context|documents?|docs|sources?|passages?|excerpts?|chunks?|references?|evidence|results?"
    r"|faqs?|片段|常见问题|知识|资料|文档|上下文|检索|搜索结果|已知信息|背景信息"
)
_SUPPLIED = (
    r"findings|notes|research|outputs?|drafts?|reports?|articles?|texts?|content|data|transcript|schema|tools"
    r"|skills|files?|information|plan|analysis|instructions|products|catalog(?:ue)?|records|entries|items"
    r"|members|agents|polic(?:y|ies)|技能|成员|政策|商品|列表|清单|条目|结果|输出|草稿|报告|文章|内容|数据|工具|信息|材料|正文"
)
_NAMES_RETRIEVED = lazy_regex(rf"(?<![a-z])(?:{_RETRIEVED})(?![a-z])", re.IGNORECASE)
_NAMES_MATERIAL = lazy_regex(rf"(?<![a-z])(?:{_RETRIEVED}|{_SUPPLIED})(?![a-z])", re.IGNORECASE)
_STARTS_EMPTY = lazy_regex(
    r"histor|memor|summar|conversation|chat|previous messages|profile|scratch|facts|prefer"
    r"|additional|optional|if any|历史|记忆|摘要|对话|画像|如有|补充",
    re.IGNORECASE,
)
"""These sections are normally empty at the start of a conversation."""
_ANNOUNCES = lazy_regex(r"\b(?:following|below|here (?:is|are)|here's)\b|以下|如下|下面", re.IGNORECASE)
_OUTPUT_FORMAT = lazy_regex(
    r"\b(?:format|template|structure|headings?|sections|example|(?:write|put|wrap|enclose) your)\b"
    r"|格式|模板|示例",
    re.IGNORECASE,
)
_HEADING = lazy_regex(r"(#{1,6}) +\S.*")
_OPENING_TAG = lazy_regex(r"<([^\W\d][\w-]{0,40})(?: [^<>]*)?>")
_EMPTY_ELEMENT = lazy_regex(r"<([^\W\d][\w-]{0,40})> *</\1>")
_LABEL = lazy_regex(r".*[:：](?:\*\*)?|\[[^\[\]]+\]|【[^【】]+】")
_FENCE = lazy_regex(r"""-{3,}|={3,}|```\w*|"{3}|'{3}""")
_CLOSES = lazy_regex(r"\W*(?:以上|end of\b|given the\b|based on the above\b)|(?:请?根据)以上", re.IGNORECASE)
_NEXT_FIELD = lazy_regex(
    r"\W{0,4}(?:(?:user |current |your )?(?:question|query|input|request|task)|user|human|instructions|rules"
    r"|guidelines|answer|(?:用户)?问题|任务|用户|(?:回答)?要求|规则|回答)\W{0,2}[:：\]】]",
    re.IGNORECASE,
)
_ANSWERED = lazy_regex(r"\W{0,4}(?:answer|a|assistant|ai|答案?|回答|助手)\W{0,2}[:：]\W*\w", re.IGNORECASE)
_COMMAND = lazy_regex(
    r"(?:begin|answer|please|now|write|provide|respond|based on|use|pick|choose|cite)\b|请|根据|只能"
    r"|.{0,60}(?:\b(?:above|this list)\b|上述|以上|列表中)",
    re.IGNORECASE,
)
_START_MARK = lazy_regex(r"[\W_]{1,12}[\w ]{0,30}(?:start|begin|开始)[\w ]{0,30}[\W_]{1,12}", re.IGNORECASE)
_END_MARK = lazy_regex(r"[\W_]{1,12}[\w ]{0,30}(?:end|结束)[\w ]{0,30}[\W_]{1,12}", re.IGNORECASE)
_NO_VALUE = lazy_regex(r""".*[:：] *(?:null|""|'')""")
_NO_RESULTS = lazy_regex(r"(?:[^\"]*[:：] *)?(?:None|\[\]|\{\})")
"""This is what a search that returned nothing looks like once it is formatted into a prompt."""
_NAMES_A_SEARCH = lazy_regex(
    r"context|documents|knowledge|passages|retriev|search|检索|搜索|知识|资料|已知信息", re.IGNORECASE
)
"""A plain `Result:` is not enough, because code that an agent runs often returns `None`."""
_FIELD = lazy_regex(r"[\w -]{1,30}:")
_LABEL_SHAPES = (_HEADING, _OPENING_TAG, _EMPTY_ELEMENT, _LABEL, _NO_VALUE, _START_MARK)


class AnnouncedSection(NamedTuple):
    label: str
    blank: bool
    at_end: bool
    """Nothing follows the label in this text, so the next message may be its content."""

    @property
    def is_retrieved(self) -> bool:
        return _NAMES_RETRIEVED.search(self.label) is not None

    @property
    def is_announced(self) -> bool:
        """True for `Here are the notes:`, and false for `Notes:`, which may ask the model to write them."""
        return _ANNOUNCES.search(self.label) is not None


def announced_sections(text: str) -> Iterator[AnnouncedSection]:
    """Yield the sections that a program should fill with material, such as documents or an agent's output."""
    lines = [line.strip() for line in text.split("\n")]
    filled = [number for number, line in enumerate(lines) if line]
    in_format = in_code = False
    for position, number in enumerate(filled):
        line = lines[number][-_MAX_LINE_LENGTH:]
        in_code ^= line.count("```") == 1
        is_label, describes_format = _shape_of(line)
        # A template for the answer has empty headings on purpose. It ends at the next paragraph of prose.
        if describes_format:
            in_format = True
        elif not is_label and not lines[number - 1]:
            in_format = False
        if in_format or in_code or not _names_material(line):
            continue
        following = [lines[later] for later in filled[position + 1 : position + 4]]
        gap = filled[position + 1] - number - 1 if following else 0
        if _has_no_results(line, following):
            yield AnnouncedSection(line, not is_source_code(text), False)
        elif is_label:
            at_end = not following and not line.endswith(">")
            yield AnnouncedSection(line, _is_blank(line, following, gap), at_end)
        elif _ANNOUNCES.search(line) and _NAMES_RETRIEVED.search(line):
            yield AnnouncedSection(
                line, _is_empty_fence(following) or (gap > 2 and _question_follows(following)), False
            )


@lru_cache(maxsize=2_048)
def _shape_of(line: str) -> tuple[bool, bool]:
    return any(shape.fullmatch(line) for shape in _LABEL_SHAPES), _OUTPUT_FORMAT.search(line) is not None


@lru_cache(maxsize=2_048)
def _names_material(line: str) -> bool:
    name = line.replace("_", " ")
    return bool(_NAMES_MATERIAL.search(name)) and not _STARTS_EMPTY.search(name)


def _has_no_results(label: str, following: list[str]) -> bool:
    """Say whether a label for retrieved text is followed by `None` or `[]` and then by no more data."""
    value, *rest = [*following, ""] if _LABEL.fullmatch(label) else [label, *following]
    is_data = bool(rest and _FIELD.match(rest[0])) and not _question_follows(rest)
    return bool(_NAMES_A_SEARCH.search(label) and _NO_RESULTS.fullmatch(value)) and not is_data


def _is_blank(label: str, following: list[str], gap: int) -> bool:
    """`gap` is the number of empty lines after the label."""
    first, second = [*following, "", ""][:2]
    if _EMPTY_ELEMENT.fullmatch(label):
        return True
    if _NO_VALUE.fullmatch(label):
        return not _FIELD.match(first) or _question_follows(
            following
        )  # Otherwise it is a line of a YAML file.
    if _START_MARK.fullmatch(label):
        return _END_MARK.fullmatch(first) is not None
    if tag := _OPENING_TAG.fullmatch(label):
        return first == f"</{tag[1]}>"
    if tag := _OPENING_TAG.fullmatch(first):
        return second == f"</{tag[1]}>" and not _names_material(first) and not _STARTS_EMPTY.search(first)
    if not first or _CLOSES.match(first) or _is_empty_fence(following):
        return True
    if (heading := _HEADING.fullmatch(label)) and (next_heading := _HEADING.fullmatch(first)):
        # Retrieved Markdown often starts with a heading.
        return len(next_heading[1]) <= len(heading[1]) and (gap > 1 or _is_prompt_heading(first))
    if gap > 1 and _COMMAND.match(first) and "instructions" not in label.lower():
        return True
    # `Answer the following from the context:` may introduce both the context and the question.
    is_field = len(label.split()) <= 4 and len(label.encode()) <= 40
    return _question_follows(following) and gap >= (0 if is_field else 2)


def _is_prompt_heading(heading: str) -> bool:
    return _NEXT_FIELD.match(heading.lstrip("# ") + ":") is not None


def _is_empty_fence(following: list[str]) -> bool:
    return (
        len(following) > 1
        and all(map(_FENCE.fullmatch, following[:2]))
        and following[0][0] == following[1][0]
    )


def _question_follows(following: list[str]) -> bool:
    """Return True if the user's question comes next. A question with an answer is content, as in an FAQ."""
    return bool(following and _NEXT_FIELD.match(following[0])) and not any(map(_ANSWERED.match, following))
