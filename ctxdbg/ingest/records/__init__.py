"""Splits a file into JSON records with line numbers. It handles compression, encodings, CSV and YAML."""

from ctxdbg.ingest.records.cassettes import peek_cassette, split_cassette
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.files import split_file
from ctxdbg.ingest.records.jsonl import split_records
from ctxdbg.ingest.records.locations import STDIN
from ctxdbg.ingest.records.offsets import split_into_slices
from ctxdbg.ingest.records.prefix_cache import ResentMessages
from ctxdbg.ingest.records.record import BadRecord, Record
from ctxdbg.ingest.records.streams import Progress, open_lines

__all__ = [
    "STDIN",
    "BadRecord",
    "Charset",
    "Progress",
    "Record",
    "ResentMessages",
    "open_lines",
    "peek_cassette",
    "split_cassette",
    "split_file",
    "split_into_slices",
    "split_records",
]
