"""Computes what each command shows. The `output` package draws it as text, JSON, a page or the replay.

A result that needs no further computing is passed on as it is.
"""
