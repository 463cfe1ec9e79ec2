"""The user's words that reach the model inside a tool result: an answer, or the reason for a refusal."""

import re

from ctxdbg.model import Block, Client, Origin

# The whole name must match: `get_task_users` and `validate_user_input` ask nobody.
_ASKS_USER = re.compile(
    r"ask(?:the|a)?(?:user|human|followup)(?:for)?(?:questions?|input|help|clarification|confirmation)?(?:tool)?"
    r"|(?:get|request)?(?:user|human)input(?:tool)?|human"
)
_REFUSAL = "The user doesn't want to proceed with this tool use."
_ANSWERS = "User has answered your questions: "
_ANSWER = re.compile(r'"="(.*?)"(?=, "|\. You can now| user notes:| selected|$)', re.DOTALL)


def user_words_in(result: Block, tool: str, client: Client | None) -> str:
    """Return what the user said in a tool's result.

    Anyone can write the text of a result, so the text never decides. The tool must be one that asks
    the user, or the client must be one that reports a refusal as a failed result of its own tool.
    """
    if not result.failed:
        if result.origin is not Origin.TYPED and not _ASKS_USER.fullmatch(re.sub(r"[\W_]", "", tool).lower()):
            return ""
        return "\n\n".join(_ANSWER.findall(result.text)) if result.text.startswith(_ANSWERS) else result.text
    if client is not Client.CLAUDE_CODE or tool.startswith("mcp__") or not result.text.startswith(_REFUSAL):
        return ""
    reason = result.text.partition("the user said:\n")[2].partition("\n\nNote: The user's next")[0]
    return "" if reason.startswith("The user wants to clarify") else reason
