"""The JSON of `remind`, and its answer as a hook."""

from ctxdbg.output.terminal.reminders import reminder_text
from ctxdbg.support.text.json import Json
from ctxdbg.views.reminders import RemindersView


def reminders_json(view: RemindersView) -> Json:
    said = [
        {"text": sentence.text, "stated_turn": sentence.when, "weight": round(sentence.weight, 3)}
        for sentence in view.sentences
    ]
    return {"text": reminder_text(view), "said": said, "left_out": view.left_out}


def hook_json(view: RemindersView) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": reminder_text(view)}}
