"""Tells a secret from the other things that follow a label: code, placeholders and descriptions."""

import re

from ctxdbg.capture.recorder.secret_names import SECRET_NAME

_PLACEHOLDER = re.compile(
    r"\$(?:[{(].*|[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+[A-Z][A-Za-z]+|env:\w+|\d)|<[^<>]*>.*|[{\[].*[}\]]|\{\{.*|%\w+%|%s"
    r"|[\W_]*|[xX]+|.{0,12}(?:\.\.\.|…)|[A-Z]+(?:_[A-Z]+)+|(?i:your)[ _-].*"
    r"|(?:~|\.\.?|[A-Za-z]:)?[/\\][a-z.][\w./\\-]*|/(?:Users|Volumes)/.*|https?://.*"
)
_KEYWORD = re.compile(
    r"(?i)true|false|none|null|nil|undefined|yes|no|str|string|text|int|integer|number|bool|boolean|bytes|any"
    r"|unknown|object|flag|option|argument|and|for|the|name|email|username|type|value|required|optional"
    r"|include|omit|same-origin|bearer|basic|write|read|inherit|redacted|hidden|secretstr"
)
_NAMES_A_SECRET = re.compile(rf"(?i)[a-z_.-]*(?:{SECRET_NAME}|pwd)s?(?:[_.-][a-z_.-]*)?")
_CODE = re.compile(
    r"(?:await|new|async|function|lambda|typeof) .*|[!(]+[a-z][A-Za-z_.]*(?:[ ():,].*)?|\(\).*"
    r"|(?:[a-z_][A-Za-z_]*|[A-Za-z_]\w*(?:\??\.[A-Za-z_]\w*)+|Optional|Option|Promise|Array|Record|Mapped|List|Field)"
    r"[(\[<](?![\w]*[)\]>]\w).*"
    r"|(?:self|this|os|process|env|config|settings|args|opts|options|req|request|params|props|data|user|var)"
    r"\??\.[A-Za-z_].*"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_READABLE = re.compile(r"(?:[A-Z]{0,5}+[a-z]{2,}+)++\d{0,4}|[A-Z]+|\d+")
_TECHNICAL_TERM = re.compile(
    r"(?i)(?:sha|md|aes|rsa|argon|pbkdf|base|utf|oauth|auth|[hre]s|ed|x|v|python|http|ipv|u?int|float)-?[\d.]+[a-z]{0,2}"
    r"|\d+[\d.]*-?[a-z]+|.*\.[a-z]{1,4}(?::\d+)*|[a-z]+(?:[_-][a-z]+)*[_-]v?\d\d?|.*[/=(\[`].*"
)


def is_literal(text: str) -> bool:
    """Return False for a placeholder, a path, a keyword, or the name of a variable that holds a secret."""
    return not (_PLACEHOLDER.fullmatch(text) or _KEYWORD.fullmatch(text) or _NAMES_A_SECRET.fullmatch(text[:80]))


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def is_generated(text: str) -> bool:
    """Tell `3f9a1c27b8e4` from `customerName2`."""
    return not all(map(_READABLE.fullmatch, _LONG_RUN.findall(text)))


def is_mixed(word: str) -> bool:
    """Return True if a word is no ordinary one: it has a digit, or a sign such as `!` inside."""
    return bool(re.search(r"\d|[!@#$%^&*+~;][^\W_]", word))


def looks_like_a_password(word: str) -> bool:
    """This is the test for a word that is only near a label."""
    has_letters = re.search("[A-Za-z]", word) is not None
    return len(word) >= 6 and has_letters and is_mixed(word) and is_literal(word) and not _TECHNICAL_TERM.fullmatch(word)
