"""Files that earlier releases wrote. They are never written again: today's code has to keep up with them."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as parquet
import pytest

import ctxdbg
from tests.commands import COMMANDS, SHOPPING

RELEASED = Path(__file__).parent / "released"
FIRST = RELEASED / "0.1.0"


def typed_keys(value, path=""):
    """Every path into a document, with the JSON type found there. Null stands for any type."""
    if isinstance(value, dict) and path.endswith(
        ".rules"
    ):  # Its keys are rule ids, which depend on the trace.
        return typed_keys(list(value.values()), path)
    if isinstance(value, dict):
        return set().union(*(typed_keys(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return set().union(*(typed_keys(item, f"{path}[]") for item in value))
    return set() if value is None else {(path, "float" if type(value) is int else type(value).__name__)}


@pytest.mark.parametrize(
    "document", sorted(RELEASED.glob("*/json/*.json")), ids=lambda path: f"{path.parts[-3]}-{path.stem}"
)
def test_json_keeps_every_key_and_its_type(document, cli, samples):
    shutil.copytree(samples, "sample_traces")
    today = cli(*COMMANDS[document.stem].split(), "--json").json
    assert typed_keys(json.loads(document.read_bytes())) - typed_keys(today) == set()


@pytest.mark.parametrize("name", ["recording.jsonl", "export.jsonl"])
def test_a_stored_trace_opens_whole(name):
    (session,) = ctxdbg.load(FIRST / name).sessions
    first, second = session.main.turns
    blocks = list(second.snapshot.blocks())
    assert (session.id, second.previous, second.call.reply.usage.input) == ("s1", first, 660)
    assert [block.kind for block in blocks] == [
        *("tool_definition", "text", "text", "media"),
        *("reasoning", "tool_call", "tool_result"),
    ]
    assert (blocks[3].media.width, blocks[4].signature, blocks[6].failed) == (1, "c2lnbmVk", True)
    assert [(mark.position, mark.ttl) for mark in second.call.request.cache_marks] == [(-1, "1h")]


def test_an_export_is_written_as_it_was(cli):
    cli("export", FIRST / "recording.jsonl", "-o", "again.jsonl")
    assert Path("again.jsonl").read_bytes() == (FIRST / "export.jsonl").read_bytes()


def test_a_baseline_still_passes_the_traces_that_it_was_written_from(cli, samples):
    assert cli("check", samples).status == 1
    assert cli("check", samples, "--baseline", RELEASED / "0.2.0/baseline.json").status == 0


def test_a_first_release_baseline_still_excuses_every_error_that_it_knows(cli, samples):
    stored = json.loads((FIRST / "baseline.json").read_text())["recordings"]
    errors = [f for recording in stored for f in recording["findings"] if f["severity"] == "error"]
    result = cli("check", samples, "--baseline", FIRST / "baseline.json", "--fail-on", "error", "--json")
    assert (result.status, result.json["known"] >= len(errors) > 0) == (0, True)


def test_a_configuration_with_every_setting_still_applies(cli, samples):
    shutil.copytree(samples, "sample_traces")
    report = cli("inspect", SHOPPING, "--json", "--config", FIRST / "configuration.toml").json
    assert report["turns"][0]["window"] == 128_000
    assert any(f["rule"] == "lost-fact" and "6000" in f["message"] for f in report["findings"])


@pytest.mark.parametrize("table", ["sessions", "turns", "findings"])
def test_parquet_tables_keep_every_column_and_their_version(table, cli, samples):
    cli("stats", samples, "-o", "tables")
    stored = parquet.read_schema(RELEASED / f"0.2.0/tables/{table}.parquet")
    today = parquet.read_schema(f"tables/{table}.parquet")
    assert {(field.name, field.type) for field in stored} <= {(field.name, field.type) for field in today}
    assert today.metadata[b"ctxdbg.tables"] == stored.metadata[b"ctxdbg.tables"]
