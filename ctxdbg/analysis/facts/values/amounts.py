"""Amounts and ranges, with their units."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.facts.lexicon import concept, is_stop_word
from ctxdbg.analysis.facts.values.numerals import NUMBER, read_number
from ctxdbg.analysis.facts.values.value import FactKind, Value
from ctxdbg.support.text.regex import lazy_regex

MONEY = "budget"
"""The concept that all currencies measure."""

_CURRENCIES = {
    "$": "$ usd dollar dollars buck bucks 美元 美金 刀",
    "€": "€ eur euro euros 欧元",
    "£": "£ gbp pound pounds quid 英镑",
    "¥": "¥ rmb cny yuan jpy yen 元 块 块钱 人民币 日元",
    "₹": "₹ inr rupee rupees",
}
_MEASURES = {
    "%": "% percent",
    "hour": "h hr hrs hour hours 小时 钟头",
    "minute": "min mins minute minutes 分钟",
    "second": "s sec secs second seconds 秒",
    "day": "day days night nights 天 晚 日",
    "week": "week weeks 周 星期",
    "month": "month months 月",
    "year": "yr yrs year years 年 岁",
    "kg": "kg kgs kilo kilos kilogram kilograms 公斤 千克",
    "km": "km kilometer kilometers kilometre kilometres 公里 千米",
    "sqm": "sqm 平 平米 平方米 ㎡",
    "inch": "inch inches 英寸 寸",
    "gb": "g gb gig gigs gigabyte gigabytes",
    "tb": "t tb terabyte terabytes",
    "word": "word words 字",
    "room": "room rooms 间",
    "people": "ppl 人 位 名 张 大人 成人",
    "rating": "分 星",
}
_UNITS = {word: unit for unit, words in (_CURRENCIES | _MEASURES).items() for word in words.split()}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_DURATIONS = {*_SECONDS, "month"}
_COUNTERS = "台件条次份页行米斤倍层杯瓶盒箱套双辆码"
_CHINESE_UNIT = "|".join(sorted((word for word in _UNITS if word[0] > "\u3000"), key=len, reverse=True))
_UNIT = rf"(?: ?个?(?:(?!人均)(?:{_CHINESE_UNIT})|[{_COUNTERS}个%€])|[ -]?[a-z]{{1,20}}\b)"
_SIGN = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb|cny)) ?"
_AMOUNT = lazy_regex(
    rf"(?P<between>\bbetween )?(?:(?P<sign>{_SIGN})|(?P<percent>百分之)|(?<![a-z_]))(?P<low>{NUMBER})"
    rf"(?:(?:{_UNIT})??(?: ?[-–—~到至] ?|(?<=\d)、(?=\d\D)| to "
    rf"|(?(between) and |(?!)))(?:{_SIGN})?(?P<high>{NUMBER}))?"
    rf"\+?(?=(?P<unit>{_UNIT})?)",
    re.IGNORECASE | re.ASCII,
)
_NO_UNIT = lazy_regex(f"max|maximum|minimum|tops|total|limit|cap|个|[a-z]{{3,}}ed|{NUMBER}")
_NEXT_WORD = lazy_regex(" [a-z]{2,20}")
_THOSE = lazy_regex(r"\b(?:the|these|those|first|last|top|other) $", re.IGNORECASE)
_FREE = lazy_regex("免费|免票|不[花要收]取?(?:钱|费|门票)")
_ROUGHLY = lazy_regex("([一两三四五六七八])([二两三四五六七八九])([十百千万]?)")
_IDIOM = lazy_regex("第[一二三四五六七八九十]|十分(?!钟)|(?<!超)过两天")
_RATE = lazy_regex(f"[天晚人位]{NUMBER}")  # 一天四百 is a price per day
_COMPARED = lazy_regex("个(?!都)|以[上下内]")
_CHANGED = lazy_regex(
    r"\b(?:chang|rais|increas|bump|updat|mov|went|up\b)\w*(?: \w+){0,4} from $", re.IGNORECASE
)
# "One" is mostly a pronoun, and 一 an article.
_PRONOUN = lazy_regex(
    r"\b(?:the|this|that|which|an?|another|other|any|no|each|every|some) (?:\w+ )?$", re.IGNORECASE
)
_COUNTING = lazy_regex(r"(?:^\W*|: \"?|\b(?:just|only|for|it|to|at most|at least) )$", re.IGNORECASE)


def find_amounts(text: str) -> Iterator[Value]:
    for free in () if text.isascii() else _FREE.finditer(text):
        yield Value(FactKind.AMOUNT, *free.span(), _form(0), "¥")
    for match in _AMOUNT.finditer(text):
        unit = "%" if match["percent"] else _unit(match["unit"] or "")
        if unit and not is_measure(unit) and (head := _NEXT_WORD.match(text, match.end("unit"))):
            unit = _unit(head[0]) if is_measure(_unit(head[0])) else unit  # 3 hotel rooms
        if _is_figure_of_speech(match, unit):
            continue
        end = match.end("unit") if unit and not match["percent"] else match.end()
        if sign := match["sign"]:
            unit, end = _UNITS[sign.strip().lower()], end if unit in _CURRENCIES else match.end()
        low, high = _ends(match)
        if sign and match["unit"] == "m":  # without a currency it is metres or minutes
            low, high, end = low * 10**6, high * 10**6, match.end("unit")
        if match["high"] and (high <= low or _is_a_change(match)):
            yield Value(FactKind.AMOUNT, match.start(), match.end("low"), _form(low), unit)
            yield Value(FactKind.AMOUNT, match.start("high"), end, _form(high), unit)
        else:
            yield Value(FactKind.AMOUNT, match.start(), end, _form(low, high), unit)


def dimension(unit: str) -> str:
    """Return the concept that a unit measures, so that "$5000" is known to be about a budget."""
    return MONEY if unit in _CURRENCIES else unit


def are_comparable(unit: str, other: str) -> bool:
    """True if an amount in one unit could replace an amount in the other."""
    return dimension(unit) == dimension(other) or {unit, other} <= _DURATIONS or {unit, other} <= {"gb", "tb"}


def conversions(form: str, unit: str) -> Iterator[tuple[str, str]]:
    """Yield a duration in the other units of time: 90 minutes is 1.5 hours."""
    if unit in _SECONDS and "~" not in form:
        for other in _SECONDS.keys() - {unit}:
            yield max(_form(float(form) * _SECONDS[unit] / _SECONDS[other])), other


def is_measure(unit: str) -> bool:
    """True if this is a real unit, and not just the noun that a number counts."""
    return unit in _CURRENCIES or unit in _MEASURES


def _ends(match: re.Match[str]) -> tuple[float, float]:
    """Return an amount's low and high end. The high end is 0 unless it is a range."""
    if rough := _ROUGHLY.fullmatch(match["low"]):
        return read_number(rough[1] + rough[3]), read_number(rough[2] + rough[3])
    low, high = read_number(match["low"]), read_number(match["high"] or "")
    if (scale := (match["high"] or "0")[-1]) in "百千万kKw" and low * read_number(scale) < high:
        low *= read_number(scale)  # 5-6k, 三到五百
    return low, high


