"""The shapes of keys and passwords, and the places where they stand."""

import re

from ctxdbg.capture.recorder.secret_names import SECRET_NAME, is_secret_name
from ctxdbg.rewrite.redaction.shapes import EMAIL, END, IS, IS_IN_PROSE, Secret, shape

KEY_PREFIX = (
    r"sk-(?:ant-(?:[a-z]{3,5}\d\d-)?|proj-|or-v1-|svcacct-)?|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_"
    r"|glpat-|xox[abeprs]-|xapp-|hf_|gsk_|xai-|pplx-|r8_|npm_|pypi-|lsv2_|tvly-|AIza|ya29\.|SG\.|AKIA|ASIA|LTAI|eyJ"
)
_VALUE = r"""([^\s"'`,;&)}\]\\\x80-\U0010ffff]{5,4000}+)"""
_SHORT_PASSWORD_NAME = (
    r"(?<![a-z])(?:pwd|pw|passcode)|(?<=[_.-])(?<!to_)(?<!first.)(?<!second.)pass"
    r"""|(?<![a-z_])pass(?=["'=])"""
)
_ANY_KEY_NAME = r"(?:(?<![a-z])key|(?-i:Key))" + "".join(
    rf"(?<!{use}key)(?<!{use}.key)" for use in ("cache", "idempotency", "public", "partition", "sort")
)
_LABEL = rf"(?i:{SECRET_NAME}|{_SHORT_PASSWORD_NAME})"
_OF_A_PAIR = (
    r"""(?:["']|</\w{1,20}>)?[,\s]{1,40}+[<"']?(?i:(?:string|parameter)?value)["']?(?:>| ?[:=] ?["']?)"""
)
_OF_A_DEFAULT = r"""(?:["'] ?, ?(?:default ?= ?)?|(?:["'][)\]])? ?(?:or|\?\?|\|\|) ?)["']|:-"""
_OF_AN_ELEMENT = r"""(?:["']|(?: [\w:]{1,30}="[^"<>]{0,100}"){0,5})>\s{0,20}(?:<!\[CDATA\[)?"""
_TO_ITS_VALUE = f"(?:{_OF_A_PAIR}|{_OF_A_DEFAULT}|{_OF_AN_ELEMENT})"
_ARGUMENT = (
    r"""(?:"([^"\n]{3,200}+)"|'([^'\n]{3,200}+)'"""
    r"""|((?![&<>-])[^\s"'`;|\x80-\U0010ffff]{3,400}+))"""
)
_SAME_COMMAND = r"(?:[^\n|;]|(?<=\\)\n){0,300}? "
_NO_PASSWORD = re.compile(
    r"(?i)[a-z]+(?:ed|ing|ly)|wrong|(?:in)?correct|(?:in)?valid|weak|strong|short|long|secure|safe|fine|good"
    r"|right|still|just|also|always|never|about|very|really|same|empty|blank|lost|gone|broken|forgotten|stolen"
    r"|different|known|unknown|hidden|reset|case|from|with|that|this|what|there|here|only|okay"
)
"""What people say of a password, as opposed to the password."""
_NOT_A_VALUE = re.compile(r"[A-Za-z_.]+:?|[a-z_-]+|[$<{\[%*/].*|\d{1,5}(?:\.\d+)?|[\w.]+[(\[].*|https?:.*")
_NOT_GIVEN = {
    "flag",
    "option",
    "argument",
    "and",
    "for",
    "the",
    "string",
    "text",
    "name",
    "email",
    "username",
}
_NOT_GIVEN |= {"password", "token", "secret", "type", "value", "required"}
_PATH_OR_FLAG = re.compile(r"(?:~|\.\.?|[A-Za-z]:)?[/\\].*|(?i:true|false|none|null)")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_READABLE = re.compile(r"(?:[A-Z]{0,5}+[a-z]{2,}+)++\d{0,4}|[A-Z]+|\d+")
NO_PORT = r"(?!\d{1,5}[?#,;|'])"


def _is_literal(text: str) -> bool:
    """Where a secret plainly belongs, any word is one, but not a variable or a placeholder."""
    return not re.match(r"[$<{%*]|\.\.\.|[A-Z]+(?:_[A-Z]+)+$", text) and _is_no_setting(text)


def is_given(text: str) -> bool:
    """Tell `--token abc123` from "the --token flag", and a default from the next name in a list."""
    return (
        _is_literal(text)
        and not (is_secret_name(text) and text.replace("_", "").isalpha() and "_" in text)
        and text.lower() not in _NOT_GIVEN
    )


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


