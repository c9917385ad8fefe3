"""Sift on a cluster of separate processes, whole and with one killed in the middle of the fit."""

import os

import numpy as np
import psutil
import pytest

from tagsift import Sift
from tests.cluster.agreement import assert_same_fit
from tests.problems import over_tagged

pytestmark = pytest.mark.slow

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

X, CANDIDATES, _ = over_tagged(n_rows=6000, n_labels=6, n_features=16, spread=1.5)
BLOCK, N_BLOCKS = 500, 12
# To draw the sample, find near-copies, learn the tags, score them, and train the tagger.
PASSES = 5


def sift():
    return Sift(n_centers=100, sample_size=1500, random_state=0)


@pytest.fixture(scope="module")
def in_memory():
    return sift().fit(X, CANDIDATES)


def logged_blocks(log, fatal_read=None):
    """X, whose blocks note who makes them. The process that does the `fatal_read` is killed."""

    def read(block, block_id):
        number = 0
        while True:
            try:
                (log / str(number)).touch(exist_ok=False)
                break
            except FileExistsError:
                number += 1
        (log / str(number)).write_text(f"{os.getpid()} {block_id[0]}", encoding="utf-8")
        if number == fatal_read:
            psutil.Process().kill()
        return block

    return da.from_array(X, (BLOCK, -1)).map_blocks(read, meta=X[:0, :0])


def reads(log):
    """The process and the block of each read, in order."""
    entries = sorted(log.iterdir(), key=lambda entry: int(entry.name))
    return np.array([entry.read_text(encoding="utf-8").split() for entry in entries], dtype=int)


def test_separate_processes_give_the_result_in_memory(cluster, in_memory, tmp_path):
    model = sift().fit(logged_blocks(tmp_path), da.from_array(CANDIDATES, (700, -1)))

    assert_same_fit(model, in_memory, da.from_array(X, (BLOCK, -1)), X)
    assert len(reads(tmp_path)) == PASSES * N_BLOCKS
    assert set(reads(tmp_path)[:, 0]) == set(cluster.run(os.getpid).values())


def test_workers_hold_few_blocks_at_once(cluster):
    from distributed import SchedulerPlugin

    class BlockCounter(SchedulerPlugin):
        name, most = "blocks", 0

        def start(self, scheduler):
            self.scheduler = scheduler

        def transition(self, *_, **__):
            held = [t for t in self.scheduler.tasks.values() if t.state == "memory"]
            self.most = max(self.most, sum(task.nbytes == BLOCK // 2 * 16 * 8 for task in held))

    cluster.register_plugin(BlockCounter())
    blocks = da.random.default_rng(0).random(X.shape, chunks=(BLOCK // 2, -1))
    with pytest.warns(UserWarning, match="say too little"):
        sift().fit(blocks, CANDIDATES)
    most = cluster.cluster.scheduler.plugins["blocks"].most
    cluster.unregister_scheduler_plugin("blocks")
    assert 0 < most <= blocks.npartitions / 3


def test_a_worker_killed_in_the_last_pass_changes_nothing(cluster, in_memory, tmp_path):
    # By then the worker holds verdicts and partial sums, which are lost with it.
    last_pass = (PASSES - 1) * N_BLOCKS
    fatal_read = last_pass + 8
    workers = set(cluster.run(os.getpid).values())
    model = sift().fit(logged_blocks(tmp_path, fatal_read), CANDIDATES)

    done = reads(tmp_path)
    victim = done[fatal_read, 0]
    assert victim in workers
    assert not psutil.pid_exists(victim)
    lost = {block for pid, block in done[last_pass : fatal_read + 1] if pid == victim}
    assert done[fatal_read, 1] in lost & set(done[fatal_read + 1 :, 1])
    assert_same_fit(model, in_memory, da.from_array(X, (BLOCK, -1)), X)
    cluster.wait_for_workers(2)
