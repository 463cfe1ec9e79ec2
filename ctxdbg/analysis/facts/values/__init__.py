"""Amounts, dates, times and identifiers in a text."""
