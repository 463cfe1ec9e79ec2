"""The names of fields that hold secrets. Redaction imports them from here."""

from __future__ import annotations

import re
from functools import lru_cache

_NO_TOKENIZER = "".join(rf"(?<!{use}.)(?<!{use})" for use in ("eos", "bos", "pad", "unk", "stop"))
SECRET_NAME = (
    r"(?:api|access|secret|private|account|license|subscription|signing|encryption|master)[ _-]?key"
    r"(?:[_-]?(?:id|string|base))?|secrets?|passw(?:or)?d|passphrase|credentials?|cookies?"
    rf"|{_NO_TOKENIZER}token|authorization|authentication|密[码碼]|[密秘私金][钥鑰]|口令|令牌|凭[证据]|憑證"
)
"""How such a name ends, in any letter case."""
HEADERS_NAME = r"headers?"

_LONGEST_ENDING = 40


def is_secret_name(name: str) -> bool:
    return bool(re.search(rf"(?i:{SECRET_NAME})\Z", name[-_LONGEST_ENDING:]))


@lru_cache(maxsize=1024)
def holds_secrets(name: str) -> bool:
    """Return True for a field with a secret or with headers, since any header may hold a secret."""
    return is_secret_name(name) or bool(re.search(rf"(?i:{HEADERS_NAME})\Z", name[-_LONGEST_ENDING:]))


def is_secret_header(name: str) -> bool:
    """Among headers and query parameters, even a bare `key` or `auth` names a secret."""
    return is_secret_name(name) or bool(
        re.search(r"(?i)auth|(?<!cache.)(?<!idempotency.)key|signature|^sig$", name)
    )
