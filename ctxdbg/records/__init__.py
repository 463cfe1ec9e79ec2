"""Bytes → JSON records with their line numbers, from files as people really save them."""

from ctxdbg.records.opening import STDIN, Progress, open_lines
from ctxdbg.records.record import Damage, Record
from ctxdbg.records.resent import Resent
from ctxdbg.records.splitting import split_records

__all__ = ["STDIN", "Damage", "Progress", "Record", "Resent", "open_lines", "split_records"]
