"""The checks of `broken-history`. Each module yields the faults of one kind."""
