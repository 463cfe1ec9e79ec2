"""Write the pages that come from the code. Run from the project's root: python -m scripts.make_docs"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

from ctxdbg.cli.app import COMMANDS
from ctxdbg.rules import all_rules
from ctxdbg.views.manual import Manual, manual_of

ROOT = Path(__file__).parent.parent
NOTICE = "<!-- Written by scripts/make_docs.py. Change the code, not this page. -->"
# A console block after this comment shows what its commands really print.
_LIVE_BLOCK = re.compile(r"(<!-- live -->\n```console\n)(.*?)(?=^```$)", re.DOTALL | re.MULTILINE)
_OPTION = re.compile(r"^  -.*\n(?:   .*\n)*", re.MULTILINE)
_FLAG_AND_HELP = re.compile(r"(.*)\t(.*)")
_FEWEST_SHARING = 4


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
    parts = [
        NOTICE,
        "# Rules",
        "`ctxdbg explain RULE` prints the same text. Settings go under `[rules.ID]` in the\n"
        "[configuration](configuration.md), where `severity` gives all of a rule's findings one severity.",
        " · ".join(f"[{manual.id}](#{manual.id})" for manual in manuals),
    ]
    for group, members in groupby(manuals, lambda manual: manual.group):
        parts += [f"## {group.capitalize()}", *(part for manual in members for part in rule_section(manual))]
    return "\n\n".join(parts) + "\n"


def commands_page(state: str) -> str:
    """An option that many commands have is listed once, and each of them only names it."""
    helps = {name: printed([name, "--help"], state) for name in COMMANDS}
    uses = Counter(words(option) for text in helps.values() for option in _OPTION.findall(text))
    shared = dict.fromkeys(option for option, commands in uses.items() if commands >= _FEWEST_SHARING)
    parts = [NOTICE, "# Commands", "`ctxdbg COMMAND --help` prints the same text."]
    for name, text in helps.items():
        flags = [option.split()[0].rstrip(",") for option in _OPTION.findall(text) if words(option) in shared]
        rest = _OPTION.sub(lambda option: "" if words(option[0]) in shared else option[0], text)
        parts += [f"## {name}", f"```text\n{rest.rstrip().removesuffix('Options:').rstrip()}\n```"]
        parts.append(f"[Shared options](#shared-options): {', '.join(f'`{flag}`' for flag in flags)}")
    rows = (_FLAG_AND_HELP.sub(r"| `\1` | \2 |", option.replace("|", "\\|")) for option in shared)
    parts += ["## Shared options", "\n".join(["| Option | Meaning |", "|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


def words(option: str) -> str:
    """Put an option's help on one line, with a tab after its flag."""
    flag, *meaning = re.split(r"\s{2,}", option.strip())
    return f"{flag}\t{' '.join(meaning)}"


def with_live_output(page: str, state: str) -> str:
    def refreshed(block: re.Match[str]) -> str:
        commands = re.findall(r"^\$ ctxdbg (.*)$", block[2], re.MULTILINE)
        return block[1] + "".join(f"$ ctxdbg {one}\n{printed(shlex.split(one), state)}" for one in commands)

    return _LIVE_BLOCK.sub(refreshed, page)


def written_pages() -> list[Path]:
    return [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def pages() -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as state:
        written = written_pages()
        current = {page: with_live_output(page.read_text(encoding="utf-8"), state) for page in written}
        return current | {
            ROOT / "docs/reference/rules.md": rules_page(),
            ROOT / "docs/reference/commands.md": commands_page(state),
        }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
