"""Removes the values that differ between equivalent texts: request ids, timestamps and latencies."""

import re

from ctxdbg.support.text.regex import lazy_regex

_ID = r"(?:req(?:uest)?|trace|span|correlation)[ _-]?id|log_?id|rid|traceparent|请求(?:号|编号| ?id)"
_TIME = (
    r"timestamp|ts|(?:server|response|request|query|execution|wall)[ _-]?time(?:[_-]?ms)?|latency(?:[_-]?ms)?"
    r"|(?:generated|fetched|retrieved|served|queried)[ _-]?at|(?:elapsed|duration|took|time)[_-]?ms"
    r"""|took(?=\\?["']| [\d.]+ ?m?s\b)|时间戳|耗时|查询时间"""
)
_LABEL_END = r"""\\?["']?[ :=：]{1,3}\\?["']?"""
_STAMP = lazy_regex(
    r"(?=[cdefglqrstw请时耗查])"  # Every label starts with one of these. This test doubles the speed.
    rf"(?<![a-z0-9])(?:(?:{_ID}){_LABEL_END}[\w.:-]++|req_\w{{6,}}+|req(?:uest)? #?(?=[a-z-]*+\d)[\w-]++"
    rf"|(?:{_TIME}){_LABEL_END}\d(?:[\d.:/+TZ-]| \d)*+)",
    re.IGNORECASE | re.ASCII,
)

_RANDOM_ID = lazy_regex(r"(?<![^\W_])[0-9a-f]{6,64}(?:-[0-9a-f]{4,12}){0,4}(?![^\W_])|\d{4,}")


def without_stamps(text: str) -> str:
    """Remove labelled values only. An id or a date without a label may be the actual answer."""
    return _STAMP.sub("", text)


def without_random_ids(text: str) -> str:
    """Replace the ids that differ between recordings, so that a finding's subject stays the same."""
    return _RANDOM_ID.sub("*", text)
