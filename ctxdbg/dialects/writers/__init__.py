"""Blocks → provider bodies."""
