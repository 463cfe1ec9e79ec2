"""The chores and habits that most software projects share, so that each is known in any wording."""

import re
from collections.abc import Sequence
from typing import NamedTuple

AT_THE_END = ("Before you finish a task", "每次完成任务之前")


class Chore(NamedTuple):
    name: str
    """The name is worded as an instruction."""
    words: str
    """This pattern and the next two are for lower-case text."""
    files: str = ""
    """The files that an agent edits when it does this chore."""
    hint: str = ""
    """Where those files are also edited for other reasons, a request must at least hold such a word."""
    when: tuple[str, str] | None = AT_THE_END
    """When it is due, in English and in Chinese. None for a rule that always holds."""


def _doing(verbs: str, things: str) -> str:
    """A verb with its object a few words later."""
    return rf"\b(?:{verbs})\b(?:\s+\S+){{0,4}}?\s+[@`]?(?:{things})\b"


_WRITES = (
    "add|adding|write|create|update|generate|include|needs?(?! to)|missing|extend|forgot|where (?:are|is)"
)
_WRITES_IN_CHINESE = "(?:补|加|写|更新|同步|完善|缺)"

CHORES = (
    Chore(
        "add a changeset",
        _doing(_WRITES, "change-?sets?") + rf"|{_WRITES_IN_CHINESE}.{{0,6}}changeset|^\W*changeset\W*$",
        r"\.changeset/",
    ),
    Chore(
        "update the changelog",
        r"change ?log|release notes?|(?:更新|变更|修改)(?:日志|记录)|发布说明",
        r"(?:^|/)(?:change(?:log|s)|history|news)\b",
    ),
    Chore(
        "add tests for what you changed",
        _doing(_WRITES, "tests?|test cases?|specs")
        + r"|test coverage|\bcover\w*\b.{0,30}\btests?\b|\btests? (?:for|to cover|that covers?) (?:th|it)"
        + rf"|{_WRITES_IN_CHINESE}.{{0,8}}(?:测试|单测|用例)|(?:测试|单测|用例).{{0,4}}{_WRITES_IN_CHINESE}",
        r"(?:^|/)(?:tests?|__tests__|spec)/|[._](?:test|spec)\.|(?:^|/)test_",
        hint="test|cover|regress|测|用例|覆盖",
    ),
    Chore(
        "update the docs",
        _doing(_WRITES, "docs?|documentation|readme")
        + r"|\bdocument (?:th|it)|\b(?:docs|documentation|readme)\b.{0,20}\b(?:updat|up to date)"
        + rf"|{_WRITES_IN_CHINESE}.{{0,8}}(?:文档|readme)|(?:文档|readme).{{0,4}}{_WRITES_IN_CHINESE}",
        r"(?:^|/)(?:docs?/|readme)",
        hint="doc|readme|文档|说明",
    ),
    Chore(
        "run the linter and fix what it finds",
        _doing("run|fix", r"lint\w*|fmt|format\w*|type-?check\w*|prettier|ruff|eslint|mypy|clippy")
        + r"|\b(?:lint|typecheck)\w*\b.{0,20}\b(?:fail|error|broken)|\bfail\w*\W+lint\b"
        + r"|[跑过修].{0,6}(?:lint|格式|类型检查)|格式化",
    ),
    Chore(
        "run the tests",
        r"^\W*(?:\w+ ){0,3}(?:re-?)?run (?:\w+ ){0,2}(?:tests?|test suite)\b(?! in)"
        + r"|(?:跑|运行|执行).{0,6}(?:测试|单测)",
    ),
    Chore("bump the version", _doing("bump|increase|increment", "version") + r"|(?:升|更新|改).{0,4}版本号"),
    Chore(
        "update the translations",
        _doing(_WRITES, "translations?|locales?|i18n")
        + rf"|{_WRITES_IN_CHINESE}.{{0,8}}(?:翻译|多语言|国际化)",
        r"(?:^|/)(?:locales?|i18n)/|\.po$",
    ),
    Chore("update the PR description", _doing("update|fix|write", r"pr (?:description|title|body)")),
    Chore(
        "file an issue",
        _doing(
            "create|file|open|link|update|add|write",
            r"(?:an?|the|linear|jira|github|tracking) (?:issue|ticket)",
        )
        + r"|(?:建|提|关联).{0,4}(?:工单|issue)",
        when=("For work that is left for later", "留待以后做的事"),
    ),
    Chore(
        "delete the branches and worktrees that are left over",
        _doing("clean ?up|delete|remove|prune", "branch(?:es)?|worktrees?")
        + r"|(?:清理|删).{0,6}(?:分支|工作树)",
    ),
    Chore(
        "check that it works in a real run",
        _doing(
            "verify|validate|confirm|check|test|try",
            "end.to.end|in (?:the|a) browser|(?:still|actually|it) works",
        )
        + r"|(?:实际|真正|浏览器).{0,6}(?:验证|跑一|试一)",
    ),
    Chore(
        "check how other projects do it",
        r"\b(?:other|popular|similar|peer) (?:[\w-]+ ){0,2}(?:projects|frameworks|libraries|repos)\b"
        r"|\breinvent|prior art|参考.{0,4}(?:其他|别的|开源|业界)|造轮子",
        when=("Before you design something new", "设计新东西之前"),
    ),
    Chore(
        "remove old behaviour outright, with no backward compatibility",
        _doing("no|not|don'?t|never|without|remove|drop", r"back(?:wards?)?[ -]?compat\w*|legacy")
        + r"|(?:不|别|无需).{0,6}(?:向[后下]兼容|兼容[旧老])",
        when=None,
    ),
    Chore(
        "answer in Chinese",
        r"\b(?:answer|reply|respond|speak|write)\b.{0,20}\bchinese|^\W*请?[用说讲]中文\W*$|中文.{0,2}(?:回答|回复|交流)",
        when=None,
    ),
)


def chores_in(text: str) -> tuple[Chore, ...]:
    lowered = text.lower()
    return tuple(chore for chore in CHORES if re.search(chore.words, lowered, re.ASCII))


def chore_done(edited: Sequence[str], request: str) -> Chore | None:
    """Return the chore that explains all the files that the agent edited after a request."""
    for chore in CHORES:
        is_done = chore.files and all(re.search(chore.files, path.lower()) for path in edited)
        if is_done and re.search(chore.hint, request.lower()):
            return chore
    return None
