"""General helpers: text, files, worker processes, the disk cache and entry points."""
