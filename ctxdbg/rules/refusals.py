"""Reads a provider's errors, so that each refusal is reported by one rule."""

from ctxdbg.analysis.tools.pairs import NO_CALL, NO_RESULT
from ctxdbg.model import Block, Role, Turn
from ctxdbg.support.text.regex import lazy_regex

_INVALID = (400, 413, 422)
_INVALID_WORDS = lazy_regex(r"invalid[ _](?:request|argument)|bad ?request|validation|code: 4(?:00|13|22)\b")
_TEMPLATE = lazy_regex(
    r"must alternate|chat template|jinja|system (?:message|role)|failed to parse (?:tool|messages|input)"
)
"""Self-hosted servers answer with a 500 when their chat template rejects the messages."""
_NOT_THE_CONTENT = lazy_regex(
    r"api[ _-]?key|authenticat|unauthori[sz]ed|credential|permission|access denied|not authorized|expired"
    r"|rate[ _-]?limit|too many requests|quota|overload|capacity|throttl|credit balance|billing|insufficient"
    r"|usage limit|arrearage|location is not|organization"
    r"|model[^.]{0,80}(?:not found|not exist|not available)"
    r"|model_not_found|(?:invalid|unknown|not a valid) model|model identifier|密钥|余额|欠费|限流|模型不存在"
)
_PAIRING = {
    NO_RESULT: lazy_regex(
        "must be followed by tool messages|no tool output found for|ids were found without tool_result"
        "|number of function response parts is equal|expected toolresult blocks at"
    ),
    NO_CALL: lazy_regex(
        "must be a response to a prece+ding message|no tool call found for|unexpected tool_use_id found"
        "|must have a single result|function response turn comes immediately after"
        "|exceeds the number of tooluse blocks"
    ),
}


def complaint(turn: Turn) -> str:
    """Return the provider's error in a form to match against."""
    error = turn.call.reply.error
    return f"{error.type} {error.message[:2_000]}".lower().replace("`", "").replace("'", "") if error else ""


def is_refusal(turn: Turn) -> bool:
    """Say whether the request failed because of its content, so that a retry would fail too."""
    error, words = turn.call.reply.error, complaint(turn)
    if error is None or _NOT_THE_CONTENT.search(words):
        return False
    if error.status in _INVALID:
        return True
    unsure = error.status in (None, 200, 500)
    return unsure and bool(_INVALID_WORDS.search(words) or _TEMPLATE.search(words))


def pairing_refusal(turn: Turn) -> str | None:
    words = complaint(turn)
    return next((fault for fault, pattern in _PAIRING.items() if words and pattern.search(words)), None)


def displaced_prompt(turn: Turn) -> Block | None:
    """Return the system prompt if it came first on the previous turn and now comes after a reply."""
    if turn.previous is None or turn.snapshot.instructions:
        return None
    old, new = turn.previous.snapshot.history, turn.snapshot.history
    if not old or not new or new.shared_length(old):
        return None
    prompt, messages = next(iter(old)), list(new)
    if prompt.role is not Role.SYSTEM or messages[0].role is Role.SYSTEM or prompt not in messages:
        return None
    behind = any(message.role is Role.ASSISTANT for message in messages[: messages.index(prompt)])
    return prompt.blocks[0] if behind and prompt.blocks else None
