import numpy as np
import pytest

from tagsift import Dataset
from tagsift.experiments.cells import Outcome, Problem
from tagsift.experiments.running import grid, worker
from tagsift.experiments.running.checksums import CodeReader
from tagsift.experiments.running.processes import Answer
from tests.problems import over_tagged


@pytest.fixture
def problem():
    return Problem("toy", Dataset(*over_tagged(60)), np.arange(60) % 3, n_folds=3, seed=0)


@pytest.fixture
def ran(monkeypatch):
    """Run cells in this process, which saves starting workers, and list those that ran."""
    cells_run = []

    def run_here(cells, orders, jobs):
        code = CodeReader()
        for cell in cells:
            cells_run.append(cell)
            answers = list(worker._answers(cell, code))
            folds = [content[0] for kind, content in answers if kind == "fold"]
            kind, reason = answers[-1]
            outcome = Outcome("done", folds) if kind == "fold" else Outcome(kind, reason=reason)
            yield cell, Answer(outcome, None)

    monkeypatch.setattr(grid, "run_here", run_here)
    return cells_run
