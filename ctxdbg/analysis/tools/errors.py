"""Decides whether a tool result reports a failed call or holds data."""

import re
from contextlib import suppress
from typing import Any

from ctxdbg.errors import RecordError
from ctxdbg.model import Block
from ctxdbg.support.text.json import Json, as_number, as_text, dicts, dig, first, structure, unescape
from ctxdbg.support.text.regex import lazy_regex

_OPENING_LENGTH = 400
_MAX_ERROR_OBJECT_LENGTH = 8_000
_HTTP_REASON = (
    r"bad (?:request|gateway)|unauthori[sz]ed|forbidden|too many requests|internal server error"
    r"|gateway time-?out|request timeout"
)
_REJECTED_CALL = (
    r"(?P<rejected>\d+ validation errors? for |unknown tool\b|tool \S{1,60} (?:not found|does not exist)"
    r"|未找到.{0,40}工具\Z)"
)
_ERROR_OPENINGS = (
    r"(?:error|exception|fatal|failed|failure)\s{0,3}(?:[:\]>!(]|- |\Z)",
    r"(?:error|exception|failed) (?:\d{3}|code|in|while|when|to|with|(?!handling|logging)\w+ing)\b",
    r"[\w.]{1,60}(?:error|exception)(?:[:(]|\s{0,3}\Z)|❌|traceback \(most recent",
    r"(?:an? (?:\w{1,12} )?|there was an )error (?:(?:has )?occurred|while|\w+ing\b)|something went wrong",
    r"(?:http(?:/[\d.]+)? ?|status(?: code)?:? )[45]\d\d\b",
    r"(?:(?:!doctype html>\s*<)?html>\s*<head>\s*<title>)?[45]\d\d "
    r"(?:bad|unauth|forbid|not found|too many|internal|service|gateway|client error|server error)",
    rf"(?:{_HTTP_REASON})(?:[:.!]| \(|\Z)",
    r"(?!no |zero |none )(?:[a-z][\w'-]{0,30} ){1,3}(?:failed(?:[:.]| with| to|\Z)|timed out\b|error:)",
    r"timeout(?::| after)|timed out\b|(?:context )?deadline exceeded",
    _REJECTED_CALL,
    r"mcp error -?\d|npm err(?:!|or)|curl: \(\d",
    r"(?:\w{1,12} )?(?-i:E(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND|NOENT|ACCES))\b",
    r"(?:[^\n:]{1,80}: ){1,3}(?:command not found|no such file or directory|permission denied)",
    r"(?:[\w-]{1,30} ){0,3}(?:is )?(?:temporarily|currently) unavailable|service unavailable",
    r"\w{0,10}(?:服务器?|系统|接口|网络)(?:暂时?|当前)?(?:不可用|繁忙|无响应)",
    r"(?:暂时|目前|当前)?(?:无法|未能)(?:连接|访问|获取|读取|打开|解析|完成|处理)",
    r"(?:请求|调用|操作|访问)(?:过于频繁|太频繁|被拒绝|未成功)|(?:权限不足|没有权限|无权限|参数无效)(?:[:：，,。！!]|\Z)",
    r"(?:connection|permission|access) (?:refused|denied|reset)|(?:rate limit|quota) (?:exceeded|reached)",
    r"invalid (?:api key|token|credentials|arguments?|parameters?|input|request)(?:[:.]|\Z)",
    r"(?:(?:i|we) (?:was |were |am |are )?)?(?:unable to|could not|couldn't|cannot|can't) "
    r"(?:connect|reach|open|read|access|parse|fetch|retrieve|load|resolve|complete|process)\b",
    r"(?:(?!未发现|未检测到|未出现|没有|无任何|部分|0 ?[个条])[\w ]){0,12}(?<!无)"
    r"(?:错误|失败|超时|出错了?|报错|异常)(?:[:：，,。！!(（\]】 ]|\Z)",
)
_ERROR_OPENING = lazy_regex(
    r"""(?:observation:)?[\s\[【<(⚠️"]{0,8}(?:tool[ _](?:use[ _]|call |execution )?)?"""
    r"(?:(?:(?:i'm |we're )?sorry|oops|unfortunately|很?抱歉|对不起)[,，!！.。] ?(?:but )?)?"
    rf"(?:{'|'.join(_ERROR_OPENINGS)})",
    re.IGNORECASE,
)
_COUNTED = r"(?:(?<![a-z])(?:error|exception|failed|failure)|错误|失败|超时|出错|报错|异常)[:： ]{1,3}"
_COUNT_ENDS = r"(?: ?[条个项次笔件行]| ?(?:[,，;；。|\n]|\.?\Z))"
_NONE_FAILED = lazy_regex(rf"[^\n:：]{{0,40}}?{_COUNTED}(?:0|none|无){_COUNT_ENDS}", re.IGNORECASE)
_SOME_FAILED = lazy_regex(rf"{_COUNTED}\d+{_COUNT_ENDS}", re.IGNORECASE)
_SOME_WORKED = lazy_regex(r"(?:成功|通过|passed|succeeded|success(?:ful)?)[:： ]{0,3}[1-9]", re.IGNORECASE)

