"""Interprets a tool call and its result as a read, a write or a claim of shared state."""

import re
from functools import lru_cache
from typing import Any

from msgspec import Struct

from ctxdbg.analysis.agents.actions import AgentAction
from ctxdbg.analysis.fingerprints import canonical
from ctxdbg.analysis.tools.errors import error_field
from ctxdbg.analysis.tools.runs import ToolRun, arguments_of
from ctxdbg.config.agents import StateTools, fits
from ctxdbg.model import Turn
from ctxdbg.model.agents import AccessOutcome, Verb
from ctxdbg.support.text.json import Json, as_dict, as_number, as_text, first, json_or_text, structure
from ctxdbg.support.text.regex import lazy_regex

_WRAPPERS = ("result", "output", "data", "content")
_VERDICTS = ("success", "ok", "claimed", "written", "acquired", "granted", "updated", "applied", "accepted")
_REFUSAL = lazy_regex(
    r"\b(?:false|no|not|cannot|can't|refused|rejected|denied|conflict|mismatch|stale|already|taken|locked"
    r"|fail(?:ed|ure)?|error|another|someone else|sorry|never|nothing|unable|unsuccessful(?:ly)?|aborted"
    r"|rolled back|\w+n['’]t)\b|\A0 (?:rows?|keys?|records?)\b"
    r"|(?:[未不]|没有?)[能被予]?(?:成功|写入|保存|更新|认领|领取|释放|生效|提交|允许)|成功 ?0 ?[条个]|回滚"
    r"|失败|冲突|拒绝|不匹配|已被|未能|无法|其他|他人|别人",
    re.IGNORECASE,
)
_SUCCESS = lazy_regex(
    r"\b(?:true|ok|yes|success(?:ful(?:ly)?)?|succeeded|done|claimed|written|wrote|saved|stored|updated|granted"
    r"|acquired|accepted|committed|released)\b|成功|已(?:写入|保存|更新|认领|领取|释放)",
    re.IGNORECASE,
)
_NO_CONFLICT = lazy_regex(
    r"\b(?:no|without) (?:conflicts?|errors?)\b|(?:无|没有|未)(?:发[生现]|检测到)?冲突|失败 ?0 ?[条个]",
    re.IGNORECASE,
)
_OWNER = lazy_regex(r"""(?:(?<![a-z])by|owner|assignee|assigned[ _]to)["': =]{1,4}([\w-]+)""")
_VERDICT_LENGTH = 200


class Access(Struct, frozen=True, eq=False):
    action: AgentAction
    verb: Verb
    key: str
    """For a claim or a release, the task."""
    outcome: AccessOutcome
    value: str = ""
    """JSON is normalised, so that equal values have equal texts."""
    version: str = ""
    """The version that was read, or the new version that the store reported for a write."""
    expected: str = ""

    @property
    def turn(self) -> Turn:
        """The turn that made the call, or for a read the first that saw the value."""
        return self.action.run.turn if self.verb is Verb.READ and self.action.run else self.action.turn


@lru_cache(maxsize=1024)
def verb_of(tool: str, tools: StateTools) -> Verb | None:
    return next((verb for verb in Verb if tool and fits(tool, getattr(tools, verb))), None)


def access_in(action: AgentAction, tools: StateTools) -> Access | None:
    if (verb := verb_of(action.tool, tools)) is None:
        return None
    arguments = arguments_of(action.block)
    key = _normalised(first(arguments, *(tools.key if verb in (Verb.READ, Verb.WRITE) else tools.task)))
    if not key:
        return None
    result = _decoded(action.run.result.text, tools) if action.run else None
    if verb is Verb.READ:
        return _read(action, key, result, tools)
    is_taken = verb is Verb.CLAIM and _names_another_owner(action)
    return Access(
        action,
        verb,
        key,
        AccessOutcome.REFUSED if is_taken else _outcome(action.run, result),
        _normalised(first(arguments, *tools.value)),
        _version(
            _value_and_version(result)[1]
            if isinstance(result, list)
            else first(as_dict(result), *tools.version)
        ),
        _version(first(arguments, *tools.expected_version)),
    )


def _read(action: AgentAction, key: str, result: Any, tools: StateTools) -> Access:
    if action.run is None:
        return Access(action, Verb.READ, key, AccessOutcome.UNKNOWN)
    if isinstance(result, dict) and result.keys() & set(tools.value):
        value, version = first(result, *tools.value), first(result, *tools.version)
    elif action.run.error is not None:
        return Access(action, Verb.READ, key, AccessOutcome.REFUSED)
    else:
        value, version = _value_and_version(result)
    return Access(action, Verb.READ, key, AccessOutcome.SUCCEEDED, _normalised(value), _version(version))


def _value_and_version(result: Any) -> tuple[Any, Any]:
    is_pair = isinstance(result, list) and len(result) == 2 and type(result[1]) is int
    return (result[0], result[1]) if is_pair else (result, None)


def _decoded(text: str, tools: StateTools) -> Any:
    """Parse a result as JSON, a Python repr or a tuple, and remove a wrapper that has one key."""
    text = text.strip()
    parsed = structure(f"[{text[1:-1]}]" if text[:1] + text[-1:] == "()" else text)
    value: Any = json_or_text(text) if parsed is None else parsed
    wrapped = isinstance(value, dict) and len(value) == 1 and not value.keys() & set(tools.value)
    inner = first(value, *_WRAPPERS) if wrapped else None
    return value if inner is None else inner


def _names_another_owner(claim: AgentAction) -> bool:
    """A store may refuse a claim just by saying who has the task."""
    owner = _OWNER.search(claim.run.result.text[:_VERDICT_LENGTH]) if claim.run else None
    others = (thread.name for thread in claim.agent.session.threads if thread is not claim.agent)
    return owner is not None and owner[1] in others


def _outcome(run: ToolRun | None, result: Any) -> AccessOutcome:
    if run is None:
        return AccessOutcome.UNKNOWN
    if run.error is not None:
        return AccessOutcome.REFUSED
    verdict = _verdict(result) if isinstance(result, dict) else result
    if isinstance(verdict, list) and verdict:
        verdict = verdict[0]
    words = _NO_CONFLICT.sub("", _normalised(verdict)[:_VERDICT_LENGTH].replace("_", " "))
    if words == "0" or _REFUSAL.search(words):
        return AccessOutcome.REFUSED
    return AccessOutcome.SUCCEEDED if as_number(verdict) or _SUCCESS.search(words) else AccessOutcome.UNKNOWN


def _verdict(result: Json) -> Any:
    if result.get("conflict") is True or (as_number(result.get("status")) or 0) >= 400:
        return False
    if first(result, *_VERDICTS) is None and error_field(result):
        return False
    stated = first(result, *_VERDICTS, "status", "result", "message", "reason")
    return first(result, "new_version", "version") if stated is None else stated


def _normalised(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return canonical(as_text(value)).decode()


def _version(value: Any) -> str:
    """Normalise a version. Stores use a negative version to mean "any", which gives an empty string."""
    number = as_number(value)
    return "" if number is not None and number < 0 else _normalised(value)
