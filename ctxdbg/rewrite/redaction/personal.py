"""The shapes of addresses and numbers that belong to a person."""

import re

from ctxdbg.rewrite.redaction.shapes import EMAIL, END, IS, IS_IN_PROSE, START, Secret, shape

USER_NAME = (
    r"(?:user|customer|member|account|open|union)[ _-]?(?:uu)?id|safety_identifier|(?<![a-z])uid"
    r"|(?:用户|会员|客户) ?(?:id|编号|号)"
)
_EVERYDAY_WORD = re.compile(r"[A-Za-z_.]+|[a-z]+(?:[A-Z][a-z]+)+\d?|.*[(\[].*")


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def bare(identifier: str) -> str:
    """Return what is the same in `U-48213` and `u48213`."""
    return "".join(filter(str.isalnum, identifier.lower()))


def _is_card(text: str) -> bool:
    digits = [int(digit) for digit in reversed(digits_of(text))]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return luhn % 10 == 0


def _is_iban(text: str) -> bool:
    account = text.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in account[4:] + account[:4])) % 97 == 1


def _is_phone(text: str) -> bool:
    return 7 <= len(digits_of(text)) <= 15


PERSONAL_SHAPES = (
    shape(Secret.EMAIL, rf"(?<![\w.+-]){EMAIL}"),
    shape(Secret.ID_NUMBER, rf"{START}[1-9]\d{{5}}(?:19|20)\d\d[01]\d[0-3]\d{{4}}[\dXx]{END}"),
    shape(Secret.ID_NUMBER, rf"{START}(?<!-)\d{{3}}-\d\d-\d{{4}}(?!-){END}"),
    shape(
        Secret.ID_NUMBER,
        rf"(?i:身份证号?码?|护照号?码?|passport(?:[ _]n\w{{1,5}})?)"
        rf"(?:{IS}| ?)([A-Z]{{0,2}}\d{{7,17}}[\dXx]?)",
    ),
    # Its length depends on the country, and the word after it may look like one more group.
    *(
        shape(
            Secret.IBAN,
            rf"{START}[A-Z]{{2}}\d\d(?: ?[A-Z0-9]{{4}}){{{groups}}}{tail}{END}",
            _is_iban,
        )
        for groups in range(2, 8)
        for tail in ("", " ?[A-Z0-9]{1,3}")
    ),
    shape(Secret.IBAN, rf"(?i:iban){IS_IN_PROSE}([A-Z]{{2}}\d\d(?: ?[A-Z0-9]{{4}}){{2,7}}(?: ?\d{{1,3}})?)"),
    shape(Secret.CARD, rf"{START}(?!20)[2-6]\d{{12,18}}{END}", _is_card),
    shape(Secret.CARD, rf"{START}(?<!\d-)[2-6]\d{{3}}(?: \d{{4}}){{3}}(?: \d{{3}}(?![/\d]))?{END}", _is_card),
    shape(Secret.CARD, rf"{START}(?<!\d-)[3-6]\d{{3}}(?:(?:[ -]\d{{4}}){{3}}|[ -]\d{{6}}[ -]\d{{4,5}}){END}"),
    shape(Secret.CARD, rf"(?i:card(?:[ _]?n\w{{1,5}})?|卡号?)(?:{IS}| ?)(\d(?:[ -]?\d){{12,18}})"),
    shape(
        Secret.PHONE,
        rf"(?<![\w+])\+[1-9]\d{{0,2}}(?:[ .-]?\(?\d\)?){{7,12}}{END}",
        lambda t: t.count(".") != 1,
    ),
    shape(Secret.PHONE, rf"{START}(?:(?:00)?86[ -]?)?1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}{END}"),
    shape(
        Secret.PHONE,
        rf"{START}(?:\(\d{{3}}\) ?\d{{3}}[ .-]"
        rf"|[2-9]\d\d(?:-\d{{3}}-|\.\d{{3}}\.| \d{{3}}[ -]))\d{{4}}{END}",
    ),
    shape(
        Secret.PHONE,
        rf"{START}(?<!-)(?:0[1-9]\d{{1,3}}[ -]|\(0\d{{2,4}}\) ?)\d{{3,4}}[ -]?\d{{3,4}}(?!-){END}",
    ),
    shape(
        Secret.PHONE,
        r"(?i:(?:phone|mobile|\btel|\bcell|\bfax)(?:[ _]?n\w{1,5})?|call me (?:at|on)"
        r"|(?:电话|手机)号?码?|联系方式)"
        rf"(?:{IS}| ?)(\+?\(?\d(?:[ ()-]{{0,2}}\d){{6,14}})",
        _is_phone,
    ),
    shape(
        Secret.USER_ID,
        rf"(?i:{USER_NAME})(?:{IS}| ?(?=[A-Za-z_-]{{0,20}}\d))([A-Za-z0-9](?:[\w-]|[.|]\w){{0,200}}+\(?)",
        lambda text: not _EVERYDAY_WORD.fullmatch(text),
    ),
    shape(
        Secret.USER_ID,
        rf"""(?i:{USER_NAME})["']: ?["']([A-Za-z][\w.-]{{1,100}}+)["']""",
        lambda t: t not in ("string", "str", "int"),
    ),
)
