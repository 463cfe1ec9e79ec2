import os
import signal
import socket
from pathlib import Path

import pytest

from ctxdbg.config import Config
from ctxdbg.ingest.formats.paths import expand
from ctxdbg.pipeline import cluster as our_cluster
from ctxdbg.pipeline.survey import survey
from tests.builders import write
from tests.fleet_builders import claude_log, leak, sessions_by_rule, two_releases, write_by_day

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A real scheduler, and two worker processes on loopback."""
    from distributed import Client, LocalCluster

    folder = str(tmp_path_factory.mktemp("dask"))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": folder}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def logs(in_small_steps):
    in_small_steps()
    write(claude_log("a", ["msg_01"]), "logs/a.jsonl")
    write(claude_log("b", ["msg_01", "msg_02"]), "logs/b.jsonl")
    return Path(write_by_day([*two_releases(), *leak()])).resolve()


@pytest.mark.parametrize("spelled", [str, Path.as_uri])
def test_a_cluster_gives_what_one_machine_does(cli, dask, logs, spelled):
    arguments = ("stats", spelled(logs), "--by", "release", "--json", "--no-cache")
    remote = cli(*arguments, "--cluster", dask.scheduler.address)
    assert remote.json == cli(*arguments, "--workers", "1").json
    assert sessions_by_rule(remote.json) == {"lost-fact": 8, "session-leak": 1, "cache-break": 16}


@pytest.mark.parametrize("step", ["Reading", "Scanning"])
def test_the_work_of_a_killed_worker_is_done_again(dask, logs, step):
    dask.wait_for_workers(2)
    pids, killed = dask.run(os.getpid), []

    def kill_the_busiest(now, *_):
        if now == step and not killed:
            held = dask.has_what()
            killed.append(max(held, key=lambda worker: len(held[worker])))
            assert held[killed[0]]
            os.kill(pids[killed[0]], signal.SIGKILL)

    def rows(**options):
        with survey(expand([str(logs)]), Config(cache=False), **options) as fleet:
            return list(fleet.sessions)

    assert rows(cluster=dask.scheduler.address, progress=kill_the_busiest) == rows(workers=1)
    assert killed[0] not in dask.nthreads()


def test_an_address_without_a_scheduler_is_named(cli, samples, monkeypatch):
    monkeypatch.setattr(our_cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = cli("stats", samples, "--cluster", address)
    assert (result.status, result.out) == (2, "")
    assert f"no Dask scheduler answers at {address}" in result.err
