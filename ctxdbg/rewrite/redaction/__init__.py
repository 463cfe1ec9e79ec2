"""Replaces secrets and personal numbers in calls with stand-ins of the same shape."""

from ctxdbg.rewrite.redaction.calls import Redactor
from ctxdbg.rewrite.redaction.shapes import Secret

__all__ = ["Redactor", "Secret"]
