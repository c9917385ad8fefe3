from unittest.mock import Mock

import pytest

from tagsift.experiments.running import worker
from tagsift.solvers import learners


@pytest.mark.parametrize("method", ["particle-vls", "particle-map", "mili", "br", "clr", "lift"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_toy_problem_reaches_the_compiled_solver(method, is_sparse, monkeypatch):
    solver = Mock(side_effect=RuntimeError)
    monkeypatch.setattr(learners, "fit_svms", solver)
    worker.warm_up.__wrapped__(method, is_sparse)
    assert solver.called
