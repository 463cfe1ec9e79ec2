"""Replaces secrets and personal numbers in calls with stand-ins of the same shape."""

from ctxdbg.redaction.calls import Redactor
from ctxdbg.redaction.shapes import Secret

__all__ = ["Redactor", "Secret"]