_OBJECT_OPENING = lazy_regex(r"\s*+(?:\[\s*+)?\{")
_WRAPPED_TEXT = lazy_regex(r"""[^}]{0,60}?["'](?:result|output|content|response|text)["']: ?["']""")
_FAILURE_STEMS = (
    "err",
    "fail",
    "false",
    "exception",
    "code",
    "status",
    "message",
    "msg",
    "detail",
    "失败",
    "错误",
)
_FAILED_STATES = {"error", "failed", "failure", "fail", "timeout", "失败"}
_GOOD_STATE = lazy_regex("ok|success|succeeded|partial.*|部分.*|成功")
_NO_ERROR = {"", "none", "null", "ok", "0", "false", "no error", "success", "无"}
_BAD_MESSAGE = lazy_regex(r"not (?:found|authenticated|authori[sz]ed)\.?|bad credentials", re.IGNORECASE)

# Field names, in lower case and without separators.
_WRAPPERS = ("result", "output", "content", "response", "text")
_ERRORS = ("error", "err", "errors", "errormessage", "errormsg", "exception", "错误")
_DETAILS = ("message", "msg", "errmsg", "detail", "reason", "errordescription", "stderr")
_ERROR_CODES = ("exitcode", "returncode", "errcode", "errorcode", "errno")
_HTTP_CODES = ("statuscode", "httpstatus", "httpcode", "status")
_PAYLOADS = ("data", "result", "results", "items", "rows", "records", "hits")
_LISTED_ERROR = {"type", "text", "error", "errorCode", "message"}
_ENVELOPE = {
    *(*_ERRORS, *_DETAILS, *_ERROR_CODES, *_HTTP_CODES, "code", "type", "title", "details", "stack"),
    *("stacktrace", "traceback", "retryable", "retryafter", "attempt", "attempts", "suggestions", "hint"),
    *("requestid", "traceid", "timestamp", "latencyms", "url", "documentationurl", "headers", "tool"),
}


def error_in(result: Block) -> str | None:
    """Return the error that a result reports. Return None for a good result that only mentions an error."""
    if result.failed:
        return unescape(result.text)
    with suppress(RecordError, RecursionError):
        return _in_text(result.text)
    return None


def is_rejected_call(error: str) -> bool:
    """Say whether an error is a framework's refusal of an unknown tool or of invalid arguments."""
    opening = _ERROR_OPENING.match(error[:_OPENING_LENGTH])
    return bool(opening and opening["rejected"])


def error_field(fields: Json) -> Any:
    """Return the value of an object's error field, or None. A number in `errors` is only a count."""
    error = first(fields, *_ERRORS)
    counted = "errors" in fields and as_number(error) is not None
    return None if not error or counted or as_text(error).lower() in _NO_ERROR else error


