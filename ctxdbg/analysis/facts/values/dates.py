"""Dates in English and Chinese. The form of a date is `month/day`; years are not compared."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache, lru_cache

from ctxdbg.analysis.facts.lexicon import is_stop_word
from ctxdbg.analysis.facts.values.numerals import SMALL_CHINESE, SMALL_NUMBER, read_number
from ctxdbg.analysis.facts.values.value import FactKind, Value
from ctxdbg.support.text.lines import by_line
from ctxdbg.support.text.regex import lazy_regex

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_ORDINAL_WORDS = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|thirteenth"
    "|fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth"
)
_ORDINALS = _ORDINAL_WORDS.split("|")
_NEAR_DAYS = (
    "today|tonight|今[天晚早]",
    "tomorrow|tomorow|tmrw?|明[天晚早]",
    "day after tomorrow|后天",
    "大后天",
)

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_ORDINAL = rf"\d\d?(?:st|nd|rd|th)|(?:twenty[ -]|thirty[ -])?(?:{_ORDINAL_WORDS})|thirtieth"
_DAY = rf"(?P<day>{_ORDINAL}|\d\d?)(?!\d)(?!:\d| ?[ap]\.?m\b)"
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_LEAD = rf"\b(?:(?:{_WEEKDAY}|{'|'.join(_WEEKDAYS)}),? (?:the )?)?"
_YEAR = r"(?:(?:,? |-)(?P<year>(?:19|20)\d\d)\b)?"
_SPELLINGS = (
    # Each pair is a quick test on the lower-case text, and the full pattern to try if that passes.
    (
        r"\d[-/.]\d",
        r"(?<![\w./-])(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:T|(?![\w/-]))",
    ),
    (_MONTH, rf"{_LEAD}{_DAY}(?: of |[ -])?{_MONTH}(?! \d\d?\b(?!:| ?[ap]m)){_YEAR}"),
    (
        _MONTH,
        rf"{_LEAD}{_MONTH}\.? ?(?:the )?{_DAY}\b"
        rf"(?: ?(?:-|–|to) ?(?P<until>\d\d?)(?:st|nd|rd|th)?\b(?!:))?{_YEAR}",
    ),
    (r"/\d", r"(?<![\w./])(?P<month>\d\d?)/(?P<day>\d\d?)(?P<either>)(?:/(?:\d\d){1,2})?(?![\w/])"),
    (
        r"\d[-/.]\d",
        r"(?<![\w.-])(?=0\d-|\d\d[.-]\d\d[.-]20)(?P<month>\d\d)[.-](?P<day>\d\d)(?P<either>)"
        r"(?:[.-]20\d\d)?(?![\w:-]|\.\d)",
    ),
    ("月", rf"(?:(?P<year>\d{{4}}) ?年 ?)?(?P<month>{SMALL_CHINESE}) ?月 ?(?P<day>{SMALL_CHINESE}) ?[日号]?"),
    (" month", rf"\b(?:the )?(?P<day>{_ORDINAL})(?: day)? of (?:this|the|next) month\b"),
    (
        r"\d[snrt][tdh]|the \S{2,16}(?:th|st|nd|rd)\b",
        rf"\b(?:the )?(?P<day>\d\d?(?:st|nd|rd|th)|(?<=the )(?!first|second|third)(?:{_ORDINAL}))\b"
        r"(?=(?: (?P<next>[a-z]+))?)",
    ),
    (
        "[号日]",
        rf"(?:[本这下]个?月|(?<![路街道巷弄里村院内第甲乙\w-]))(?P<day>{SMALL_CHINESE}) ?"
        r"(?:号|(?<![一两三])日)(?![线楼门店院房厅游馆位床桌内])",
    ),
    ("today|tonight|tomor|tmr|天|晚|早", rf"(?<![a-z])(?P<near>{'|'.join(_NEAR_DAYS)})(?![a-z])"),
    (" (?:day|week)", rf"\bin (?P<count>{SMALL_NUMBER}|a) (?P<span>day|week)s?\b"),
    ("后", rf"(?P<count>{SMALL_CHINESE})(?P<span>[天周])[以之]?后"),
    (
        rf"day|(?:{'|'.join(_WEEKDAYS)})r?s?\b",
        rf"\b(?:(?:this|next|coming) (?:week )?)?(?P<weekday>{_WEEKDAY}|tues?|thu(?:rs?)?|fri"
        r"|(?:(?<=\bon )|(?<=this )|(?<=next )|(?<=: ))(?:mon|wed|sat|sun))\b"
        r"(?: (?:of )?(?:this|next) week)?",
    ),
    ("[周期拜]", r"[本这下]?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])"),
)
_MAY_HOLD_A_DATE = lazy_regex(
    rf"\d[-/.a-z]|day|week|month|the \w+th\b|\b(?:tomor|tonight|tmr|(?:{'|'.join(_WEEKDAYS)})r?s?\b|{_MONTH})"
    "|[月日号天早晚周期拜]",
    re.ASCII,
)
_TODAY = lazy_regex(
    r"(?:today(?: is|'s date(?: is)?)|current date(?: is)?|date:|今天是|当前日期|当前时间)[^\n]{0,40}",
    re.IGNORECASE,
)
_compiled = cache(re.compile)
_ITS_WEEKDAY = lazy_regex(rf"\W{{0,3}}(?:{_WEEKDAY}|(?:周|星期|礼拜).)", re.IGNORECASE)


def find_dates(text: str, today: date | None) -> Iterator[Value]:
    """Yield each reading of a date, the fullest spellings first. They may overlap."""
    for pattern in _patterns_for(text):
        for match in pattern.finditer(text):
            if forms := _forms(match.groupdict(), today):
                yield Value(FactKind.DATE, match.start(), match.end(), frozenset(forms))


@lru_cache(maxsize=64)  # a prompt is sent again on every turn
def stated_today(prompt: str) -> tuple[date, str] | None:
    """Return the date that a system prompt gives as today's, and the words in which it does."""
    return next((today for _, today in _todays(prompt)), None)


