"""Reads each provider's request and response bodies into blocks, usage and a stop reason.

A dialect is the JSON shape of one provider's API. A log in any format may contain bodies in any dialect.
"""

from ctxdbg.ingest.dialects.messages import is_unread, read_message
from ctxdbg.ingest.dialects.replies import read_error, read_reply
from ctxdbg.ingest.dialects.requests import api_of_url, clean_url, is_request, read_request
from ctxdbg.ingest.dialects.tools import read_tools
from ctxdbg.ingest.dialects.usage import read_usage

__all__ = [
    "api_of_url",
    "clean_url",
    "is_request",
    "is_unread",
    "read_error",
    "read_message",
    "read_reply",
    "read_request",
    "read_tools",
    "read_usage",
]