KEY_SHAPES = (
    shape(Secret.KEY, r"PRIVATE KEY(?: BLOCK)?-----\s{0,4}((?:[^-]|-(?!----)){20,8000}+)"),
    shape(Secret.KEY, rf"(?<![\w-])(?:{KEY_PREFIX})[\w-]{{12,}}+(?:\.[\w-]{{10,}}+){{0,2}}", _is_random),
    shape(Secret.KEY, r"(?:[Bb]earer|Basic) ([\w.~+/=-]{8,}+)", _is_value),
    shape(Secret.KEY, rf'://[^\s/:"]{{0,100}}+:{NO_PORT}([^\s/"]{{1,200}})@'),
    shape(Secret.KEY, r"://([\w.~+-]{12,300}+)@"),
    shape(Secret.KEY, r"[?&;](?i:[\w-]{0,20}(?:key|sig|sign|signature|hmac)|code|auth)=([\w%.~+/=-]{12,}+)"),
    shape(
        Secret.KEY,
        r"(?:hooks\.(?:slack|zapier)\.com/\w{1,20}|/(?:web)?hook(?:s|b2)?(?=/[\w/@-]{0,60}\d))/([\w/@-]{12,400}+)",
        _is_generated,
    ),
    shape(Secret.KEY, r"/hook/([0-9a-f-]{36})"),
    shape(Secret.KEY, rf"(?i:authorization){IS}[A-Za-z][\w-]{{1,20}} ([\w.~+/=:-]{{6,}}+)", _is_value),
    shape(Secret.KEY, rf"""{_LABEL}{_TO_ITS_VALUE}([^\s"'<>}}][^"'<>}}\n]{{3,400}}+)""", is_given),
    shape(
        Secret.KEY, rf"""(?i:{_ANY_KEY_NAME}){_TO_ITS_VALUE}([\w.+/-]{{12,4000}}+={{0,2}})""", _is_generated
    ),
    shape(Secret.KEY, rf"""{_LABEL}["']\] ?= ?["']([^"'\n]{{4,400}}+)""", _is_literal),
    shape(
        Secret.KEY,
        rf"(?<![\w-])--?[\w-]{{0,30}}?(?:{_LABEL}|pass)(?:=| {{1,4}}){_ARGUMENT}",
        is_given,
    ),
    shape(
        Secret.KEY,
        rf"""\b(?:curl|wget){_SAME_COMMAND}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])"""
        r"""["']?[^\s:"']{0,100}+:([^\s"']{3,400}+)""",
        _is_literal,
    ),
    shape(Secret.KEY, rf"\b(?:mysql|mariadb)\w{{0,8}}{_SAME_COMMAND}-p{_ARGUMENT}", _is_literal),
    shape(
        Secret.KEY,
        rf"\b(?:sshpass|mongo\w{{0,8}}|\w{{2,10}} login){_SAME_COMMAND}-p {_ARGUMENT}",
        _is_literal,
    ),
    shape(Secret.KEY, rf"\bredis-cli{_SAME_COMMAND}-a {_ARGUMENT}", _is_literal),
    shape(Secret.KEY, rf"(?:\blogin \S{{1,100}}\s{{1,9}}password|\brequirepass) {_ARGUMENT}", is_given),
    shape(
        Secret.KEY, r"(?i:identified (?:with \w{1,40} )?by|password ?\(?) ?'([^'\n]{3,200}+)'", _is_literal
    ),
    shape(
        Secret.KEY,
        r"(?i:\b(?:my|our|his|her|their|the)(?: [\w-]{1,20}){0,2} pass(?:word|phrase|code) is(?: now)?:?) "
        r"""(?:["“`']([^"”`'\n]{3,200}+)|([!-+\--~]{4,200}+)"""
        r"""(?=[,\n]|$|(?<=[.!])| (?:and|but|so|if|btw|for|-)\W))""",
        lambda text: _is_literal(text) and not _NO_PASSWORD.fullmatch(text.rstrip("!?")),
    ),
    shape(Secret.KEY, rf"(?i:{SECRET_NAME}){IS}{_VALUE}", _is_value),
    shape(
        Secret.KEY, rf"(?i:(?:{SECRET_NAME}){IS_IN_PROSE})(?=[!-~]{{0,40}}\d)(?!{EMAIL}){_VALUE}", _is_value
    ),
    shape(
        Secret.KEY, rf"(?i:{_SHORT_PASSWORD_NAME}){IS}{_VALUE}", lambda t: _is_value(t) and _is_no_setting(t)
    ),
    shape(Secret.KEY, rf"(?i:{_ANY_KEY_NAME}){IS}([\w.+/-]{{12,4000}}+={{0,2}})", _is_generated),
    shape(
        Secret.KEY,
        rf"(?i:(?<![a-z])(?:cv[vc]2?|security code|pin(?:[ _]?code|码)?)|安全码)"
        rf"(?:{IS}| ?)(\d{{3,8}}){END}",
    ),
    # Between quotes, a password may be plain words.
    shape(
        Secret.KEY, r"""(?i:passw(?:or)?d|secret|api_?key)["']? ?[:=] ?["']([^\s"'$<{][^"'\n]{3,200}+)["']"""
    ),
    shape(
        Secret.KEY,
        r"""(?i:pwd|(?<=db_)pass)["']? ?[:=] ?["']([^\s"'$<{][^"'\n]{3,200}+)["']""",
        _is_no_setting,
    ),
    shape(
        Secret.KEY,
        r"(?:PASSWORD|SECRET|API_KEY|TOKEN|_PWD?|(?<!FIRST)(?<!SECOND)(?<!_TO)_PASS)"
        r"""=["']?([A-Za-z][\w.-]{3,200}+)(?![(\[])""",
        _is_no_setting,
    ),
)
