import json

import numpy as np
import pandas as pd
import pytest

from tagsift import Dataset, evaluate, metrics
from tagsift.cli.compare import _sweeps
from tagsift.experiments.planning import make_contenders
from tagsift.experiments.reporting import comparison
from tests.experiments.estimators import Ridge, Tunable
from tests.problems import over_tagged

RIDGE, UNRULY = "tests.experiments.estimators:Ridge", "tests.experiments.estimators:Unruly"
TUNABLE = "tests.experiments.estimators:Tunable"
X, _, TRUTH = over_tagged(90, n_labels=5)


@pytest.fixture
def compare(run, ran, tmp_path):
    np.savez(tmp_path / "$a_{.npz", X=X, candidates=TRUTH)
    return lambda *options: run(
        "compare", tmp_path / "$a_{.npz", "--out", tmp_path / "out", *options
    )


def test_a_sweep_over_noise_levels(compare, ran, tmp_path, monkeypatch):
    # Plots are slow, and those of one measure show that each kind is drawn.
    monkeypatch.setattr(comparison, "_MAIN", ["average_precision"])
    outcome = compare("--methods", RIDGE, "--param", "sign=1,-1", "--candidates", "2,3,9")
    out = tmp_path / "out"

    assert outcome.status == 0
    assert "left out at 9 candidates" in outcome.err
    assert ran[0].problem is ran[1].problem
    expected = evaluate(Dataset(X, TRUTH), Ridge(), candidates=3).metrics["coverage"]
    cell = pd.read_csv(out / "results.csv").iloc[2]
    assert (cell.coverage, cell.coverage_std) == pytest.approx(tuple(expected.values()))
    assert len(pd.read_csv(out / "folds.csv")) == 20
    # Reversed scores lose on every metric, whichever way it points.
    assert pd.read_csv(out / "tables/win_tie_loss.csv").iloc[-1].tolist() == ["Total", "10/0/0"]
    assert pd.read_csv(out / "tables/friedman.csv").iloc[0, -2:].tolist() == [1, 2]
    plots = {path.stem.removesuffix("_average_precision") for path in out.glob("plots/*.png")}
    assert plots == {"critical_difference", "noise", "sweep_sign"}


def test_an_own_estimator_goes_through_tuning_noise_repeats_and_latex(
    compare, ran, tmp_path, monkeypatch
):
    monkeypatch.setattr(comparison, "_MAIN", [])
    options = ["--methods", f"{TUNABLE},{RIDGE}", "--param", f"{RIDGE}.sign=-1", "--tune"]
    options += ["--noise", "flip:0.2,features:1", "--folds", 2, "--json"]
    outcome, out = compare(*options, "--repeats", 2), tmp_path / "out"

    expected = evaluate(
        Dataset(X, TRUTH), Tunable(), folds=2, noise="flip:0.2", repeats=2, tune=True
    )
    cell = json.loads(outcome.out)["cells"][0]
    assert (cell["noise"], cell["measured"]["micro_f1"]) == (
        "flip:0.2",
        expected.metrics["micro_f1"],
    )
    assert f"{RIDGE} declares no tuning_grid" in outcome.err

    *_, first, _, _, ranks, record = (
        (out / "tables/average_precision.tex").read_text().splitlines()[:-3]
    )
    mean, std = expected.metrics["average_precision"].values()
    assert rf"flip:0.2 & \textbf{{{mean:.3f} $\pm$ {std:.3f}}} & " in first
    assert first.endswith(r"\rlap{\,$\bullet$} \\")
    assert ranks == r"Mean rank &  & \textbf{1.000} & 2.000 \\"
    assert record == r"Wins/ties/losses &  &  & 2/0/0 \\"

    fold = pd.read_csv(out / "folds.csv").query("repeat == 2").iloc[0]
    assert fold.chosen == "alpha={alpha}, sign=1".format(**expected.chosen[2])
    with np.load(out / fold.scores) as stored:
        np.testing.assert_array_equal(stored["truth"], TRUTH[stored["rows"]])
        assert metrics.coverage(stored["truth"], stored["scores"]) == expected.folds[2]["coverage"]
    assert "Results: 8 stored, 4 to run" in compare(*options, "--repeats", 3).err


def test_failed_cells_and_noisy_scores_are_marked(compare):
    outcome = compare("--methods", UNRULY, "--param", "fault=prints,raises")
    assert outcome.status == 0
    assert "| failed" in outcome.out
    assert "out of luck" in outcome.out
    assert "noisy tags" in outcome.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--methods", "nope"], "no method 'nope'"),
        (["--methods", ","], "--methods is empty"),
        (["--methods", RIDGE, "--param", "depth=1"], "has alpha, sign"),
        (["--methods", RIDGE, "--param", "br.scale=1"], "not among --methods"),
        (["--methods", RIDGE, "--candidates", "many"], "--candidates many"),
        (["--methods", RIDGE, "--candidates", "9"], "a_{.npz"),
        (["--methods", RIDGE, "--noise", "flip:20"], "from 0 to 1"),
        (["--methods", RIDGE, "--folds", "3,4"], "one for each"),
        (["--methods", RIDGE, "--folds", "absent.csv"], "--folds absent.csv"),
        (["--methods", RIDGE, "--time-limit", "0"], "--time-limit 0"),
        (["--methods", RIDGE, "--jobs", "0"], "--jobs 0"),
        (["--methods", UNRULY, "--param", "fault=refuses"], "No method finished on any data set"),
    ],
)
def test_mistakes_get_one_message(compare, options, message):
    outcome = compare(*options)
    assert outcome.status == 2
    assert message in outcome.err


def test_a_users_own_folder_of_plots_is_not_replaced(compare, ran, tmp_path):
    (tmp_path / "out/plots").mkdir(parents=True)
    assert "would be replaced" in compare("--methods", RIDGE).err
    assert not ran


def test_values_are_split_outside_brackets():
    sweeps = _sweeps(["a=(1,2),(3,4)", "b=x-y,none", "b=1e-3", "c='p,q'"])
    assert sweeps == {"a": [(1, 2), (3, 4)], "b": ["x-y", None, 0.001], "c": ["p,q"]}


def test_a_parameter_reaches_the_methods_that_have_it_unless_one_is_named():
    sweeps = {f"{RIDGE}.alpha": [5], "alpha": [1, 2], "fault": ["prints"]}
    assert [each.parameters for each in make_contenders([RIDGE, UNRULY], sweeps)] == [
        {"alpha": 5},
        {"alpha": 1, "fault": "prints"},
        {"alpha": 2, "fault": "prints"},
    ]
