"""Splits a file into JSON records with line numbers. It handles compression, encodings, CSV and YAML."""

from ctxdbg.ingest.records.cassettes import peek_cassette, split_cassette
from ctxdbg.ingest.records.charset import Charset
from ctxdbg.ingest.records.files import records_in
from ctxdbg.ingest.records.jsonl import split_records
from ctxdbg.ingest.records.locations import STDIN
from ctxdbg.ingest.records.offsets import slices
from ctxdbg.ingest.records.prefix_cache import Resent
from ctxdbg.ingest.records.record import Damage, Record
from ctxdbg.ingest.records.streams import Progress, open_lines

__all__ = [
    "STDIN",
    "Charset",
    "Damage",
    "Progress",
    "Record",
    "Resent",
    "open_lines",
    "peek_cassette",
    "records_in",
    "slices",
    "split_cassette",
    "split_records",
]
