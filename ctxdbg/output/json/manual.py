"""The JSON of `explain`."""

import json

from ctxdbg.support.text.json import Json
from ctxdbg.views.manual import Manual


def manual_json(manual: Manual) -> Json:
    return {
        "id": manual.id,
        "group": manual.group,
        "severity": manual.severity,
        "summary": manual.summary,
        "meaning": "\n\n".join(manual.meaning),
        "example": manual.example,
        "fix": manual.fix,
        "settings": [
            {"name": setting.name, "default": json.loads(setting.default), "meaning": setting.meaning}
            for setting in manual.settings
        ],
    }
