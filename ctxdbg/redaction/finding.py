"""Where the secrets in a text are. Every repeat here is bounded or possessive, so time is linear."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple


class Secret(StrEnum):
    KEY = "key"
    EMAIL = "email"
    ID_NUMBER = "id_number"
    CARD = "card"
    PHONE = "phone"
    USER_ID = "user_id"
    PATTERN = "pattern"
    SIGNATURE = "signature"


class Found(NamedTuple):
    start: int
    end: int
    kind: Secret


class _Shape(NamedTuple):
    kind: Secret
    expression: re.Pattern[str]
    """Its last matching group is the secret; without one, all of it is."""
    confirms: Callable[[str], object] = bool


KEY_PREFIX = (
    r"sk-(?:ant-(?:[a-z]{3,5}\d\d-)?|proj-|or-v1-|svcacct-)?|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_"
    r"|glpat-|xox[abeprs]-|xapp-|hf_|gsk_|xai-|pplx-|r8_|npm_|pypi-|lsv2_|tvly-|AIza|ya29\.|SG\.|AKIA|ASIA|LTAI|eyJ"
)
KEY_NAME = (
    r"(?:api|access|secret|private|account|license)[ _-]?key(?:[_-]?id)?|secret|passw(?:or)?d|passphrase"
    r"|token|credentials?|cookie|authorization|密码|密钥|秘钥|口令|令牌"
)
USER_NAME = (
    r"(?:user|customer|member|account|open|union)[ _-]?(?:uu)?id|safety_identifier|(?<![a-z])uid"
    r"|(?:用户|会员|客户) ?(?:id|编号|号)"
)
_IS = r"""["'*]{0,3}(?: {0,3}(?:[:=：]|=>|[是为][:：]?)| is:?)[ *]{0,4}["'`]?"""
_START, _END = r"(?<![A-Za-z0-9])(?<!\d\.)", r"(?![A-Za-z0-9]|\.\d)"
_NOT_A_VALUE = re.compile(r"[A-Za-z_.]+:?|[a-z_-]+|[$<{\[%*/].*|\d{1,5}(?:\.\d+)?|[\w.]+[(\[].*|https?:.*")
_EVERYDAY_WORD = re.compile(r"[A-Za-z_.]+|[a-z]+(?:[A-Z][a-z]+)+\d?|.*[(\[].*")


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _is_card(text: str) -> bool:
    digits = [int(digit) for digit in reversed(digits_of(text))]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return luhn % 10 == 0


def _is_phone(text: str) -> bool:
    return 7 <= len(digits_of(text)) <= 15


def _is_random(text: str) -> bool:
    """Tell `sk-4f9A…` from `sk-learn-compatible-model`."""
    return not re.fullmatch(r"[a-z]{1,12}(?:[-_.][a-z]{1,12})++", text)


def _shape(kind: Secret, source: str, confirms: Callable[[str], object] = bool) -> _Shape:
    return _Shape(kind, re.compile(source, re.ASCII), confirms)


_SHAPES = (
    _shape(Secret.KEY, r"PRIVATE KEY(?: BLOCK)?-----\s{0,4}((?:[^-]|-(?!----)){20,8000}+)"),
    _shape(Secret.KEY, rf"(?<![\w-])(?:{KEY_PREFIX})[\w-]{{12,}}+(?:\.[\w-]{{10,}}+){{0,2}}", _is_random),
    _shape(
        Secret.KEY, r"(?:[Bb]earer|Basic) ([\w.~+/=-]{8,}+)", lambda text: not _NOT_A_VALUE.fullmatch(text)
    ),
    _shape(Secret.KEY, r"://[^\s/:@]{0,100}+:([^\s/@]{1,200}+)@"),
    _shape(Secret.KEY, r"[?&](?:key|sig|signature|X-Amz-Signature)=([\w%.~+/-]{12,}+)"),
    _shape(
        Secret.KEY,
        rf"""(?i:{KEY_NAME}){_IS}([^\s"'`,;&)}}\]\\\x80-\U0010ffff]{{5,4000}}+)""",
        lambda text: not _NOT_A_VALUE.fullmatch(text),
    ),
    # Between quotes, a password may be plain words.
    _shape(
        Secret.KEY, r"""(?i:passw(?:or)?d|secret|api_?key)["']? ?[:=] ?["']([^\s"'$<{][^"'\n]{3,200}+)["']"""
    ),
    _shape(Secret.KEY, r"(?:PASSWORD|SECRET|API_KEY|TOKEN)=([A-Za-z][\w.-]{3,200}+)(?![(\[])"),
    _shape(Secret.EMAIL, r"(?<![\w.+-])[\w.+-]{1,100}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}"),
    _shape(Secret.ID_NUMBER, rf"{_START}[1-9]\d{{5}}(?:19|20)\d\d[01]\d[0-3]\d{{4}}[\dXx]{_END}"),
    _shape(Secret.ID_NUMBER, rf"{_START}(?<!-)\d{{3}}-\d\d-\d{{4}}(?!-){_END}"),
    _shape(
        Secret.ID_NUMBER,
        rf"(?i:身份证号?码?|护照号?码?|passport(?:[ _]n\w{{1,5}})?)"
        rf"(?:{_IS}| ?)([A-Z]{{0,2}}\d{{7,17}}[\dXx]?)",
    ),
    _shape(Secret.CARD, rf"{_START}(?!20)[2-6]\d{{12,18}}{_END}", _is_card),
    _shape(
        Secret.CARD, rf"{_START}(?<!\d-)[2-6]\d{{3}}(?: \d{{4}}){{3}}(?: \d{{3}}(?![/\d]))?{_END}", _is_card
    ),
    _shape(
        Secret.CARD, rf"{_START}(?<!\d-)[3-6]\d{{3}}(?:(?:[ -]\d{{4}}){{3}}|[ -]\d{{6}}[ -]\d{{4,5}}){_END}"
    ),
    _shape(Secret.CARD, rf"(?i:card(?:[ _]?n\w{{1,5}})?|卡号?)(?:{_IS}| ?)(\d(?:[ -]?\d){{12,18}})"),
    _shape(
        Secret.PHONE,
        rf"(?<![\w+])\+[1-9]\d{{0,2}}(?:[ .-]?\(?\d\)?){{7,12}}{_END}",
        lambda t: t.count(".") != 1,
    ),
    _shape(Secret.PHONE, rf"{_START}(?:(?:00)?86[ -]?)?1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}{_END}"),
    _shape(
        Secret.PHONE,
        rf"{_START}(?:\(\d{{3}}\) ?\d{{3}}[ .-]"
        rf"|[2-9]\d\d(?:-\d{{3}}-|\.\d{{3}}\.| \d{{3}}[ -]))\d{{4}}{_END}",
    ),
    _shape(
        Secret.PHONE,
        rf"{_START}(?<!-)(?:0[1-9]\d{{1,3}}[ -]|\(0\d{{2,4}}\) ?)\d{{3,4}}[ -]?\d{{3,4}}(?!-){_END}",
    ),
    _shape(
        Secret.PHONE,
        r"(?i:(?:phone|mobile|\btel|\bcell|\bfax)(?:[ _]?n\w{1,5})?|call me (?:at|on)"
        r"|(?:电话|手机)号?码?|联系方式)"
        rf"(?:{_IS}| ?)(\+?\(?\d(?:[ ()-]{{0,2}}\d){{6,14}})",
        _is_phone,
    ),
    _shape(
        Secret.USER_ID,
        rf"(?i:{USER_NAME})(?:{_IS}| ?(?=[A-Za-z_-]{{0,20}}\d))([A-Za-z0-9](?:[\w-]|[.|]\w){{0,200}}+\(?)",
        lambda text: not _EVERYDAY_WORD.fullmatch(text),
    ),
    _shape(
        Secret.USER_ID,
        rf"""(?i:{USER_NAME})["']: ?["']([A-Za-z][\w.-]{{1,100}}+)["']""",
        lambda t: t not in ("string", "str", "int"),
    ),
)


def find_secrets(text: str, patterns: Sequence[re.Pattern[str]]) -> Iterator[Found]:
    """Yield what looks like a secret. The finds may overlap."""
    for kind, expression, confirms in _SHAPES:
        for match in expression.finditer(text):
            start, end = match.span(match.lastindex or 0)
            value = text[start:end].rstrip(".")
            if confirms(value):
                yield Found(start, start + len(value), kind)
    for pattern in patterns:
        yield from (Found(*match.span(), Secret.PATTERN) for match in pattern.finditer(text) if match[0])
