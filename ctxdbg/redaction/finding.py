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
_IS_IN_PROSE = (
    r"(?:(?: (?:for|of|to|on|at)(?: [\w@.'-]{1,40}+){1,5}?)?"
    r"(?: is(?: now| still)?:?| was|(?<=password) to|:) "
    r"|(?:[就还也]是|(?:应该|现在)是|(?:修?改|换|设置?|重置)[成为]了?)?"
    r"[:：]? ?(?<![a-z])(?<![a-z] ))[\"'`“「]?"
)
"""As in "the password for my account is" and "密码改成了"."""
_VALUE = r"""([^\s"'`,;&)}\]\\\x80-\U0010ffff]{5,4000}+)"""
_EMAIL = r"[\w.+-]{1,100}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}"
_SHORT_PASSWORD_NAME = (
    r"(?<![a-z])(?:pwd|pw|passcode)|(?<=[_.-])(?<!to_)(?<!first.)(?<!second.)pass"
    r"""|(?<![a-z_])pass(?=["'=])"""
)
_ANY_KEY_NAME = r"(?:(?<![a-z])key|(?-i:Key))" + "".join(
    rf"(?<!{use}key)(?<!{use}.key)" for use in ("cache", "idempotency", "public", "partition", "sort")
)
_START, _END = r"(?<![A-Za-z0-9])(?<!\d\.)", r"(?![A-Za-z0-9]|\.\d)"
_NOT_A_VALUE = re.compile(r"[A-Za-z_.]+:?|[a-z_-]+|[$<{\[%*/].*|\d{1,5}(?:\.\d+)?|[\w.]+[(\[].*|https?:.*")
_EVERYDAY_WORD = re.compile(r"[A-Za-z_.]+|[a-z]+(?:[A-Z][a-z]+)+\d?|.*[(\[].*")
_PATH_OR_FLAG = re.compile(r"(?:~|\.\.?|[A-Za-z]:)?[/\\].*|(?i:true|false|none|null)")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_READABLE = re.compile(r"(?:[A-Z]{0,5}+[a-z]{2,}+)++\d{0,4}|[A-Z]+|\d+")
_NO_PORT = r"(?!\d{1,5}[?#,;|'])"
_BEFORE_HOST = re.compile(
    rf"://(?:[\w.~+-]{{1,300}}+|[\w.@+-]{{0,100}}+:{_NO_PORT}[!#-.0-~]{{1,200}})@", re.ASCII
)
"""A URL's user and password, which with the host look like an e-mail address."""


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def bare(identifier: str) -> str:
    """Return what is the same in `U-48213` and `u48213`."""
    return "".join(filter(str.isalnum, identifier.lower()))


def _is_card(text: str) -> bool:
    digits = [int(digit) for digit in reversed(digits_of(text))]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return luhn % 10 == 0


def _is_phone(text: str) -> bool:
    return 7 <= len(digits_of(text)) <= 15


def _is_random(text: str) -> bool:
    """Tell `sk-4f9A…` from `sk-learn-compatible-model`."""
    return not re.fullmatch(r"[a-z]{1,12}(?:[-_.][a-z]{1,12})++", text)


def _is_value(text: str) -> bool:
    return not _NOT_A_VALUE.fullmatch(text)


def _is_no_setting(text: str) -> bool:
    """`PWD` is also the working directory, and `pass` a verdict."""
    return not _PATH_OR_FLAG.fullmatch(text)


def _is_generated(text: str) -> bool:
    """Tell `3f9a1c27b8e4` from `customerName2`, where the label does not say that it is a secret."""
    return not all(map(_READABLE.fullmatch, _LONG_RUN.findall(text)))


def _shape(kind: Secret, source: str, confirms: Callable[[str], object] = bool) -> _Shape:
    return _Shape(kind, re.compile(source, re.ASCII), confirms)


_SHAPES = (
    _shape(Secret.KEY, r"PRIVATE KEY(?: BLOCK)?-----\s{0,4}((?:[^-]|-(?!----)){20,8000}+)"),
    _shape(Secret.KEY, rf"(?<![\w-])(?:{KEY_PREFIX})[\w-]{{12,}}+(?:\.[\w-]{{10,}}+){{0,2}}", _is_random),
    _shape(Secret.KEY, r"(?:[Bb]earer|Basic) ([\w.~+/=-]{8,}+)", _is_value),
    _shape(Secret.KEY, rf'://[^\s/:"]{{0,100}}+:{_NO_PORT}([^\s/"]{{1,200}})@'),
    _shape(Secret.KEY, r"://([\w.~+-]{12,300}+)@"),
    _shape(Secret.KEY, r"[?&](?:key|sig|signature|X-Amz-Signature)=([\w%.~+/-]{12,}+)"),
    _shape(Secret.KEY, rf"(?i:{KEY_NAME}){_IS}{_VALUE}", _is_value),
    _shape(
        Secret.KEY, rf"(?i:(?:{KEY_NAME}){_IS_IN_PROSE})(?=[!-~]{{0,40}}\d)(?!{_EMAIL}){_VALUE}", _is_value
    ),
    _shape(
        Secret.KEY, rf"(?i:{_SHORT_PASSWORD_NAME}){_IS}{_VALUE}", lambda t: _is_value(t) and _is_no_setting(t)
    ),
    _shape(Secret.KEY, rf"(?i:{_ANY_KEY_NAME}){_IS}([\w.+/-]{{12,4000}}+={{0,2}})", _is_generated),
    _shape(
        Secret.KEY,
        rf"(?i:(?<![a-z])(?:cv[vc]2?|security code|pin(?:[ _]?code|码)?)|安全码)"
        rf"(?:{_IS}| ?)(\d{{3,8}}){_END}",
    ),
    # Between quotes, a password may be plain words.
    _shape(
        Secret.KEY, r"""(?i:passw(?:or)?d|secret|api_?key)["']? ?[:=] ?["']([^\s"'$<{][^"'\n]{3,200}+)["']"""
    ),
    _shape(
        Secret.KEY,
        r"""(?i:pwd|(?<=db_)pass)["']? ?[:=] ?["']([^\s"'$<{][^"'\n]{3,200}+)["']""",
        _is_no_setting,
    ),
    _shape(
        Secret.KEY,
        r"(?:PASSWORD|SECRET|API_KEY|TOKEN|_PWD?|(?<!FIRST)(?<!SECOND)(?<!_TO)_PASS)"
        r"""=["']?([A-Za-z][\w.-]{3,200}+)(?![(\[])""",
        _is_no_setting,
    ),
    _shape(Secret.EMAIL, rf"(?<![\w.+-]){_EMAIL}"),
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
    hosts = {match.end() for match in _BEFORE_HOST.finditer(text)}
    for kind, expression, confirms in _SHAPES:
        for match in expression.finditer(text):
            start, end = match.span(match.lastindex or 0)
            value = text[start:end].rstrip(".")
            if confirms(value) and not (kind is Secret.EMAIL and start + value.index("@") + 1 in hosts):
                yield Found(start, start + len(value), kind)
    for pattern in patterns:
        yield from (Found(*match.span(), Secret.PATTERN) for match in pattern.finditer(text) if match[0])
