"""The JSON of `remind`, and its answer as a hook."""

from ctxdbg.output.terminal.reminders import reminder_text
from ctxdbg.support.text.json import Json
from ctxdbg.views.reminders import RemindersView


def reminders_json(view: RemindersView) -> Json:
    said = [
        {"text": one.text, "stated_turn": one.when, "weight": round(one.weight, 3)} for one in view.sentences
    ]
    return {"text": reminder_text(view), "said": said, "left_out": view.left_out}


def hook_json(view: RemindersView) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": reminder_text(view)}}
