"""The user's words that reach the model inside a tool result: an answer, or the reason for a refusal."""

import re

from ctxdbg.model import Block, Origin
from ctxdbg.support.text.regex import lazy_regex

# The whole name must match: `get_task_users` and `validate_user_input` ask nobody.
_ASKS_USER = lazy_regex(
    r"ask(?:the|a)?(?:user|human|followup)(?:for)?(?:questions?|input|help|clarification|confirmation)?(?:tool)?"
    r"|(?:get|request)?(?:user|human)input(?:tool)?|human"
)
# Claude Code reports a refusal as a failed call. It writes the start of these tools' errors itself,
# whereas an MCP server or an application's tool can fail with any text.
_REFUSABLE = frozenset(
    {"Agent", "AskUserQuestion", "Bash", "Edit", "EnterPlanMode", "ExitPlanMode", "Glob", "Grep", "MultiEdit"}
    | {"NotebookEdit", "PowerShell", "Read", "Skill", "Task", "WebFetch", "WebSearch", "Write"}
)
_REFUSAL = "The user doesn't want to proceed with this tool use."
_ANSWERS = "User has answered your questions: "
_ANSWER = lazy_regex(r'"="(.*?)"(?=, "|\. You can now| user notes:| selected|$)', re.DOTALL)


def user_words_in(result: Block, tool: str) -> str:
    """Return what the user said in a tool's result. `tool` is empty where the log lacks the call.

    Anyone can write the text of a page or a file, so the text alone never decides.
    """
    if result.failed:
        return _reason_for_refusal(result.text) if not tool or tool in _REFUSABLE else ""
    if result.origin is Origin.TYPED or _ASKS_USER.fullmatch(re.sub(r"[\W_]", "", tool).lower()):
        return "\n\n".join(_ANSWER.findall(result.text)) if result.text.startswith(_ANSWERS) else result.text
    return ""


def message_after_echo(observation: str, reply: str, user_label: str) -> str:
    """Return the user's next message, where a program has appended it to the echo of a final answer.

    The text before the label must be the whole answer in the model's last reply. So the model wrote all of
    that result, and no page or file can have supplied the label.
    """
    if not user_label:
        return ""
    echo, _, message = observation.partition("\n")[2].partition(f"\n{user_label}")
    return message if f"'final_answer', 'arguments': {{'answer': {echo!r}}}" in reply else ""


def _reason_for_refusal(error: str) -> str:
    if not error.startswith(_REFUSAL):
        return ""
    reason = error.partition("the user said:\n")[2].partition("\n\nNote: The user's next")[0]
    return "" if reason.startswith("The user wants to clarify") else reason
