"""What programs do differently once a base URL is set. We cannot prevent that, so we warn at launch."""

import re
from collections.abc import Sequence
from pathlib import Path

# A program's name, the variable that we add, and what follows from it.
_KNOWN = (
    (
        r"python[\d.]*|pytest|uvx?|uvicorn|poetry|.*\.py",
        "OPENAI_BASE_URL",
        "LangChain stops asking for usage in streams. For Python, leave out --proxy.",
    ),
    (
        r"node|np[mx]|pnpm|yarn|bun|deno|tsx",
        "OPENAI_BASE_URL",
        "AzureOpenAI refuses its endpoint argument. For Azure, export AZURE_OPENAI_ENDPOINT.",
    ),
    (
        "claude",
        "ANTHROPIC_BASE_URL",
        "Claude Code may switch off features that it keeps for Anthropic's own host. Tool search stays on.",
    ),
    (
        "gemini",
        "GOOGLE_GEMINI_BASE_URL",
        "Gemini CLI switches to gateway sign-in, unless its settings have security.auth.selectedType.",
    ),
)


def side_effects(command: Sequence[str], added: Sequence[str]) -> list[str]:
    """Return the warnings for a command. `added` names the variables that the program did not have."""
    # A runner such as npx or env names the program among its first arguments.
    programs = [Path(word).name.removesuffix(".exe").removesuffix("-cli") for word in command[:3]]
    known = [
        (variable, effect)
        for names, variable, effect in _KNOWN
        if any(re.fullmatch(names, program) for program in programs)
    ]
    if added and not known:
        return [f"--proxy sets {', '.join(added)}. Some clients behave differently with a base URL."]
    return [f"with {variable} set, {effect}" for variable, effect in known if variable in added]
