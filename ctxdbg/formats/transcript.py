"""Rebuilds calls from a log that holds each message once: every answer saw all that came before it."""

from ctxdbg.model import Missing

PROMPT_AND_TOOLS = Missing.INSTRUCTIONS | Missing.TOOLS
