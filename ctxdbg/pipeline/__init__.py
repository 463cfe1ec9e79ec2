"""Any number of sessions, a few at a time.

`portions` cuts the input up. `tasks` reads each portion into `pieces`, one for each session in it.
`index` sorts the pieces into batches of whole sessions, and `tasks` scans each batch into `rows`.
`survey` runs those steps, on this machine (`runner`) or on Dask (`cluster`).
"""
