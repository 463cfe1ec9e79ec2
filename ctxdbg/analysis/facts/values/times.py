"""Times of day in English and Chinese. The form of a time is `hour:minute` on the 24-hour clock."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.facts.values.numerals import SMALL_CHINESE, SMALL_NUMBER, read_number
from ctxdbg.analysis.facts.values.value import FactKind, Value
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import has_chinese

_DAYPART = "morning|afternoon|evening|night"
_ENGLISH = lazy_regex(
    rf"(?:\b(?P<lead>{_DAYPART}) (?:at )?)?"
    rf"(?:\b(?P<offset>half|(?:a )?quarter|(?:twenty[ -])?five|ten|twenty)"
    r" (?P<way>past|after|(?:(?<=quarter )|(?<=ten )|(?<=twenty )(?=to [a-z]))to) )?"
    rf"(?<!:)(?P<hour>{SMALL_NUMBER}|\b\d\d?(?=(?:[0-5]\d)?[ap]m))"
    r"(?:[:h](?P<minute>[0-5]\d)(?::\d\d)?(?!\d)|[. ]?(?P<spoken>[0-5]\d|fifteen|thirty|forty[ -]five)"
    r"(?= ?[ap]\.?m\b| in the))?"
    r"(?P<clock> ?o['\" ]?clock)?"
    rf"(?: ?(?P<half>[ap])(?:\.m\.|\.?m\b)| (?:in the|at(?= night)|this) (?P<part>{_DAYPART})\b"
    r"|(?= (?P<late>tonight)))?",
    re.IGNORECASE | re.ASCII,
)
_CHINESE = lazy_regex(
    rf"(?P<part>凌晨|早上|早晨|上午|中午|下午|傍晚|晚上|夜里|(?<![今明])[早晚])? ?"
    rf"(?<![周期拜])(?P<hour>{SMALL_CHINESE}) ?"
    r"(?:[点时](?P<clock>钟|整)?(?:(?P<spoken>半|[一三]刻)"
    r"|(?P<minute>\d\d|[零一二三四五十][一二三四五六七八九十]{1,2}|十)分?)?"
    r"|:(?P<figures>[0-5]\d))",
    re.ASCII,
)
_MAY_HOLD_A_TIME = lazy_regex(
    rf"\d[:h]\d|[ap]\.?m\b|clock|{_DAYPART}|\b(?:past|after|quarter|by|before|until|at(?! most| least)) "
)
_NAMED = lazy_regex(r"\b(?:12 )?(?:(noon|midday)|midnight)\b", re.IGNORECASE)
_AFTER_PREPOSITION = lazy_regex(r"\b(?:at|by|before|after|until) $", re.IGNORECASE)
_ENDS_PHRASE = lazy_regex(r" ?(?:[.,!?;](?!\d)|$|(?:ish|on|tomorrow|today|please|sharp)\b)", re.IGNORECASE)
_OPENS_RANGE = lazy_regex(r" ?(?:[-–]|to|and|or) ?\d\d?(?::\d\d)? ?[ap]\.?m\b", re.IGNORECASE)
_MINUTES = {"half": 30, "quarter": 15, "a quarter": 15, "半": 30, "一刻": 15, "三刻": 45}
_BEFORE_NOON = ("a", "morning", "凌晨", "早上", "早晨", "上午", "早")


def find_times(text: str) -> Iterator[Value]:
    if has_chinese(text):
        yield from filter(None, map(_chinese, _CHINESE.finditer(text)))
    lowered = text.lower()
    if _MAY_HOLD_A_TIME.search(lowered):
        yield from filter(None, map(_english, _ENGLISH.finditer(text)))
    for match in _NAMED.finditer(text) if "noon" in lowered or "mid" in lowered else ():
        yield Value(FactKind.TIME, *match.span(), frozenset({"12:00" if match[1] else "0:00"}))


def _english(match: re.Match[str]) -> Value | None:
    part = match["half"] or match["part"] or match["lead"] or match["late"] or ""
    if not (part or match["minute"] or match["clock"] or match["offset"] or _is_bare_hour(match)):
        return None
    minutes = _minutes(match["minute"] or match["spoken"] or match["offset"] or "")
    return _time(match, -minutes if (match["way"] or "").lower() == "to" else minutes, part.lower())


def _is_bare_hour(match: re.Match[str]) -> bool:
    """True for "meet at 7.", and False for "at 7 hotels" and "capped at 20"."""
    text, start = match.string, match.start()
    introduced = _AFTER_PREPOSITION.search(text, max(0, start - 8), start) and _ENDS_PHRASE.match(
        text, match.end()
    )
    return bool(introduced or _OPENS_RANGE.match(text, match.end())) and read_number(match["hour"]) <= 12


def _chinese(match: re.Match[str]) -> Value | None:
    minutes = match["minute"] or match["spoken"] or match["figures"] or ""
    if not (match["part"] or match["clock"] or minutes):
        following = match.string[match.end() : match.end() + 1]
        # 好一点 is "a bit better", 两点建议 "two suggestions" and 四点五 a decimal.
        few = (
            match["hour"] in "两二三四" and following.isalpha() and following not in "前后到之以左的出开吧呢"
        )
        if match["hour"] == "一" or few or (following and following in "一二三四五六七八九"):
            return None
    return _time(match, _minutes(minutes), match["part"] or "")


def _minutes(written: str) -> int:
    return _MINUTES.get(written.lower()) or int(read_number(written))


def _time(match: re.Match[str], minutes: int, part: str) -> Value | None:
    hour = int(read_number(match["hour"]))
    if hour > 24:
        return None
    if hour > 12 or match["hour"].startswith("0") or (part == "中午" and hour > 10):
        hours = [hour]
    elif part and hour != 12:
        hours = [hour if part in _BEFORE_NOON else hour + 12]
    elif part:
        hours = [0 if part in ("a", "night", "凌晨", "晚上", "夜里") else 12]
    else:
        hours = [hour, hour + 12]
    moments = (divmod((hour * 60 + minutes) % 1440, 60) for hour in hours)
    return Value(FactKind.TIME, *match.span(), frozenset(f"{h}:{m:02}" for h, m in moments))