@by_line
def _todays(line: str) -> Iterator[tuple[date, str]]:
    for phrase in _TODAY.finditer(line):
        for match in filter(None, (pattern.search(phrase[0]) for pattern in _patterns_for(phrase[0]))):
            if year := match.groupdict().get("year"):
                try:
                    day = date(int(year), _month(match["month"]), _day(match["day"]))
                except ValueError:
                    continue
                weekday = _ITS_WEEKDAY.match(phrase[0], match.end())
                yield day, phrase[0][: (weekday or match).end()]


def _patterns_for(text: str) -> Iterator[re.Pattern[str]]:
    lowered = text.lower()
    for sign, spelling in _SPELLINGS if _MAY_HOLD_A_DATE.search(lowered) else ():
        if _compiled(sign, re.ASCII).search(lowered):
            yield _compiled(spelling, re.IGNORECASE | re.ASCII)


def _forms(groups: dict[str, str | None], today: date | None) -> set[str]:
    if (ahead := _days_ahead(groups)) is not None:
        return {f"today+{ahead}", *_from_today(today, ahead)}
    if word := groups.get("weekday"):
        weekday = (
            _WEEKDAYS.index(word[:3].lower()) if word.isascii() else min("一二三四五六日天".index(word), 6)
        )
        ahead = (weekday - today.weekday()) % 7 if today else 0
        # People disagree on which one "next Friday" is.
        return {_WEEKDAYS[weekday], *_from_today(today, ahead, ahead + 7)}
    if (noun := groups.get("next")) and (noun == "one" or not is_stop_word(noun)):  # the 3rd floor
        return set()
    day = _day(groups["day"] or "")
    months = [_month(month)] if (month := groups.get("month")) else range(1, 13)
    pairs = [(month, day) for month in months]
    if "either" in groups:
        pairs.append((day, months[0]))
    return {f"{month}/{day}" for month, day in pairs if 1 <= month <= 12 and 1 <= day <= 31}


def _days_ahead(groups: dict[str, str | None]) -> int | None:
    if word := groups.get("near"):
        return next(days for days, words in enumerate(_NEAR_DAYS) if re.fullmatch(words, word.lower()))
    if count := groups.get("count"):
        return int(read_number(count)) * (7 if (groups["span"] or "").lower() in ("week", "周") else 1)
    return None


def _from_today(today: date | None, *offsets: int) -> list[str]:
    days = [today + timedelta(offset) for offset in offsets] if today and today.year < 9999 else []
    return [f"{day.month}/{day.day}" for day in days]


def _month(written: str) -> int:
    name = written[:3].lower()
    return _MONTHS.index(name) + 1 if name in _MONTHS else int(read_number(written))


def _day(written: str) -> int:
    tens, _, last = written.lower().replace("-", " ").rpartition(" ")
    if last in _ORDINALS:
        return int(read_number(tens)) + _ORDINALS.index(last) + 1
    return 30 if last == "thirtieth" else int(read_number(last))
