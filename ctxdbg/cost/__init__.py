"""Prompt caches and prices."""
