"""Tells a secret from the other things that follow a label: placeholders, code and descriptions."""

import re

from ctxdbg.capture.recorder.secret_names import SECRET_NAME
from ctxdbg.rewrite.redaction.shapes import EMAIL
from ctxdbg.support.text.regex import lazy_regex

_PLACEHOLDER = lazy_regex(
    # A variable of a shell or a template.
    r"\$(?:[{(].*|[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+[A-Z][A-Za-z]+|env:\w+|\d)|[A-Z]+(?:_[A-Z]+)+"
    r"|(?:Basic|Bearer) \$?\{.*|\{\{.*|%\w+%|(?:%s\W?)+|\*\*[a-z]+"
    # A blank to fill in, or a value that is hidden already.
    r"|[<{\[(][A-Za-z_ .-]*[>}\])]?|[\W_]*|[xX]+|.{0,12}(?:\.\.\.|…)|(?i:your)[ _-].*"
    # The place where the secret is kept.
    r"|(?:~|\.\.?|[A-Za-z]:)?[/\\](?:[a-z.]|Users/|Volumes/)[\w./\\-]*|https?://.*"
)
_KEYWORD = lazy_regex(
    r"(?i)true|false|none|null|nil|undefined|yes|no|str|string|text|int|integer|number|bool|boolean|bytes"
    r"|any|unknown|object|flag|option|argument|and|for|the|name|email|user(?:name)?|type|value|required"
    r"|optional|include|omit|same-origin|(?:bearer|basic) ?|write|read|inherit|redacted|hidden|secretstr"
    r"|description|fail"
)
_VARIABLE_FOR_A_SECRET = lazy_regex(
    rf"(?i)(?:\w[\w.-]{{0,60}}[_.-]|[a-z]{{0,30}}(?=(?-i:[A-Z])))?(?:{SECRET_NAME}|pwd)s?(?:[_.][a-z_.]*)?"
)
_CODE = lazy_regex(
    r"(?:await|new|async|function|lambda|typeof) |[!(]+[a-z][A-Za-z_.]*(?:[ ():,]|$)|\(\)|[{\[](?:[\s\"']|$)"
    # A call, an index or a generic type. A password such as `k8(Jq2)zz` goes on after its bracket.
    r"|(?:[a-z_][A-Za-z_]*|b64\w+|[A-Za-z_]\w*(?:\??\.[A-Za-z_]\w*)+|(?:[A-Z]++[a-z]++){2,}"
    r"|Option(?:al)?|Annotated|Promise|Array|Record|Mapped|List|Field)[(\[<](?!\w*[)\]>]\w)"
    r"|(?:self|this|os|process|env|config|settings|args|opts|options|req|request|params|props|data|user|var)"
    r"\??\.[A-Za-z_]"
)
_NAME_IN_CODE = lazy_regex(r"[A-Za-z_.]+(?:[,;)]+|\)? ?[{|?].*| = .*)")
_DESCRIPTION = lazy_regex(
    r"(?i)\b(?:must|should|required|optional|passwords?|characters|the|your|of|not|uses?)\b"
    r"|至少|必须|不能|长度|错|什么|多少|正确|加密|密码|用户|^[请否不对由用在从怎啥空必一这那你我]"
)
_SAID_OF_A_PASSWORD = lazy_regex(
    r"(?i)[a-z](?-i:[a-z]+(?:ed|ing|ly|able))|wrong|(?:in)?correct|(?:in)?valid|weak|strong|short|long|secure|safe|fine"
    r"|good|right|still|just|also|always|never|about|very|same|empty|blank|lost|gone|broken|forgotten|stolen"
    r"|different|known|reset|case|from|with|that|this|what|there|here|okay|sent|shown|present|below|above"
)
_LONG_RUN = lazy_regex(r"[A-Za-z0-9]{12,}")
_READABLE = lazy_regex(r"(?:[A-Z]{0,5}+[a-z]{2,}+)++(?:\d{0,4}|ID|URL)|[A-Z]{1,15}|\d+")
_TECHNICAL_TERM = lazy_regex(
    r"(?i)(?:sha|md|aes|rsa|argon|pbkdf|base|utf|o?auth|[hre]s|ed|x|v|python|http|ipv|u?int)-?[\d.]+[a-z]{0,2}"
    r"|\d[\d.]*-?[a-z]+|.*\.[a-z]{1,4}(?::\d+)*|[a-z]+(?:[_-][a-z]+)*[_-]v?\d\d?|.*[/=(\[`].*"
)


def is_literal(text: str) -> bool:
    """Return False for a placeholder, a path, a keyword, or the name of a variable that holds a secret."""
    patterns = (_PLACEHOLDER, _KEYWORD, _VARIABLE_FOR_A_SECRET)
    return not any(pattern.fullmatch(text) for pattern in patterns)


def is_code(line: str) -> bool:
    return bool(_CODE.match(line))


def is_name_in_code(line: str) -> bool:
    """Return True for a variable or a type that the rest of its line shows to be one: `pwd,` or `Token;`."""
    return bool(_NAME_IN_CODE.fullmatch(line))


def is_description(text: str) -> bool:
    """Return True for "must be 8 characters" and "至少八位"."""
    return bool(_DESCRIPTION.search(text))


def is_message(quoted: str) -> bool:
    """Return True for a string such as "Enter your password", which a form keeps under that name."""
    words = quoted.split()
    return len(quoted) < 3 or (len(words) > 2 and is_description(quoted) and not is_mixed(words[0]))


def is_amount(word: str) -> bool:
    """Return True for a count or a price of a model's tokens."""
    return bool(re.fullmatch(r"[\d.,]{1,7}[kKmM%]?|0\.\d+", word))


def is_long_word(word: str) -> bool:
    return bool(re.fullmatch("[A-Za-z][a-z]{7,}", word))


def is_generated(text: str) -> bool:
    """Tell `3f9a1c27b8e4` from `customerName2`."""
    return not all(map(_READABLE.fullmatch, _LONG_RUN.findall(text)))


def is_key(text: str) -> bool:
    return (
        bool(re.fullmatch(r"[\w.+/~-]{12,}={0,2}", text, re.ASCII))
        and is_generated(text)
        and is_literal(text)
    )


def is_mixed(word: str) -> bool:
    """Return True if a word has a digit, or a sign such as `!` inside it."""
    return bool(re.search(r"\d|[!@#$%^&*+~;][^\W_]", word))


def may_be_a_password(word: str) -> bool:
    """This is the test for the word after "my password is"."""
    is_something_else = _SAID_OF_A_PASSWORD.fullmatch(word.rstrip("!?")) or re.fullmatch(EMAIL, word)
    return len(word) > 3 and is_literal(word) and not is_something_else


def looks_like_a_password(word: str) -> bool:
    """This is the test for a word that is only near a label."""
    is_unusual = len(word) > 5 and is_mixed(word) and re.search("[A-Za-z]", word)
    return bool(is_unusual) and may_be_a_password(word) and not _TECHNICAL_TERM.fullmatch(word)
