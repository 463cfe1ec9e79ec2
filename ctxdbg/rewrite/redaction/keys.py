"""The shapes of keys, and the places in URLs, headers and commands that contain a password."""

import re

from ctxdbg.capture.recorder.secret_names import SECRET_NAME
from ctxdbg.rewrite.redaction.shapes import Secret, Shape, near, shape
from ctxdbg.rewrite.redaction.values import is_generated, is_literal, is_mixed, may_be_a_password

KEY_PREFIX = (
    r"sk-(?:ant-(?:[a-z]{3,5}\d\d-)?|proj-|or-v1-|svcacct-)?|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_"
    r"|glpat-|xox[abeprs]-|xapp-|hf_|gsk_|xai-|pplx-|r8_|npm_|pypi-|lsv2_|tvly-|AIza|ya29\.|SG\.|AKIA|ASIA|LTAI|eyJ"
)
NO_PORT = r"(?!\d{1,5}[/?#,;|'])"
_ARGUMENT = (
    r"""(?:"([^"\n]{3,200}+)"|'([^'\n]{3,200}+)'"""
    r"""|((?![&<>-])[^\s"'`;|\u3000-\U0010ffff]{3,400}+))"""
)
_URL = near("://", 320)
_HEADER = near("bearer |basic |authorization", 60)


def _is_random(text: str) -> bool:
    """Tell `sk-4f9A…` from `sk-learn-compatible-model`."""
    return not re.fullmatch(r"[a-z]{1,12}(?:[-_.][a-z]{1,12})++", text)


def _is_no_variable(text: str) -> bool:
    return not text.startswith(("${", "{", "<"))


def _is_token(text: str) -> bool:
    """Tell "Bearer 9f8e7d6c" from "Bearer authentication"."""
    return is_literal(text) and (is_mixed(text) or is_generated(text))


def _argument_of(programs: str, argument: str) -> Shape:
    source = rf"\b(?:{programs})(?:[^\n|;]|(?<=\\)\n){{0,300}}? {argument}"
    return shape(Secret.KEY, near(programs.lower(), 400), source, is_literal)


KEY_SHAPES = (
    shape(
        Secret.KEY,
        near("private key"),
        r"PRIVATE KEY(?: BLOCK)?-----\s{0,4}((?:[^-]|-(?!----)){20,16000}+)",
    ),
    shape(
        Secret.KEY,
        near(r"[-_.][\w-]{12}|a[iks][zi]a|ltai|eyj", 20),
        rf"(?<![\w-])(?:{KEY_PREFIX})[\w-]{{12,}}+(?:\.[\w-]{{10,}}+){{0,2}}",
        _is_random,
    ),
    shape(Secret.KEY, near(r"\$[1256ay]"), r"\$(?:[156y]|2[aby]|apr1|argon2i?d?)\$([\w./$=,+]{20,200}+)"),
    shape(Secret.KEY, _HEADER, r"(?:[Bb]earer|Basic) ([\w.~+/=-]{8,}+)", _is_token),
    shape(
        Secret.KEY,
        _HEADER,
        r"""(?i:authorization)["']? ?[:=] ?["']?[\w-]{2,20} ([\w.~+/=:-]{6,}+)""",
        _is_token,
    ),
    shape(
        Secret.KEY,
        _URL,
        rf'://[^\s/:"]{{0,100}}+:{NO_PORT}([^\s/"]{{1,200}}|[^\s"@]{{1,100}})@',
        _is_no_variable,
    ),
    shape(Secret.KEY, _URL, r"://([\w.~+-]{12,300}+)@"),
    shape(
        Secret.KEY,
        near(r"=(?<=key=|sig=|ign=|ure=|mac=|ode=|uth=|sid=|nid=|ion=)", 40),
        r"""(?i:[?&;](?:[\w-]{0,20}(?:key|sig|sign|signature|hmac)|code|auth)|sess(?:ion)?_?id|\bsid)"""
        r"""=([\w%.~+/=:-]{12,}+)""",
    ),
    shape(
        Secret.KEY,
        near("hook"),
        r"(?:hooks\.(?:slack|zapier)\.com/\w{1,20}|/(?:web)?hook(?:s|b2)?(?=/[\w/@-]{0,60}\d))"
        r"/([\w/@-]{12,400}+)",
        is_generated,
    ),
    shape(Secret.KEY, near("hook"), r"/hook/([0-9a-f-]{36})"),
    shape(
        Secret.KEY,
        near(r"pass|pwd?\b|key|secret|token|cred|cookie|auth", 60),
        rf"(?<![\w-])--?[\w-]{{0,30}}?(?i:{SECRET_NAME}|pwd?|pass(?:in|out)?)"
        rf"(?:=| {{1,4}})(?:pass:)?{_ARGUMENT}",
        is_literal,
    ),
    _argument_of(
        "curl|wget",
        r"""(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,100}+:([^\s"']{3,400}+)""",
    ),
    _argument_of("mysql|mariadb", f"-p{_ARGUMENT}"),
    _argument_of("sshpass|mongo|login", f"-p {_ARGUMENT}"),
    _argument_of("ldap(?:search|add|modify|whoami)", f"-w {_ARGUMENT}"),
    _argument_of("unzip|zip", f"-P {_ARGUMENT}"),
    _argument_of("smbclient|rpcclient", rf"-U ?[^\s%]{{1,100}}+%{_ARGUMENT}"),
    _argument_of("sqlplus|expdp|impdp", r"\w{1,100}+/([^\s@]{3,100}+)"),
    _argument_of("password-stdin", f"<<< ?{_ARGUMENT}"),
    _argument_of("redis-cli", f"-a {_ARGUMENT}"),
    _argument_of("htpasswd -", rf"(?<=\S )\S{{1,100}}+ \w{{1,100}}+ {_ARGUMENT}"),
    _argument_of("ConvertTo-SecureString", _ARGUMENT.replace("(?:", "(?:-String )?(?:", 1)),
    shape(Secret.KEY, near("chpasswd"), r"""\w:([^\s"']{3,100}+)["']? ?\| ?(?:sudo )?chpasswd""", is_literal),
    shape(
        Secret.KEY,
        near("login |requirepass", 160),
        rf"(?:\blogin \S{{1,100}}\s{{1,9}}password|\brequirepass) {_ARGUMENT}",
        is_literal,
    ),
    shape(
        Secret.KEY,
        near("identified |password", 240),
        r"(?i:identified (?:with \w{1,40} )?by|password ?\(?) ?'([^'\n]{3,200}+)'",
        is_literal,
    ),
    shape(
        Secret.KEY,
        near(", password "),
        r"\b[Uu]ser(?: ?name)? \S{1,100}, password ([^\s,;]{4,100}+)(?![^,;\n])",
        may_be_a_password,
    ),
    # A user and a password as two arguments, as in `auth=("ann", "…")`.
    shape(
        Secret.KEY,
        near(r"(?:auth|login|credential)\w{0,10} ?=? ?[(\[]", 240),
        r"""(?i:auth(?:enticate)?|login|credentials?) ?=? ?[(\[]"""
        r"""["'][^"'\n]{1,100}["'], ?["']([^"'\n]{3,100}+)["']""",
        is_literal,
    ),
    # A line of PostgreSQL's password file.
    shape(
        Secret.KEY,
        near(r":(?:\d{4,5}|\*):"),
        r"(?<!\S)[\w.*-]{1,100}:(?:[56]\d{3}|\*):[A-Za-z*][\w*-]{0,60}"
        r":[\w*-]{1,60}:(\S{4,100}+)",
    ),
)
