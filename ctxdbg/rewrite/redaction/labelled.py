"""Finds the value that follows a label such as `password`, `api_key` or `密码`.

The end of a value is decided by the syntax around it, never by the characters in it, so all of it is found.
"""

import re
from collections.abc import Iterator

from ctxdbg.capture.recorder.secret_names import SECRET_NAME
from ctxdbg.rewrite.redaction.shapes import EMAIL, Span
from ctxdbg.rewrite.redaction.values import is_code, is_generated, is_literal, is_mixed, looks_like_a_password

LABEL_HINT = re.compile(r"pass|pw|psk|key|secret|token|cred|cookie|auth|log ?in|sign in|phrase|mnemonic|密[码钥]|秘钥|口令|令牌|助记词")
"""Every label holds one of these. The text is searched for them first, because that is much faster."""
_NO_SECRET_KEY = "".join(
    rf"(?<!{use}key)(?<!{use}.key)" for use in ("cache", "idempotency", "public", "partition", "sort")
)
_LABEL = re.compile(
    r"(?:(?P<password>pass(?:w(?:or)?d|wort|[ _]?phrase|code)|(?:recovery|seed)[ _]phrase|mnemonic|密码|口令|助记词)"
    r"|(?P<short>(?<![a-z])(?:pwd|pw|psk)|(?<![a-z])(?<!to_)(?<!first.)(?<!second.)(?<!--- )pass)"
    r"|(?P<cookie>cookies?)"
    rf"|(?P<key>{SECRET_NAME})"
    r"|(?P<login>log ?in|sign in|creds)"
    rf"|(?P<weak>(?:(?<![a-z])key|(?-i:Key)){_NO_SECRET_KEY}|(?<![a-z])auth))"
    r"(?:[_.-]?(?:\d{1,2}|prod(?:uction)?|dev|staging|test|old|new|hash|value|data|confirm(?:ation)?)){0,2}(?![a-z])",
    re.IGNORECASE | re.ASCII,
)
_LONGEST_LABEL = 40
_LONGEST_VALUE = 8_000

_ASSIGNED = re.compile(
    r"""["'`*\]]{0,3}(?: ?[(（][^()（）\n]{1,20}[)）])?(?:: ?(?:str|string) (?==))?"""
    r"[ \t]{0,40}(?::=|=>|=(?!=)|:(?![:-])|：)(?:\*\*(?= ))?[ \t]{0,40}"
)
_IN_MARKUP = re.compile(
    # The value of a name and value pair.
    r"""(?:(?:["']|</\w{1,20}>)?[,\s]{1,40}+[<"']?(?i:(?:string|parameter)?value)["']?(?:>| ?[:=] ?["']?)"""
    # A default, or the argument of a setter.
    r"""|(?:["'] ?, ?(?:default ?= ?)?|(?:["'][)\]])? ?(?:or|\?\?|\|\|) ?|\()["']|:-"""
    # The content of an XML element.
    r"""|(?:["']|(?: [\w:]{1,30}="[^"<>]{0,100}"){0,5})>\s{0,20}(?:<!\[CDATA\[)?)"""
    r"""([^\s"'<>}][^"'<>}\n]{3,4000}+)"""
)
_STATED = re.compile(
    r"(?i:(?: (?:for|of|to|on|at)(?: [\w@.'-]{1,40}+){1,5}?)?"
    r"(?: (?:is|was|will be|should be)(?: now| still)?(?: (?:set|changed|reset) to)?:?|:) "
    r"| ?[一-鿿]{0,4}?(?:是|为|[改换设置]成)了?[:：]? ?)"
)
_QUOTED = re.compile(r"""[bfr]?(?:(["'`])(?!\1)(.{1,8000}?)\1(?![^\s,;.:)\]}>/"'\\&|，。；])|[“「‘]([^”」’\n]{1,400})[”」’])""")
_BLOCK = re.compile(r"[|>][+-]?\r?\n([ \t]{1,40}+)(\S.*+(?:\n\1.++){0,200})")
_HAN = "\u3000-\u9fff\uff00-\uffef"
_END_OF_STRING = r"""["'`](?:[,;)\]}]*+(?:\s|$)|[,)\]}]++["'{\[])|</"""
"""The label may itself be inside a string or an element, whose end also ends the value."""
_WORD = re.compile(rf"(?:(?!{_END_OF_STRING})[^\s{_HAN}]){{1,8000}}+(?:[一-鿿]{{1,2}}[!-~]{{2,100}}+)?|[一-鿿][一-鿿\w!@#$%&*]{{2,60}}")
_MORE_WORDS = re.compile(r"(?:(?<![,;.]) (?![\w.-]{1,40}[:=])(?![#(|&<>/-])[^\s\"'`]{1,40}+){1,24}")
_NEXT_CLAUSE = re.compile(r" (?:and|but|so|if|btw|for|to|then|please|on|in|at|with|is|it|thanks)\b")
_NEXT_PARAMETER = re.compile(r"[&;](?:[A-Za-z][\w ]{1,30}(?:=|$)|$)")
_COOKIE = re.compile(r"(?i)(?:; ?)?(?:(?:path|domain|expires|max-age|samesite)=[^;\n]*+|[\w.-]{1,80}+=([^\s;\"']*+))")
_REST_OF_SENTENCE = re.compile(rf"""[^\S\n]?(?:[^\n.?。；]|\.(?=\S)){{0,80}}+[^\s{_HAN}]{{0,100}}+""")
_LOOSE_WORD = re.compile(rf"""[^\s"'`“”:{_HAN}]++""")
_DESCRIPTION = re.compile(
    r"(?i)\b(?:must|should|required|optional|passwords?|characters|the|your|of|not|uses?)\b| \| "
    r"|至少|必须|不能|长度|错|什么|多少|正确|加密|密码|用户|^[请否不对由用在从怎啥空必一这那你我]"
)
_SAID_OF_A_PASSWORD = re.compile(
    r"(?i)[a-z]+(?:ed|ing|ly|able)|wrong|(?:in)?correct|(?:in)?valid|weak|strong|short|long|secure|safe|fine|good"
    r"|right|still|just|also|always|never|about|very|really|same|empty|blank|lost|gone|broken|forgotten|stolen"
    r"|different|known|reset|case|from|with|that|this|what|there|here|only|okay|sent|shown|present|below|above"
)


