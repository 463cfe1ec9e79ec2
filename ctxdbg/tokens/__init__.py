"""Counts the tokens of a request. This file imports nothing, so that `worker` can start quickly."""
