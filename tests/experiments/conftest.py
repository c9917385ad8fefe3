import numpy as np
import pytest

from tagsift import Dataset
from tagsift.experiments.cells import Problem, join
from tagsift.experiments.running import grid, worker
from tests.problems import over_tagged


@pytest.fixture
def problem():
    return Problem("toy", Dataset(*over_tagged(60)), np.arange(60) % 3, n_folds=3, seed=0)


@pytest.fixture
def ran(monkeypatch):
    """Run cells in this process, which saves starting workers, and list those that ran."""
    cells_run = []

    def run_here(cells, settings, jobs):
        for cell in cells:
            cells_run.append(cell)
            yield cell, join(worker.run_fold(cell, fold) for fold in range(cell.problem.n_folds))

    monkeypatch.setattr(grid, "run_here", run_here)
    return cells_run
