"""Turns a fleet's view into the data and the sentences of its page."""

from collections import Counter

from ctxdbg.model import Partition
from ctxdbg.output.html.excerpts import Excerpts
from ctxdbg.output.html.session import PARTITION_NAMES, finding_data
from ctxdbg.output.terminal.advice import item_facts, opening_command
from ctxdbg.output.terminal.findings import lack_sentences
from ctxdbg.output.terminal.page import styled
from ctxdbg.output.terminal.stats import (
    example_command,
    fleet_facts,
    prompt_use,
    shift_words,
    step_name,
    when,
)
from ctxdbg.output.terminal.wording import cost_sentence, dollars, percent, short_amount
from ctxdbg.support.text.display import amount, plural, safe
from ctxdbg.support.text.json import Json
from ctxdbg.views.advice import AdviceItem
from ctxdbg.views.figures import Example, Figures
from ctxdbg.views.stats import StatsView, new_prompts
from ctxdbg.views.turns import TraceView

_MOST_TOOLS, _MOST_GROUPS, _MOST_PROMPTS = 8, 40, 8
_MOST_ADVICE, _LONGEST_FIX = 8, 1_000
_MANY_SESSIONS = TraceView([], 2, 2, Counter(), [])
_DAY = 86_400


def fleet_data(view: StatsView, texts: Excerpts) -> Json:
    whole, rules = view.whole, [rule.rule for rule in view.whole.ranked_rules]
    form = "%m-%d" if view.step >= _DAY else "%m-%d %H:%M"
    return {
        "title": plural(whole.sessions, "session"),
        "about": safe(fleet_facts(view)),
        "summary": _summary(whole),
        "shares": _shares(whole),
        "rules": [
            {
                "rule": rule.rule,
                "severity": rule.severity,
                "sessions": rule.sessions,
                "share": rule.sessions / whole.sessions,
                "tokens": amount(rule.tokens, exact=False) if rule.tokens else "",
                "cost": dollars(rule.cost) if rule.cost else "",
                "worst": _example(rule.worst, texts),
            }
            for rule in whole.ranked_rules
        ],
        "advice": [_advice(item, texts) for item in view.advice.items[:_MOST_ADVICE]] if view.advice else [],
        "notRun": lack_sentences(view.not_run),
        "step": step_name(view.step),
        "trend": [_figures(when(start, form), figures, rules) for start, figures in view.trend],
        "by": safe(view.by),
        "groups": [_figures(safe(key), figures, rules) for key, figures in view.groups[:_MOST_GROUPS]],
        "moreGroups": max(len(view.groups) - _MOST_GROUPS, 0),
        "groupsOf": [[safe(session), list(map(safe, keys))] for session, keys in view.groups_of.items()],
        "changes": _changes(view),
        "worst": [
            {
                "id": safe(session.ref.id),
                "calls": session.calls,
                "cost": dollars(session.cost) if session.cost else "",
                "errors": session.errors,
                "warnings": session.warnings,
                "worst": _example(session.worst, texts),
            }
            for session in view.worst_sessions
        ],
    }


def _advice(item: AdviceItem, texts: Excerpts) -> Json:
    """A fix may hold the user's words, so it is shown only where excerpts are."""
    examples = item.examples if texts.shown else []
    return {
        "kind": item.kind,
        "text": texts.sentence(item.text),
        "facts": item_facts(item),
        "solved": item.clean_sessions > 0,
        "pasteInto": item.paste_into,
        "fix": texts.line(item.fix, _LONGEST_FIX),
        "examples": [[texts.line(example.text), safe(opening_command(example))] for example in examples],
    }


def _summary(whole: Figures) -> dict[str, str]:
    lines = {"Cost": cost_sentence(whole, short_amount)}
    if whole.cache_share is not None:
        lines["Cache"] = f"{percent(whole.cache_share, 1)} of the input was read from the cache"
    return lines | {"Calls": f"{whole.calls:,} in {plural(whole.sessions, 'session')}"}


def _shares(whole: Figures) -> Json:
    def row(name: str, tokens: int, partition: Partition) -> Json:
        detail, share = f"{short_amount(tokens, whole.exact_partitions)} tokens", tokens / (whole.input or 1)
        return {"name": safe(name), "detail": detail, "share": share, "partition": partition}

    return {
        "By kind of content": [
            row(PARTITION_NAMES[name], tokens, name) for name, tokens in whole.partitions.most_common()
        ],
        "By tool": [row(*pair, Partition.TOOL_RESULTS) for pair in whole.tools.most_common(_MOST_TOOLS)],
    }


def _figures(label: str, figures: Figures, rules: list[str]) -> Json:
    """`shares` are in the order of the rules. They are null if no session began in the period."""
    per_call = round(figures.input / figures.calls) if figures.calls else 0
    return {
        "label": label,
        "sessions": figures.sessions,
        "input": figures.input,
        "perCall": [per_call, amount(per_call, figures.exact_input)],
        "cached": figures.cache_share,
        "cost": [figures.cost.dollars, dollars(figures.cost)] if figures.cost else None,
        "shares": [
            figures.sessions_with(rule) / figures.sessions if figures.sessions else None for rule in rules
        ],
    }


def _changes(view: StatsView) -> list[list[str]]:
    changes = [
        [safe(f"From {old} to {new}:"), ", ".join(styled(shift_words(shift)).plain for shift in shifts)]
        for old, new, shifts in view.changes
    ]
    return changes + [
        [f"A new system prompt ({prompt.fingerprint})", f"was used in {safe(prompt_use(prompt, view))}"]
        for prompt in new_prompts(view, _MOST_PROMPTS)
    ]


def _example(example: Example, texts: Excerpts) -> Json:
    command = example_command(example) if texts.shown else ""  # it may search for trace text
    return finding_data(example.finding, _MANY_SESSIONS, texts) | {
        "command": safe(command),
        "session": safe(example.session_id),
    }
