from typing import Annotated

import typer

from ctxdbg.cli import options


def command(
    rule: Annotated[
        str | None, typer.Argument(metavar="[RULE]", help="A rule's id, such as lost-fact.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the rules, or explain one of them."""
    from ctxdbg.cli.output import say
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.json.manual import manual_json
    from ctxdbg.output.terminal.manual import print_manual, print_rule_list
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.rules import all_rules, rule_named
    from ctxdbg.rules.catalogue import rule_plugins
    from ctxdbg.views.manual import manual_of

    for sentence in rule_plugins().broken:
        say(sentence)
    manuals = [manual_of(each) for each in ([rule_named(rule)] if rule else all_rules().values())]
    if as_json:
        print_json({"rules": [manual_json(manual) for manual in manuals]})
    elif rule:
        print_manual(Page(), manuals[0])
    else:
        print_rule_list(Page(), manuals)
