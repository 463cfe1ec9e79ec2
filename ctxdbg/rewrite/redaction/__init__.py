"""Replaces secrets and personal numbers with stand-ins of the same shape."""

from ctxdbg.rewrite.redaction.redactor import Redactor
from ctxdbg.rewrite.redaction.shapes import Secret

__all__ = ["Redactor", "Secret"]
