from ctxdbg.cli import options


def command(
    traces: options.Traces = None,
    pins: options.Pins = None,
    session: options.Session = None,
    thread: options.Thread = None,
    unfold: options.Unfold = False,
    trace: options.TraceFlag = None,
    input_format: options.InputFormat = None,
    config_file: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Show where each of the user's facts lives on every turn, and which were lost."""
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.config import configuration
    from ctxdbg.facts import ledger, unseen_pins
    from ctxdbg.report.documents import print_json, skipped_json
    from ctxdbg.report.facts import fact_json, print_ledgers, print_unseen_pins
    from ctxdbg.report.page import Page
    from ctxdbg.threads.selection import select_threads

    analysis = open_analysis(
        (traces or []) + (trace or []), configuration(config_file, pins=pins), input_format
    )
    ledgers = [ledger(analysis, one) for one in select_threads(analysis.trace, session, thread)]
    unseen = [pin.text for pin, _ in unseen_pins(analysis)]
    if as_json:
        facts = [fact_json(fact) for book in ledgers for fact in book.facts]
        print_json({"facts": facts, "unseen_pins": unseen, "skipped": skipped_json(analysis.trace.skipped)})
        return
    page = Page()
    print_ledgers(page, ledgers, analysis.trace, unfold=unfold)
    print_unseen_pins(page, unseen)