def labelled_secrets(text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for hint in LABEL_HINT.finditer(lowered):
        if hint.start() < done:
            continue
        nearby = _LABEL.finditer(text, max(hint.start() - 14, done), hint.end() + _LONGEST_LABEL)
        label = next((label for label in nearby if label.end() > hint.start()), None)
        if label and label.start() <= hint.start():
            spans = list(_values_after(label, text))
            done = max([label.end(), *(end for _, end in spans)])
            yield from spans


def _values_after(label: re.Match[str], text: str) -> Iterator[Span]:
    kind, end = label.lastgroup, label.end()
    assigned = _ASSIGNED.match(text, end)
    if kind == "login":
        yield from (span for span in _nearby(text, end) if re.search(r"[!@#$%^&*]", text[slice(*span)]))
    elif kind == "cookie" and assigned and _COOKIE.match(text, start := assigned.end() + text.startswith(('"', "'"), assigned.end())):
        while cookie := _COOKIE.match(text, start):
            if len(cookie[1] or "") >= 8 and is_literal(cookie[1]):
                yield cookie.span(1)
            start = cookie.end()
    elif markup := _IN_MARKUP.match(text, end):
        if is_literal(markup[1]) and (kind != "weak" or _is_key(markup[1])):
            yield markup.span(1)
    elif assigned:
        yield from _assigned_value(label, text, assigned)
    elif kind == "password":
        yield from _stated_password(text, end) or _nearby(text, end)
    elif kind in ("key", "short"):
        yield from _stated_key(text, end)


def _assigned_value(label: re.Match[str], text: str, assigned: re.Match[str]) -> list[Span]:
    start, kind = assigned.end(), label.lastgroup
    if block := _BLOCK.match(text, start):
        return [block.span(2)] if kind != "weak" or is_generated(block[2]) else []
    if quoted := _quoted(text, start):
        value = text[slice(*quoted)]
        if kind == "weak" or " " in value and label[0].lower().startswith("auth"):
            return [quoted] if _is_key(value) else []
        is_message = value.count(" ") > 1 and _DESCRIPTION.search(value) and not is_mixed(value.split()[0])
        return [quoted] if len(value) > 2 and is_literal(value) and not is_message else []
    if not (word := _word(text, start + text.startswith(('"', "'"), start))):
        return []
    start, end = word
    is_setting = assigned[0] == "="
    if is_setting and _is_parameter(text, label.start()) and (cut := _NEXT_PARAMETER.search(text, start, end + 1)):
        end = cut.start()
    value, line = text[start:end], text[start : start + 200].partition("\n")[0].rstrip()
    if kind == "weak":
        return [(start, end)] if _is_key(value) else []
    if not is_literal(value) or is_code(line) or line.startswith(("{", "[", "${", "<")) and not looks_like_a_password(value):
        return []
    if not is_mixed(value) and re.fullmatch(r"[\w.]+(?:[,;)]+|\)? ?[{|?].*)", line) and not (is_setting and label[0][0].isupper()):
        return []  # a variable or a type, in a line of code
    if kind == "password":
        return _password(text, start, end, alone=is_setting and bool(re.search(r" -|\.\w|[=/]", line[len(value) :])))
    is_variable = is_setting and label[0].isupper()
    alone_on_line = value == line and value.isalpha() and (kind == "short" or len(value) >= 8) and not re.search("[a-z][A-Z]", value)
    is_number = re.fullmatch(r"[\d.,]{1,7}[kKmM%]?|0\.\d+", value)
    is_secret = is_mixed(value) or is_generated(value) or is_variable or alone_on_line
    return [(start, end)] if len(value) >= 4 and is_secret and not is_number else []


def _password(text: str, start: int, end: int, *, alone: bool = False) -> list[Span]:
    """A password may be several words. Its first is a find by itself if it may well be all of it."""
    more = None if alone else _MORE_WORDS.match(text, end)
    last = _trimmed(text, start, more.end())[1] if more else end
    if not is_mixed(text[start:end]):
        return [(start, last)] if last - start > 2 and not _DESCRIPTION.search(text[start:last]) else []
    if not text[start].isascii() and _DESCRIPTION.search(text[start:end]):
        return []
    if clause := _NEXT_CLAUSE.search(text, end, last):
        last = clause.start()
    return [(start, end), (end + 1, last)] if last > end else [(start, end)]


def _stated_password(text: str, position: int) -> list[Span]:
    """Read "the password for my account is …" and "密码改成了…"."""
    stated = _STATED.match(text, position) or re.compile(r"(?<=[码令]) ?(?=[!-~])|\t").match(text, position)
    if not stated:
        return []
    if quoted := _quoted(text, stated.end()):
        return [quoted] if is_literal(text[slice(*quoted)]) else []
    if not (word := _word(text, stated.end())) or re.match(EMAIL, value := text[slice(*word)]):
        return []
    if len(value) < 4 or not is_literal(value) or _SAID_OF_A_PASSWORD.fullmatch(value.rstrip("!?")):
        return []
    return _password(text, *word)


def _stated_key(text: str, position: int) -> list[Span]:
    """Read "my token is …" and `ENV API_TOKEN …`. A key is told from the next word by its look."""
    stated = _STATED.match(text, position)
    start = stated.end() if stated else position + text.startswith((" ", "\t"), position)
    if not (word := _quoted(text, start) or _word(text, start)) or start == position and text[position - 1].isascii():
        return []
    value = text[slice(*word)]
    is_long_word = stated is not None and value.isalnum() and value.isascii() and len(value) >= 16
    is_secret = _is_key(value) or is_long_word or (looks_like_a_password(value) and not re.match(EMAIL, value))
    return [word] if is_secret and is_literal(value) else []


def _nearby(text: str, position: int) -> list[Span]:
    """However a sentence is worded, a word soon after the label that looks like a password is one."""
    sentence = _REST_OF_SENTENCE.match(text, position)
    if not sentence or text[position : position + 1] in tuple("\"'_-./()[]<>;"):
        return []
    words = (_trimmed(text, *word.span()) for word in _LOOSE_WORD.finditer(text, *sentence.span()))
    return [
        word for word in words if looks_like_a_password(value := text[slice(*word)]) and not re.match(EMAIL, value)
    ]


def _quoted(text: str, start: int) -> Span | None:
    quoted = _QUOTED.match(text, start, start + _LONGEST_VALUE)
    return quoted.span(quoted.lastindex or 0) if quoted else None


def _word(text: str, start: int) -> Span | None:
    word = _WORD.match(text, start)
    return _trimmed(text, *word.span()) if word else None


def _trimmed(text: str, start: int, end: int) -> Span:
    """Leave out the punctuation of the sentence or the code around a word."""
    return start, start + len(text[start:end].rstrip(".,;:)]}\"'`*\\"))


def _is_parameter(text: str, label_start: int) -> bool:
    """Return True in a query or a connection string, where `&` or `;` starts the next parameter."""
    return bool(re.search(r"[?&;] ?[\w.-]*\Z", text[max(label_start - _LONGEST_LABEL, 0) : label_start]))


def _is_key(value: str) -> bool:
    return bool(re.fullmatch(r"[\w.+/~-]{12,}={0,2}", value, re.ASCII)) and is_generated(value)
