"""Finds the value that follows a label such as `password`, `api_key` or `密码`."""

import re
from collections.abc import Iterator
from enum import StrEnum

from ctxdbg.capture.recorder.secret_names import SECRET_NAME
from ctxdbg.rewrite.redaction import values
from ctxdbg.rewrite.redaction.boundaries import HAN, block_at, phrase_end, quoted_at, trimmed, word_at
from ctxdbg.rewrite.redaction.shapes import Span
from ctxdbg.support.text.regex import lazy_regex


class _Label(StrEnum):
    """How much a label says about what follows it. The names are the groups of `_LABEL`."""

    PASSWORD = "password"
    """The secret may be several ordinary words."""
    SHORT = "short"
    """Such as `pwd` or `pass`, which have other meanings too."""
    KEY = "key"
    """Such as `token` or `secret`. The secret is one word."""
    ANY_KEY = "any_key"
    """Such as `STRIPE_KEY`. Only a value that looks generated is a secret."""
    COOKIE = "cookie"
    LOGIN = "login"


LABEL_HINT = lazy_regex(
    r"pass|pw|psk|key|secret|token|cred|cookie|auth|log ?in|sign in|phrase|mnemonic|security answer|otp|2fa"
    r"|[密权權取][码碼]|[钥鑰]|口令|令牌|助[记記]|凭[证据]|憑證|密保"
)
"""Every label holds one of these. The lower-case text is searched for them first, which is much faster."""
_NO_SECRET_KEY = "".join(
    rf"(?<!{use}key)(?<!{use}.key)" for use in ("cache", "idempotency", "public", "partition", "sort")
)
_LABEL = lazy_regex(
    r"(?:(?P<password>pass(?:w(?:or)?d|wort|[ _]?phrase|code)|(?:recovery|seed)[ _]phrase|mnemonic"
    r"|security answer|(?:密|授[权權]|提取)[码碼]|口令|助[记記][词詞]|密保答案)"
    r"|(?P<short>(?<![a-z0-9])(?:pwd|pw|psk|(?<!to_)(?<!first.)(?<!second.)(?<!--- )pass))"
    r"|(?P<cookie>cookies?)"
    rf"|(?P<key>{SECRET_NAME}|(?:otp|2fa)[ _]?seed)"
    r"|(?P<login>log ?in|sign in|creds)"
    rf"|(?P<any_key>(?:(?<![a-z])key|(?-i:Key)){_NO_SECRET_KEY}|(?<![a-z])auth))"
    r"(?:[_.-]?(?:\d\d?|prod(?:uction)?|dev|staging|test|old|new|hash|value|data|confirm(?:ation)?)){0,2}"
    r"(?![a-z])",
    re.IGNORECASE | re.ASCII,
)
_BEFORE_HINT, _AFTER_HINT = 14, 40
"""How far a label may reach beyond its hint."""

_ASSIGNED = lazy_regex(
    r"""["'`*\]]{0,3}(?: ?[(（][^()（）\n]{1,20}[)）])?(?:: ?(?:str|string) (?==))?"""
    r"[ \t]{0,40}(?::=|=>|=(?!=)|:(?![:-])|：)(?:\*\*(?= ))?[ \t]{0,40}"
)
_IN_MARKUP = lazy_regex(
    # The value of a name and value pair.
    r"""(?:(?:["']|</\w{1,20}>)?[,\s]{1,40}+[<"']?(?i:(?:string|parameter)?value)["']?(?:>| ?[:=] ?["']?)"""
    # A default, or the argument of a setter.
    r"""|["'] ?, ?(?:default ?= ?)?["'](?=[^"'\n]{1,400}["'] ?\))"""
    r"""|(?:(?:["'][)\]])? ?(?:or|\?\?|\|\|) ?|\()["']|:-"""
    # The content of an XML element.
    r"""|(?:["']|(?: [\w:]{1,30}="[^"<>]{0,100}"){0,5})>\s{0,20}(?:<!\[CDATA\[|(?=[^<>]{1,4000}+</)))"""
    r"""([^\s"'<>}][^"'<>}\n]{3,4000}+)"""
)
_STATED = lazy_regex(
    r"(?i:(?: (?:for|of|to|on|at)(?: [\w@.'-]{1,40}+){1,5}?)?"
    r"(?:'s| (?:is|was|will be|should be)(?: now| still)?(?: (?:set|changed|reset) to)?:?|:) "
    r"| ?(?![长强规要策类])[一-鿿]{0,4}?(?:是|为|[改换设置]成)了?[:：]? ?"
    r"""|(?<=[码碼令钥鑰牌]) ?(?=[!-~])|\t| ?(?:->|[→–—]|(?<= )-) | (?=["'“]))"""
)
"""As in "the password for my account is" and "密码改成了"."""
_COOKIE = lazy_regex(
    r"""(?i)(?:; ?|["'])?(?:(?:path|domain|expires|samesite)=[^;\n]*+|[\w.-]{1,80}+=([^\s;"']*+))"""
)
_SHORTEST_COOKIE = 8
_KEY_IN_GROUPS = lazy_regex(r"(?=[A-Za-z ]{0,20}\d)[A-Za-z0-9]{4}(?: [A-Za-z0-9]{4}){3,15}\b")
_NEXT_CLAUSE = lazy_regex(r" (?:and|but|so|if|btw|for|to|then|please|on|in|at|with|is|it|thanks)\b")
_REST_OF_SENTENCE = lazy_regex(
    rf"""(?![-"'_./()\[\]<>;])(?:[^\n.?。；]|\.(?=\S)){{0,80}}+[^\s{HAN}]{{0,100}}+"""
)
_ALONE_ON_NEXT_LINE = lazy_regex(r"[*:： ]{0,5}(?:\r?\n){1,2}[ \t]{0,40}(\S{1,200}+)[ \t]*+(?![^\r\n])")
_LOOSE_WORD = lazy_regex(rf"""[^\s"'`“”:{HAN}]++""")
_LONGEST_LINE = 200


