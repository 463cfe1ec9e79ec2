"""What the name of an XML element in a user message says about who wrote its content."""

import re

_USERS = re.compile(
    r"(?:(?:user|human|customer|current|original|new|latest)s?[-_]?)?"
    r"(?:query|question|task|request|message|input|prompt|text|user|human)|command-args|bash-input",
    re.IGNORECASE,
)
_PROGRAMS = re.compile(
    r"(?:system|environment|session|local|ide|command|hook)[-_][\w-]+"
    r"|[\w-]+[-_](?:reminder|instructions|notification|hook)|skill|reminder"
)


def holds_user_text(name: str) -> bool:
    return _USERS.fullmatch(name) is not None


def holds_program_text(name: str) -> bool:
    return _PROGRAMS.fullmatch(name) is not None and not holds_user_text(name)
