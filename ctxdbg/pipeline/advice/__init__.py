"""What recurs across the sessions of one project, and what would end it.

`observing` runs while a session is scanned, so its `observations` are cached with the session's findings.
`advising` hands those of all sessions to `requests`, `failures` and `waste`, which group them.
"""
