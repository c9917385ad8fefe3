import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import minmax_scale

from tagsift.experiments.cells import Contender
from tagsift.experiments.papers import public_sets
from tagsift.experiments.papers.published import Row, particle_sets, particle_wins, read_paper
from tagsift.experiments.papers.reproduction import PAPERS_THRESHOLD, SWEPT_METHOD, _contenders
from tagsift.methods.registry import METHODS, make_method
from tests.experiments.estimators import Ridge
from tests.problems import over_tagged


@pytest.mark.parametrize(("name", "rows", "tables"), [("particle", 37, 2), ("mili", 16, 3)])
def test_the_published_tables_are_whole(name, rows, tables):
    paper = read_paper(name)
    assert len(paper.figures) == rows * tables * 7
    assert set(paper.methods) <= set(METHODS)
    assert set(paper.sets) <= set(public_sets.SETS)


def test_particles_tables_agree_with_each_other():
    levels = [
        Row(name, float(level))
        for name, sizes in particle_sets().items()
        for level in sizes["candidates_per_row"].split()
    ]
    assert levels == read_paper("particle").rows
    counts = [[cell.split("/") for cell in row.values()] for row in particle_wins().values()]
    counts = np.array(counts, dtype=int).reshape(2, 6, 5, 3)
    assert (counts[:, :5].sum(axis=-1) == 37).all()
    assert (counts[:, :5].sum(axis=1) == counts[:, 5]).all()


@pytest.mark.parametrize("name", ["particle", "mili"])
def test_the_published_figures_are_those_in_the_papers(name, shared_data):
    text = next(shared_data.parent.glob(f"papers/{name}*.txt")).read_text(encoding="utf-8")
    lines = [re.findall(r"\.\d{3}", line) for line in text.splitlines() if "\t" in line]
    printed = [float(number) for line in lines if len(line) == 14 for number in line]
    assert printed == [number for pair in read_paper(name).figures.values() for number in pair]


def test_the_sweep_shares_the_default_cell_only_because_that_is_the_papers_threshold():
    assert make_method(SWEPT_METHOD).threshold == PAPERS_THRESHOLD


def test_particle_and_its_two_rivals_get_one_learner_and_one_scaling():
    X, candidates, _ = over_tagged(30)
    methods = ["particle-vls", "particle-map", "clr", "lift"]
    models = [_contenders(name)[0].build(0).fit(X, candidates) for name in methods]
    assert {(model.estimator, model.C) for model in models} == {(None, 1)}
    for model in models:
        np.testing.assert_allclose(model.scaling_(X), minmax_scale(X), atol=1e-12)


@pytest.mark.parametrize("folder", [".", "benchmarks"])
def test_the_right_public_files_are_picked(shared_data, folder, monkeypatch):
    monkeypatch.setattr(public_sets, "_read", lambda name, paths: None)
    found, _ = public_sets.find_sets(shared_data / folder, public_sets.SETS)
    assert {name: [path.name for path in each.paths] for name, each in found.items()} == {
        "mirflickr": ["mirflickr_5000.mat"],
        "yeastbp": ["YeastBP.mat"],
        "emotions": ["emotions.arff"],
        "scene": ["scene-train.arff", "scene-test.arff"],
        "yeast": ["yeast.arff"],
        "enron": ["enron.arff"],
        "corel5k": ["Corel5k-sparse.arff"],
        "cal500": ["cal500.arff"],
    }


@pytest.fixture
def reproduce(run, ran, tmp_path, monkeypatch):
    """The command on small files under the public sets' names, with one quick method for all."""
    monkeypatch.setattr(Contender, "build", lambda self, seed: Ridge())
    X, candidates, truth = over_tagged(60, n_labels=6)
    folder = tmp_path / "data" / "deep"
    folder.mkdir(parents=True)
    np.savez(folder / "Music-Style.npz", X=X, candidates=candidates, truth=truth)
    np.savez(folder / "scene-train.npz", X=X[:40], candidates=truth[:40])
    np.savez(folder / "scene-test.npz", X=X[40:], candidates=truth[40:])
    np.savez(folder / "mirflickr.npz", X=X, candidates=candidates)
    folders = ["--data", tmp_path / "data", "--out", tmp_path / "out"]
    return lambda *arguments: run("reproduce", *arguments, *folders)


def test_particles_tables_on_supplied_sets(reproduce, ran, tmp_path):
    outcome = reproduce("particle", "--methods", "particle-vls,lift")
    summary = (tmp_path / "out/summary.md").read_text(encoding="utf-8")

    assert (outcome.status, outcome.out) == (0, summary)
    assert len(ran) == 4 * 2 + 2 * 5
    assert "scene: Another variant of the set: 60 rows, not 2,407" in summary
    assert "has no true labels" in summary
    assert "pml_music_emotion.zip" in summary
    assert "| 0/20/0 (164/4/17)" in summary
    table = pd.read_csv(tmp_path / "out/tables/table4_average_precision.csv")
    scene = table[(table.Data == "scene †") & (table.Candidates == 3)].set_index("Source").lift
    cells = pd.read_csv(tmp_path / "out/results.csv").set_index(["data", "candidates", "method"])
    assert scene.to_dict() == {
        "measured": pytest.approx(cells.average_precision["scene", "3", "lift"]),
        "published": 0.853,
    }
    assert (tmp_path / "out/plots/figure2_threshold.png").exists()


def test_milis_tables_as_json(reproduce):
    result = json.loads(reproduce("mili", "--methods", "mili,muser", "--json").out)
    ours, papers, cell = result["cells"]
    assert (ours["method"], papers["method"]) == ("mili", "mili (rule=paper)")
    assert ours["published"] == papers["published"] != cell["published"]
    assert cell["published"]["coverage"] == {"mean": 0.216, "std": 0.006}
    assert "not 6.04" in cell["not_comparable"]
    assert len(result["missing"]) == 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sets", "image"], "holds none"),
        (["--sets", "enron"], "this paper has only"),
        (["--methods", "sift"], "this paper has only"),
    ],
)
def test_nothing_to_run_gets_one_message(reproduce, options, message):
    outcome = reproduce("particle", *options)
    assert outcome.status == 2
    assert message in outcome.err
