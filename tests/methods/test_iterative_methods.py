"""What the methods that descend an objective promise beyond the common contract."""

import re
import tracemalloc
from ast import literal_eval

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from tagsift import DRAMA, FPML, MUSER, PMLFP, PMLLC, PMLLRS, PMLNI
from tagsift._errors import InputError
from tagsift.methods import checks
from tagsift.methods.registry import METHODS as REGISTRY
from tagsift.metrics import confidence_auc
from tests.problems import over_tagged

pytestmark = pytest.mark.filterwarnings("error")

METHODS = [DRAMA, FPML, MUSER, PMLFP, PMLLC, PMLLRS, PMLNI]
every_method = pytest.mark.parametrize("method", METHODS)


def seeded(method, **parameters):
    if "random_state" in method().get_params():
        parameters["random_state"] = 0
    return method(**parameters)


@every_method
def test_defaults_converge_and_drop_mostly_false_tags(method):
    X, candidates, truth = over_tagged(200, n_labels=6, n_features=12, noise=0.25)
    model = seeded(method).fit(X, candidates)
    dropped = candidates > model.credible_labels_
    assert model.n_iter_ == len(model.objective_history_) < model.max_iter
    assert dropped.sum() >= 30
    assert truth[dropped].mean() < truth[candidates > 0].mean() / 2
    assert confidence_auc(truth, candidates, model.confidence_) > 0.55
    assert (model.predict(X) == truth).mean() > (candidates == truth).mean()


@pytest.mark.parametrize("method", [DRAMA, FPML, MUSER, PMLFP, PMLLC])
def test_no_round_raises_the_objective(method):
    X, candidates, _ = over_tagged(noise=0.4, spread=1)
    history = seeded(method).fit(X, candidates).objective_history_
    assert np.diff(history).max() <= 1e-9
    assert history[-1] < history[0]


@every_method
def test_stopping_early_warns(method):
    X, candidates, _ = over_tagged()
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        assert seeded(method, max_iter=1).fit(X, candidates).n_iter_ == 1


@pytest.mark.parametrize("name", [name for name in REGISTRY if name != "sift"])
def test_each_parameter_is_described_with_its_default(name):
    estimator = REGISTRY[name].load()
    described = re.findall(r"^ +(\w+) : .*, default=(.*)$", estimator.__doc__, re.MULTILINE)
    assert {key: literal_eval(text) for key, text in described} == estimator().get_params()


@every_method
def test_every_number_is_checked(method):
    X, candidates, _ = over_tagged(10)
    for name in set(method().get_params()) - {"scale", "random_state"}:
        for value in (-1, "many"):
            with pytest.raises(InputError, match=f"^{name} must be"):
                method(**{name: value}).fit(X, candidates)


@every_method
def test_work_too_large_for_the_machine_is_refused(method, monkeypatch):
    monkeypatch.setattr(checks, "machine_memory", lambda: 10_000)
    with pytest.raises(InputError, match=f"{method.__name__} needs about"):
        method().fit(*over_tagged()[:2])


@every_method
def test_wide_sparse_features_are_never_filled_in(method):
    _, candidates, truth = over_tagged(300, n_labels=3)
    words = sparse.random_array((300, 30_000), density=5e-4, rng=0)
    X = sparse.hstack([sparse.csr_array(truth), words], format="csr")
    seeded(method).fit(X[:20], candidates[:20])  # compiles the kernels
    tracemalloc.start()
    try:
        model = seeded(method).fit(X[:250], candidates[:250])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 250 * 30_000 / 3
    assert model.score(X[250:], truth[250:]) > 0.9


@every_method
@pytest.mark.parametrize(
    "case", ["one row", "one label", "no tags", "all tags", "no features vary", "clean tags"]
)
def test_degenerate_problems_converge(method, case):
    X, candidates, truth = over_tagged(30)
    X, candidates = {
        "one row": (X[:1], candidates[:1]),
        "one label": (X, candidates[:, :1]),
        "no tags": (X, 0 * candidates),
        "all tags": (X, 0 * candidates + 1),
        "no features vary": (0 * X, candidates),
        "clean tags": (truth, truth),
    }[case]
    model = seeded(method).fit(X, candidates)
    assert np.isfinite(model.decision_function(X)).all()
    assert_array_equal(model.credible_labels_.any(axis=1), candidates.any(axis=1))
    assert model.predict(X).any() <= candidates.any()


@pytest.mark.parametrize("method", [DRAMA, FPML, MUSER, PMLFP, PMLLC, PMLLRS])
def test_penalties_do_not_depend_on_the_unit_of_unscaled_features(method):
    X, candidates, _ = over_tagged(60)
    small, large = (
        seeded(method, scale=False).fit(unit * X, candidates).decision_function(unit * X)
        for unit in (1, 1024)
    )
    assert_allclose(small, large, atol=1e-6)


def test_pml_ni_finds_the_feature_behind_a_false_tag():
    rng = np.random.default_rng(0)
    X = rng.choice([0, 1], size=(400, 6))
    candidates = np.tile(X[:, :1], 8)  # eight tags follow the first feature: weights of rank 1
    candidates[:, 3] |= X[:, 5]
    model = PMLNI(rank_penalty=20, noise_penalty=10).fit(X, candidates)
    assert np.abs(model.noise_coef_).argmax() == np.ravel_multi_index((3, 5), (8, 6))
    assert_array_equal(model.credible_labels_[:, 3], X[:, 0] | (candidates.sum(axis=1) == 1))
