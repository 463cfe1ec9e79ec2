"""Write the pages that come from the code. Run from the project's root: python -m scripts.make_docs"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from ctxdbg.cli.app import COMMANDS
from ctxdbg.rules import all_rules
from ctxdbg.views.manual import Manual, manual_of

ROOT = Path(__file__).parent.parent
NOTICE = "<!-- Written by scripts/make_docs.py. Change the code, not this page. -->"
# A console block after this comment shows what its commands really print.
_LIVE_BLOCK = re.compile(r"(<!-- live -->\n```console\n)(.*?)(?=^```$)", re.DOTALL | re.MULTILINE)


def printed(arguments: list[str], state: str) -> str:
    environment = os.environ | {"COLUMNS": "80", "NO_COLOR": "1", "XDG_STATE_HOME": state, "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "ctxdbg", *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, encoding="utf-8").stdout


def rule_section(manual: Manual) -> list[str]:
    lines = [f"### {manual.id}", f"{manual.summary} Usual severity: {manual.severity}.", *manual.meaning]
    lines += [f"**Example.** {manual.example}", f"**Fix.** {manual.fix}"]
    rows = [f"| `{setting.name}` | `{setting.default}` | {setting.meaning} |" for setting in manual.settings]
    return [*lines, "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows])] if rows else lines


def rules_page() -> str:
    manuals = [manual_of(rule) for rule in all_rules().values()]
    index = [f"| [{manual.id}](#{manual.id}) | {manual.summary} |" for manual in manuals]
    parts = [
        NOTICE,
        "# Rules",
        "`ctxdbg explain RULE` prints the same text. Settings go under `[rules.ID]` in the\n"
        "[configuration](configuration.md), where `severity` gives all of a rule's findings one severity.",
        "\n".join(["| Rule | Fires when |", "|---|---|", *index]),
    ]
    for group, members in groupby(manuals, lambda manual: manual.group):
        parts += [f"## {group.capitalize()}", *(part for manual in members for part in rule_section(manual))]
    return "\n\n".join(parts) + "\n"


def commands_page(state: str) -> str:
    sections = (f"## {name}\n\n```text\n{printed([name, '--help'], state)}```" for name in COMMANDS)
    return "\n\n".join([NOTICE, "# Commands", *sections]) + "\n"


def with_live_output(page: str, state: str) -> str:
    def refreshed(block: re.Match[str]) -> str:
        commands = re.findall(r"^\$ ctxdbg (.*)$", block[2], re.MULTILINE)
        return block[1] + "".join(f"$ ctxdbg {one}\n{printed(shlex.split(one), state)}" for one in commands)

    return _LIVE_BLOCK.sub(refreshed, page)


def pages() -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as state:
        written = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
        current = {page: with_live_output(page.read_text(encoding="utf-8"), state) for page in written}
        return current | {
            ROOT / "docs/rules.md": rules_page(),
            ROOT / "docs/commands.md": commands_page(state),
        }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
