"""Bytes → JSON records with their line numbers, from files as people really save them."""

from ctxdbg.records.cassettes import peek_cassette, split_cassette
from ctxdbg.records.charset import Charset
from ctxdbg.records.files import records_in
from ctxdbg.records.jsonl import split_records
from ctxdbg.records.locations import STDIN
from ctxdbg.records.offsets import slices
from ctxdbg.records.prefix_cache import Resent
from ctxdbg.records.record import Damage, Record
from ctxdbg.records.streams import Progress, open_lines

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
