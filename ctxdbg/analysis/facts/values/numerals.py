"""Numbers as people write them: 5,000, 5k, five thousand, 五千, 1万5."""

from ctxdbg.support.text.regex import lazy_regex

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_DIGITS = {word: n for n, word in enumerate(_SMALL.split())}
_DIGITS |= {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}
_WORD = "|".join(sorted(_DIGITS, key=len, reverse=True))
_DIGITS |= {char: n for n, char in enumerate("零一二三四五六七八九")} | {"两": 2, "俩": 2, "仨": 3, "〇": 0}
_HALF = ("half", "半")
_SCALES = {"十": 10, "百": 100, "hundred": 100, "dozen": 12}
_SCALES |= dict.fromkeys(("千", "k", "thousand", "grand"), 1000)
_SCALES |= dict.fromkeys(("万", "w"), 10**4) | dict.fromkeys(("m", "million"), 10**6)
_SCALES |= {"亿": 10**8, "billion": 10**9}

_SCALE = "dozen|hundred|thousand|grand|million|billion"
_FIGURES = r"(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,15})(?:\.\d{1,6})?(?!\d)"
_IN_FIGURES = (
    rf"(?<![\d.]){_FIGURES}"
    rf"(?:(?:k|w|(?-i:M)| (?:{_SCALE}))(?![a-z])| ?[百千万亿]{{1,2}}(?![克米瓦])(?:\d千?(?![\d.]))?)?"
)
_IN_ENGLISH = (
    rf"\b(?:{_WORD}|(?:half )?a(?= (?:{_SCALE}))|half an(?= hour)"
    r"|(?:(?<=for )|(?<=staying ))an?(?= (?:week|hour)))"
    rf"(?:(?<=ty)[ -](?:{_WORD})| and a half| point (?:{_WORD})"
    rf"| (?:{_SCALE})(?:(?: and)? (?:{_WORD}))?){{0,6}}\b"
)
_IN_CHINESE = (
    "[零一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,11}"
    "(?:点[一二三四五六七八九](?![十刻])|个半)?|[俩仨](?=[人位张间])|半(?=个?小时)"
)

NUMBER = f"(?:{_IN_FIGURES}|{_IN_ENGLISH}|{_IN_CHINESE})"
"""A pattern for any number, to be compiled with `re.IGNORECASE | re.ASCII`."""
SMALL_NUMBER = rf"(?:(?<![\d.])\d{{1,2}}(?!\d)|\b(?:(?:twenty|thirty|forty|fifty)[ -])?(?:{_WORD})\b)"
SMALL_CHINESE = r"(?:(?<![\d.])\d{1,2}|[零一二两三四五六七八九十]{1,3})"

_PIECE = lazy_regex(r"\d[\d.]*|[a-z]+|[^\x00-\x7f]")


def read_number(written: str) -> float:
    """Return the value of a text that one of the patterns above matched."""
    if written.lower() in ("a", "an"):
        return 1
    whole, _, tenths = written.lower().replace(",", "").replace(" point ", "点").partition("点")
    total = group = digit = 0.0
    scale = 0
    for piece in _PIECE.findall(whole):
        if piece in _SCALES:
            scale = _SCALES[piece]
            if scale >= (1000 if piece.isascii() else 10**4):
                total, group = total + ((group + digit) or 1) * scale, 0
            else:
                group += (digit or 1) * scale
            digit = 0
        elif piece in ("零", "〇"):
            scale = 0
        elif piece in _HALF:
            digit += 0.5
        else:
            digit += float(piece) if piece[0] in "0123456789" else _DIGITS.get(piece, 0)
    if scale >= 100 and digit < 10 and not whole.isascii():
        digit *= scale / 10  # 一万二 is 12,000
    return total + group + digit + _DIGITS.get(tenths, 0) / 10
