"""The one way from files to findings.

Every session is scanned by `scanning.scan_sessions`, and gives one `SessionResult`. The commands differ
only in how they group those results (`verdicts`).

A small input is read whole, in one process (`loading`). A large one is never in memory at once (`survey`):
its files are cut into `chunks`, the calls of each chunk into `fragments` of sessions, and the `index` sorts
the fragments into batches of whole sessions. Both routes use the same code to decide who belongs to which
session, both end in `results.finish`, and both keep their results in the `cache`.
"""