def labelled_secrets(text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for hint in LABEL_HINT.finditer(lowered):
        if hint.start() < done:
            continue
        nearby = _LABEL.finditer(text, max(hint.start() - _BEFORE_HINT, done), hint.end() + _AFTER_HINT)
        label = next((label for label in nearby if label.end() > hint.start()), None)
        if label and label.start() <= hint.start():
            spans = _values_after(label, text)
            done = max([label.end(), *(end for _, end in spans)])
            yield from spans


def _values_after(label: re.Match[str], text: str) -> list[Span]:
    kind, end = _Label(label.lastgroup or ""), label.end()
    if kind is _Label.LOGIN:
        return [word for word in _nearby(text, end) if re.search(r"[!@$%^&*]", text[slice(*word)])]
    if markup := _IN_MARKUP.match(text, end):
        is_secret = values.is_key if kind is _Label.ANY_KEY else values.is_literal
        return [markup.span(1)] if is_secret(markup[1]) else []
    if below := _ALONE_ON_NEXT_LINE.match(text, end):
        looks_secret = values.looks_like_a_password if kind is _Label.PASSWORD else values.is_key
        return [below.span(1)] if looks_secret(below[1]) else []
    if assigned := _ASSIGNED.match(text, end):
        if kind is _Label.COOKIE and _COOKIE.match(text, assigned.end()):
            return list(_cookies(text, assigned.end()))
        is_variable = assigned[0] == "=" and (
            label[0][0].isupper() or text.endswith(tuple("?&;"), 0, label.start())
        )
        return _assigned(text, assigned.end(), kind, is_variable=is_variable)
    if kind is _Label.PASSWORD or label[0].lower() in ("pw", "pwd"):
        return _stated_password(text, end) or _nearby(text, end)
    is_verb = kind is _Label.SHORT and not _STATED.match(text, end)  # as in "pass `timeoutMs`"
    return _stated_key(text, end) if kind in (_Label.KEY, _Label.SHORT) and not is_verb else []


def _cookies(text: str, start: int) -> Iterator[Span]:
    while cookie := _COOKIE.match(text, start):
        if len(cookie[1] or "") >= _SHORTEST_COOKIE and values.is_literal(cookie[1]):
            yield cookie.span(1)
        start = cookie.end()


def _assigned(text: str, start: int, kind: _Label, *, is_variable: bool) -> list[Span]:
    """Read the value after `=` or `:`. `is_variable` is True for a setting written as `NAME=value`."""
    enclosed = block_at(text, start) or quoted_at(text, start)
    if not (span := enclosed or word_at(text, start)):
        return []
    value = text[slice(*span)]
    if kind is _Label.ANY_KEY:
        return [span] if values.is_key(value) else []
    if not values.is_literal(value):
        return []
    if enclosed:
        return [] if values.is_message(value) else [span]
    line = text[span[0] : span[0] + _LONGEST_LINE].partition("\n")[0].rstrip()
    if values.is_code(line) or (not is_variable and values.is_name_in_code(line)):
        return []
    if kind is _Label.PASSWORD:
        starts_a_command = is_variable and re.search(r" -|\.\w|[=/]", line[len(value) :])
        return [span] if starts_a_command else _password(text, span)
    ends_the_line = value == line and (kind is _Label.SHORT or values.is_long_word(value))
    is_secret = is_variable or ends_the_line or values.is_mixed(value) or values.is_generated(value)
    return [span] if is_secret and len(value) > 3 and not values.is_amount(value) else []


def _password(text: str, word: Span) -> list[Span]:
    """A password may be several words. The first gets a separate span, to be recognised alone too."""
    (start, end), last = word, phrase_end(text, word)
    if not values.is_mixed(text[start:end]) or not text[start].isascii():
        return [] if last - start < 3 or values.is_description(text[start:last]) else [(start, last)]
    if clause := _NEXT_CLAUSE.search(text, end, last):
        last = clause.start()
    return [word, (end + 1, last)] if last > end else [word]


def _stated_password(text: str, position: int) -> list[Span]:
    if not (stated := _STATED.match(text, position)):
        return []
    if quoted := quoted_at(text, stated.end()):
        return [quoted] if values.is_literal(text[slice(*quoted)]) else []
    word = word_at(text, stated.end())
    return _password(text, word) if word and values.may_be_a_password(text[slice(*word)]) else []


def _stated_key(text: str, position: int) -> list[Span]:
    """Read "my token is …" and `ENV API_TOKEN …`. The next word counts only if it looks like a key."""
    stated = _STATED.match(text, position)
    if not (stated or text.startswith(" ", position)):
        return []
    start = stated.end() if stated else position + 1
    if stated and (groups := _KEY_IN_GROUPS.match(text, start)):
        return [groups.span()]
    if not (word := quoted_at(text, start) or word_at(text, start)):
        return []
    value = text[slice(*word)]
    is_too_long_for_a_word = stated and re.fullmatch("[A-Za-z]{16,}", value) and values.is_literal(value)
    return (
        [word]
        if values.is_key(value) or values.looks_like_a_password(value) or is_too_long_for_a_word
        else []
    )


def _nearby(text: str, position: int) -> list[Span]:
    """Return the words soon after a label that look like passwords, however the sentence is worded."""
    if not (sentence := _REST_OF_SENTENCE.match(text, position)):
        return []
    words = (trimmed(text, *word.span()) for word in _LOOSE_WORD.finditer(text, *sentence.span()))
    return [word for word in words if values.looks_like_a_password(text[slice(*word)])]
