"""Real worker processes, here and on a Dask cluster."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from tagsift import InputError
from tagsift._cluster import connect
from tagsift.experiments.cells import Cell, Contender
from tagsift.experiments.running.grid import Runner
from tagsift.experiments.scoring import score_fold
from tests.experiments.estimators import Ridge

pytestmark = pytest.mark.slow

UNRULY = "tests.experiments.estimators:Unruly"


def unruly(problem, fault, **parameters):
    return Cell(problem, Contender(UNRULY, {"fault": fault, **parameters}))


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def workers_of(process):
    """Its children, but for the resource trackers, which last as long as Python does."""
    with suppress(psutil.NoSuchProcess):
        return {c for c in process.children() if "resource_tracker" not in str(c.cmdline())}
    return {"one that is just ending"}


def have_ended(pids):
    return eventually(lambda: not any(map(is_alive, pids)))


def coverage_here(problem):
    return score_fold(Ridge(), problem.data, problem.fold == 0).measures["coverage"]


def test_a_run_outlives_errors_and_crashes(problem, tmp_path):
    cells = [unruly(problem, fault) for fault in ["refuses", "crashes", "prints", "raises"]]
    before = workers_of(psutil.Process())
    refused, crashed, printed, raised = Runner(tmp_path, jobs=1).run(cells).values()

    assert raised.status == "failed"
    assert "ZeroDivisionError: out of luck (estimators.py, line" in raised.reason
    assert (refused.status, refused.reason) == ("refused", "Too many labels.")
    assert crashed.status == "failed"
    assert "EXIT(7)" in crashed.reason
    assert printed.folds[0]["coverage"] == pytest.approx(coverage_here(problem))
    assert workers_of(psutil.Process()) <= before


def test_a_killed_run_leaves_no_process_and_keeps_its_finished_cells(problem, tmp_path, run):
    data, pids, out = problem.data, tmp_path / "pids", tmp_path / "out"
    np.savez(tmp_path / "toy.npz", X=data.X, candidates=data.candidates, truth=data.truth)
    arguments = ["compare", tmp_path / "toy.npz", "--methods", UNRULY, "--out", out, "--jobs", "1"]
    arguments += ["--param", f"pids={str(pids)!r}", "--param", "fault=prints"]
    command = [sys.executable, "-m", "tagsift", *arguments, "--param", "fault=hangs"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as process:
        try:
            assert eventually(lambda: pids.exists() and any(out.glob("cells/*.json")))
            family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
        finally:
            process.kill()

    assert set(map(int, pids.read_text(encoding="utf-8").split())) < set(family)
    assert have_ended(family)
    assert "Results: 1 stored, 0 to run" in run(*arguments).err


def test_a_cluster_gives_the_same_results_and_keeps_time_limits(problem, tmp_path):
    pytest.importorskip("distributed")
    pids, lines = tmp_path / "pids", []
    cells = [unruly(problem, "prints"), unruly(problem, "hangs", pids=str(pids))]
    with connect("local", jobs=1) as client:
        settings = {"scheduler": client.scheduler.address, "log": lines.append}
        printed, hung = Runner(tmp_path, time_limit=1.5, **settings).run(cells).values()
        # The cluster is still up, and yet it keeps none of the run's processes.
        workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]
        assert eventually(lambda: not any(map(workers_of, workers)))
        sockets = [each for process in [psutil.Process(), *workers] for each in _sockets(process)]

    assert printed.folds[0]["coverage"] == pytest.approx(coverage_here(problem))
    assert hung.status == "timed out"
    assert have_ended(pids.read_text(encoding="utf-8").split())
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    Runner(tmp_path, time_limit=1.5, **settings).run(cells)
    assert lines[-1] == "Results: 2 stored, 0 to run."


def _sockets(process):
    return process.net_connections() if psutil.version_info >= (6,) else process.connections()


@pytest.mark.parametrize("address", ["", "locl"])
def test_a_scheduler_that_is_no_address_is_refused(address):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="not an address"), connect(address):
        pass
