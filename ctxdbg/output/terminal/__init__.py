"""Draws views as text in a terminal."""
