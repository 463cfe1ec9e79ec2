"""Decides whether a text still holds a statement."""
