"""Turns files into findings, for every command.

`scanning.scan_sessions` scans each session, which gives one `SessionResult`. The commands differ only in how
they group those results (`verdicts`).

A small input is read whole, in one process (`loading`). A large one is never fully in memory (`survey`): its
files are split into `chunks`, the calls of each chunk into fragments of sessions, and the `plan` sorts the
fragments into batches of whole sessions. Both routes use the same code to assign calls to sessions, both end
in `results.finish`, and both store their results in the `cache`.
"""
