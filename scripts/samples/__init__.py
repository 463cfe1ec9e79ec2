"""The stories behind `sample_traces/`. Each module yields records by file name from `traces()`."""
