"""The shapes of addresses and numbers that belong to a person."""

from ctxdbg.rewrite.redaction.shapes import EMAIL, END, IS, START, Secret, Shape, near, shape
from ctxdbg.support.text.regex import lazy_regex

USER_NAME = (
    r"(?:user|customer|member|account|open|union)[ _-]?(?:uu)?id|safety_identifier|(?<![a-z])uid"
    r"|(?:用户|会员|客户) ?(?:id|编号|号)"
)
_EVERYDAY_WORD = lazy_regex(r"[A-Za-z_.]+|[a-z]+(?:[A-Z][a-z]+)+\d?|.*[(\[].*")


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def normalized_id(identifier: str) -> str:
    """Drop letter case and punctuation, so that `U-48213` equals `u48213`."""
    return "".join(filter(str.isalnum, identifier.lower()))


def _is_card(text: str) -> bool:
    digits = [int(digit) for digit in reversed(digits_of(text))]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return luhn % 10 == 0


def _is_iban(text: str) -> bool:
    account = text.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in account[4:] + account[:4])) % 97 == 1


def _labelled(kind: Secret, labels: str, value: str) -> Shape:
    """`labels` is in lower case. A word for "number" may follow each of them."""
    number = r"(?:[ _-]?(?:number|num|no|nr|#)|号码?)?"
    source = rf"(?:(?<![A-Za-z])|(?=[A-Z][a-z]|[^ -~]))(?i:(?:{labels}){number}{IS})({value}){END}"
    return shape(kind, near(labels, 60), source)


_NUMBER = near(r"\d[\d ().+-]{5,40}\d", 40)
_USER = near(r"id(?<=[rtnu _-]id)(?:\b|entifier|(?=\d))|用户|会员|客户", 100)
_DATE = (
    r"\d{1,4}[-/.年] ?\d\d?[-/.月] ?\d{1,4}日?"
    r"|(?:\d\d?\w{0,2} [A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} \d\d?\w{0,2}),? \d{4}"
)
_DOCUMENT = r"(?=(?:[A-Z -]{0,5}\d){6})[A-Z]{0,5}[ -]?\d(?:[ .-]?\d|[A-Z]){5,22}(?: ?[A-DXx])?"
_TIMESTAMP = r"1[5-9]\d{8}(?:\d{3})?(?!\d)|20\d\d[01]\d[0-3]\d"