def _is_a_change(match: re.Match[str]) -> bool:
    """True for "raised from 5000 to 6000", and False for the range "priced from 5000 to 6000"."""
    return bool(_CHANGED.search(match.string, max(0, match.start() - 50), match.start()))


def _form(low: float, high: float = 0) -> frozenset[str]:
    return frozenset({f"{low:.12g}~{high:.12g}" if high else f"{low:.12g}"})


def _unit(written: str) -> str:
    word = written.strip(" -").lower()
    word = word.removeprefix("个") or word
    if word in _UNITS:
        return _UNITS[word]
    return "" if not word or is_stop_word(word) or _NO_UNIT.fullmatch(word) else concept(word)


def _is_figure_of_speech(match: re.Match[str], unit: str) -> bool:
    low, start = match["low"].lower(), match.start()
    text, end = match.string, match.end()
    if low == "one":
        return _is_pronoun(text[max(0, start - 24) : start], text[end : end + 8], unit)
    if text.startswith(("号", "楼"), end):
        return True
    if low.isascii() and low[0].isalpha():
        return not is_measure(unit) and bool(_THOSE.search(text, max(0, start - 7), start))
    if low[0].isdigit() or match["high"]:
        return False
    if low == "二" or _IDIOM.search(text, max(0, start - 1), end + 2):  # a count of two is 两
        return True
    if low == "一":
        return not is_measure(unit) or bool(_RATE.match(text, end))
    return not unit and read_number(low) < 100 and not _COMPARED.match(text, end)


def _is_pronoun(before: str, after: str, unit: str) -> bool:
    if after.startswith(("-way", " way", "-stop", "-off", " moment", " questi", " rule", " availab")):
        return True
    if unit:
        return not is_measure(unit) and bool(_PRONOUN.search(before))
    return not _COUNTING.search(before) or after.startswith((" for", " of", " in", " that", " more"))
