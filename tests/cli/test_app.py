import pkgutil

from ctxdbg.cli import commands


def test_help_lists_every_command_under_a_job(cli):
    shown = cli("--help").out
    listed = shown.partition("Find out why an answer was wrong:\n")[2]
    names = [line.split()[0] for line in listed.splitlines() if line.startswith("  ")]
    # A summary that wrapped at 80 columns would add a word here.
    assert sorted(names) == sorted(module.name for module in pkgutil.iter_modules(commands.__path__))
    assert "Guard CI:\n  check " in shown


def test_a_misspelled_command_gets_a_suggestion(cli):
    result = cli("inspct")
    assert (result.status, result.err) == (2, "ctxdbg: there is no command inspct\nDid you mean inspect?\n")