PERSONAL_SHAPES = (
    shape(Secret.EMAIL, near("@", 160), EMAIL),
    shape(
        Secret.EMAIL,
        near(r"[\[(]at[\])]"),
        r"(?<![\w.+-])[\w.+-]{1,64}+ ?[\[(]at[\])] ?[\w-]{1,63}+"
        r"(?:(?:\.| ?[\[(]dot[\])] ?)[\w-]{2,63}+){1,4}",
    ),
    shape(Secret.ID_NUMBER, _NUMBER, rf"{START}[1-9]\d{{5}}(?:19|20)\d\d[01]\d[0-3]\d{{4}}[\dXx]{END}"),
    shape(Secret.ID_NUMBER, _NUMBER, rf"{START}(?<!-)\d{{3}}-\d\d-\d{{4}}(?!-){END}"),
    _labelled(
        Secret.ID_NUMBER,
        r"ssn|social(?:[ _]?security)?|passport|national[ _]?(?:insurance|id)|tax[ _]?(?:payer[ _]?)?id"
        r"|driv(?:er'?s?|ing)[ _]?licen[cs]e|id[ _]?card|account|acct|routing|sort[ _]?code"
        r"|身份证|护照|驾驶?证|驾照|社保卡?|税号|银行账[号户]",
        _DOCUMENT,
    ),
    _labelled(
        Secret.ID_NUMBER,
        r"dob|date[ _]?of[ _]?birth|birth[ _]?da(?:te|y)|born(?: on)?|出生(?:日期|于)|生日",
        _DATE,
    ),
    _labelled(
        Secret.ID_NUMBER,
        r"ip(?:[ _]?addr(?:ess)?|地址)?",
        r"(?!(?:0|10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.)\d{1,3}(?:\.\d{1,3}){3}",
    ),
    # An IBAN's length depends on the country, and the word after it may look like one more group.
    *(
        shape(
            Secret.IBAN,
            near(r"\d\d(?<=\b[a-z]{2}\d\d)(?: ?[a-z0-9]{4}){2}", 40),
            rf"{START}[A-Z]{{2}}\d\d(?: ?[A-Z0-9]{{4}}){{{groups}}}{tail}{END}",
            _is_iban,
        )
        for groups in range(2, 8)
        for tail in ("", " ?[A-Z0-9]{1,3}")
    ),
    _labelled(
        Secret.IBAN, "iban", r"[A-Za-z]{2}\d\d(?: ?(?:[A-Z0-9]{4}|[a-z]{4}(?= ?\d))){2,7}(?: ?\d{1,3})?"
    ),
    shape(Secret.CARD, _NUMBER, rf"{START}(?!20)[2-6]\d{{12,18}}{END}", _is_card),
    shape(
        Secret.CARD,
        _NUMBER,
        rf"{START}(?<!\d-)[2-6]\d{{3}}(?: \d{{4}}){{3}}(?: \d{{3}}(?![/\d]))?{END}",
        _is_card,
    ),
    shape(
        Secret.CARD,
        _NUMBER,
        rf"{START}(?<!\d-)[3-6]\d{{3}}(?:(?:[ -]\d{{4}}){{3}}|[ -]\d{{6}}[ -]\d{{4,5}}){END}",
    ),
    _labelled(Secret.CARD, "card|卡", r"\d(?:[ -]?\d){12,18}"),
    shape(
        Secret.PHONE,
        _NUMBER,
        rf"(?<![\w+])\+[1-9]\d{{0,2}}(?:[ .-]?\(?\d\)?){{7,12}}{END}",
        lambda number: number.count(".") != 1,
    ),
    shape(Secret.PHONE, _NUMBER, rf"{START}(?:(?:00)?86[ -]?)?1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}{END}"),
    shape(
        Secret.PHONE,
        _NUMBER,
        rf"{START}(?:\(\d{{3}}\) ?\d{{3}}[ .-]|[2-9]\d\d(?:-\d{{3}}-|\.\d{{3}}\.| \d{{3}}[ -]))\d{{4}}{END}",
    ),
    shape(
        Secret.PHONE,
        _NUMBER,
        rf"{START}(?<!-)(?:(?:0[1-9]\d{{1,3}}[ -]|\(0\d{{2,4}}\) ?)\d{{3,4}}[ -]?\d{{3,4}}"
        rf"|(?<!\d )0[1-9](?:[ .]\d\d){{4}}(?! \d))(?!-){END}",
    ),
    # A chat application often takes the caller's number as its session id, bare or after a prefix.
    shape(
        Secret.PHONE,
        _NUMBER,
        rf"\A(?:[A-Za-z]{{1,20}}[:_/-]?){{0,3}}(?<![a-f])(?!{_TIMESTAMP})(\+?\d{{10,13}})(?:[:_/-]\w{{1,12}})?\Z",
    ),
    _labelled(
        Secret.PHONE,
        r"(?:tele)?phone|mobile|tel|cell|fax|whatsapp|my number"
        r"|(?:call|ring|text|reach|contact) (?:me|us|him|her)(?: at| on)?|电话|手机|联系方式",
        r"\+?\(?\d(?:[ ()/.-]{0,2}\d){6,14}",
    ),
    _labelled(Secret.USER_ID, "微信号|qq号", r"[\w-]{5,40}"),
    shape(
        Secret.USER_ID,
        _USER,
        rf"(?i:{USER_NAME})(?:(?=[^ \w]| ?[:=]| is){IS}(?<![#.])| ?(?=[A-Za-z_-]{{0,20}}\d))"
        r"([A-Za-z0-9](?:[\w-]|[.|]\w){0,200}+\(?)",
        lambda text: not _EVERYDAY_WORD.fullmatch(text),
    ),
    shape(
        Secret.USER_ID,
        _USER,
        rf"""(?i:{USER_NAME})["']: ?["']([A-Za-z][\w.-]{{1,100}}+)["']""",
        lambda text: text not in ("string", "str", "int"),
    ),
    _labelled(
        Secret.KEY,
        r"cv[vc]2?|pin(?:[ _]?code|码)?|otp"
        r"|(?:security|verification|one[ _-]?time|2fa|sms|backup|recovery|door|gate|access|unlock)[ _]?code"
        r"|(?:安全|验证|驗證|校验|门禁)[码碼]",
        r"\d{3,8}(?:[ -]\d{3,5})?(?![A-Z-])|(?<![A-Z])(?=[A-Z-]{0,20}\d)[A-Z\d][A-Z\d-]{3,30}",
    ),
)
