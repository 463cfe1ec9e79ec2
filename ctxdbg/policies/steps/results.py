"""The steps that shape a tool result once, as it arrives."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from ctxdbg.analysis.facts.pins import Sought
from ctxdbg.analysis.failures import error_in
from ctxdbg.analysis.noise import clean
from ctxdbg.config.policy import PolicySettings
from ctxdbg.errors import RecordError
from ctxdbg.model import Block
from ctxdbg.policies.entries import Editor
from ctxdbg.policies.pins import pinned_in
from ctxdbg.policies.steps.caps import capped
from ctxdbg.policies.steps.fields import keep_fields

_MARKUP_FILE = re.compile(r"\w\.(?:x?html?|xml|svg|vue|svelte|[jt]sx|php|erb|j2|jinja2?|hbs|ejs)\b")


def shaped(
    result: Block, tool: str, arguments: str, settings: PolicySettings, pins: Sequence[Sought], editor: Editor
) -> Block:
    """A provider checks the results of its own tools, so they stay as they are."""
    if result.server_side:
        return result
    text = result.text
    fields = next((names for glob, names in settings.keep_fields.items() if fnmatchcase(tool, glob)), ())
    with suppress(RecordError, RecursionError):  # JSON that is nested too deeply is only capped
        if fields and error_in(result) is None:
            text = editor.once(keep_fields, text, fields)
        if settings.strip_noise and not _reads_source(arguments):
            text = editor.once(clean, text)
    if settings.cap_results:
        text = editor.once(capped, text, settings.cap_results, editor.meter)
    if text == result.text:
        return result
    cut = [pin for pin in pinned_in(result.text, pins) if pin not in pinned_in(text, pins)]
    return result._replace(text="\n".join([text, *cut]))


def _reads_source(arguments: str) -> bool:
    """Markup is noise on a fetched page, and the very point in a file that the model works on."""
    return "://" not in arguments and _MARKUP_FILE.search(arguments) is not None
