"""Bytes → JSON records with their line numbers, from files as people really save them."""

from ctxdbg.records.cutting import slices
from ctxdbg.records.opening import STDIN, Progress, open_lines
from ctxdbg.records.record import Damage, Record
from ctxdbg.records.resent import Resent
from ctxdbg.records.splitting import split_records
from ctxdbg.records.yaml_documents import peek_cassette, split_cassette

__all__ = [
    "STDIN",
    "Damage",
    "Progress",
    "Record",
    "Resent",
    "open_lines",
    "peek_cassette",
    "slices",
    "split_cassette",
    "split_records",
]