def _in_text(text: str) -> str | None:
    opening = unescape(text[:_OPENING_LENGTH])
    if _ERROR_OPENING.match(opening):
        return None if _is_count_of_failures(opening) else unescape(text)
    return _in_value(structure(text)) if _worth_parsing(text) else None


def _worth_parsing(text: str) -> bool:
    if len(text) > _MAX_ERROR_OBJECT_LENGTH or not _OBJECT_OPENING.match(text):
        return False
    lowered = text.lower()
    return any(stem in lowered for stem in _FAILURE_STEMS) or bool(_WRAPPED_TEXT.match(text))


def _is_count_of_failures(text: str) -> bool:
    """A call that worked may report `Failed: 0`, or `Failed: 2, passed: 118`."""
    return bool(_NONE_FAILED.match(text) or (_SOME_FAILED.search(text) and _SOME_WORKED.search(text)))


def _in_value(value: Any) -> str | None:
    if isinstance(value, str):
        return _in_text(value)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        # Accept a content block or an error in a list. Any other row is data that the tool returned.
        return _in_object(value[0]) if value[0].keys() <= _LISTED_ERROR else None
    return _in_object(value) if isinstance(value, dict) else None


def _normalised_fields(value: Json) -> Json:
    return {
        key.lower().replace("_", "").replace("-", ""): item
        for key, item in value.items()
        if item not in (None, "", [], {})
    }


def _in_object(value: Json) -> str | None:
    fields = _normalised_fields(value)
    if len(fields.keys() - {"type"}) == 1 and (inner := first(fields, *_WRAPPERS)):
        return _in_value(inner)
    error, detail = error_field(fields), first(fields, *_DETAILS)
    if not _has_failed(fields, error, detail):
        return None
    described = [as_text(item) for item in (error, detail) if item and item is not True]
    return ": ".join(described) or as_text(value)


def _has_failed(fields: Json, error: Any, detail: Any) -> bool:
    """A success flag describes the call. An error or a status next to data may describe only that data."""
    if isinstance(worked := first(fields, "success", "ok"), bool):
        return not worked
    if fields.get("iserror") is True or as_number(first(fields, "exitcode", "returncode", "errcode")):
        return True
    state = as_text(fields.get("status")).lower()
    data = {key: item for key, item in fields.items() if key not in _ENVELOPE}
    if isinstance(result := data.get("result"), str) and result.lower() in _FAILED_STATES:
        state = data.pop("result").lower()
    if _GOOD_STATE.fullmatch(state) or _holds_data(data, state):
        return False
    if error or any(_is_http_error(fields.get(key)) for key in _HTTP_CODES):
        # Beside other fields, a list of errors is more often a linter's or an import's report.
        is_report = error is not None and error is fields.get("errors") and state not in _FAILED_STATES
        return not is_report or data.keys() <= {"data", "extensions", "meta"}
    has_error_code = as_text(first(fields, *_ERROR_CODES)).lower() not in {*_NO_ERROR, "200"}
    code = fields.get("code")
    if state in _FAILED_STATES or has_error_code or _is_http_error(code) or (as_number(code) or 0) < 0:
        return bool(detail) or not data
    return not data and _looks_like_error(detail)


def _holds_data(data: Json, state: str) -> bool:
    """Return True if there are results, or if the fields form a record with an id and a status."""
    if state == "error":
        return False
    is_record = state.isalpha() and len(data) > 1 and any(key.endswith("id") for key in data)
    payloads = (data[key] for key in _PAYLOADS if key in data)
    filled = any(any(item.values()) if isinstance(item, dict) else item for item in payloads)
    return is_record or filled or any(map(dicts, data.values()))


def _is_http_error(code: Any) -> bool:
    return 400 <= (as_number(code) or 0) < 600


def _looks_like_error(detail: Any) -> bool:
    if isinstance(detail, str):
        return bool(_BAD_MESSAGE.fullmatch(detail) or _in_text(detail))
    return dig(detail, 0, "loc") is not None  # FastAPI's list of invalid fields
