import importlib
import json
import math
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tagsift import InputError, TagsiftWarning
from tagsift.experiments.cells import Cell, Contender, Outcome
from tagsift.experiments.measures import METRICS
from tagsift.experiments.running import grid, worker
from tagsift.experiments.running.grid import Runner
from tagsift.experiments.running.store import CellStore
from tagsift.migrations.cells import versions_that_matter

pytestmark = pytest.mark.slow

RIDGE = Contender("tests.experiments.estimators:Ridge")


def test_a_stored_cell_comes_back_without_running(problem, ran, tmp_path):
    cells = [Cell(problem, RIDGE)]
    assert Runner(tmp_path).run(cells) == Runner(tmp_path).run(cells)
    assert len(ran) == 1
    (file,) = tmp_path.glob("*.json")
    record = json.loads(file.read_text(encoding="utf-8"))
    inputs = record["inputs"]
    assert (inputs["seed"], inputs["parameters"]["alpha"]) == (0, "1.0")
    assert record["outcome"]["versions"]["numpy"] == np.__version__


def test_a_cell_runs_again_when_any_input_changes(problem, ran, tmp_path, monkeypatch):
    data = problem.data
    changes = [
        {"X": data.X + 1e-9},
        {"X": sparse.csr_array(data.X)},
        {"X": sparse.csr_array(data.X * 2)},
        {"candidates": data.truth},
        {"truth": data.candidates},
        {"votes": data.candidates},
        {"annotations": pd.DataFrame({"row": [0], "labeller": ["ann"], "tag": ["0"]})},
        {"records": pd.DataFrame({"text": ["a"] * 60})},
        {"records": pd.DataFrame({"text": ["b"] * 60})},
    ]
    problems = [replace(problem, data=replace(data, **change)) for change in changes]
    problems += [replace(problem, **change) for change in [{}, {"seed": 1}, {"n_folds": 2}]]
    problems.append(replace(problem, fold=problem.fold[::-1]))
    cells = [Cell(each, RIDGE) for each in problems]
    cells.append(Cell(problem, replace(RIDGE, parameters={"alpha": 2})))
    cells += [Cell(problem, replace(RIDGE, grid={"alpha": [1, top]})) for top in (2, 3)]
    Runner(tmp_path).run(cells)
    assert len(list(tmp_path.glob("*.json"))) == len(cells)

    monkeypatch.setattr(grid, "version_of", lambda library: "99")
    with pytest.warns(TagsiftWarning, match="other code"):
        Runner(tmp_path).run(cells[:1])
    assert len(ran) == len(cells) + 1


def test_editing_a_module_that_a_users_estimator_imports_runs_it_again(
    problem, ran, tmp_path, monkeypatch
):
    package = tmp_path / "my_methods"
    package.mkdir()
    sources = {
        "model": "from tests.experiments.estimators import Ridge\nfrom . import helper\n"
        "class Mine(Ridge): pass\n",
        "helper": "CUT = 1\n",
        "unused": "CUT = 1\n",
    }
    for name, source in sources.items():
        (package / f"{name}.py").write_text(source, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.invalidate_caches()

    def runs_after(name, source):
        (package / f"{name}.py").write_text(source, encoding="utf-8")
        ran.clear()
        worker._checksum_when_loaded.cache_clear()  # As in a new process.
        Runner(tmp_path / "cells").run([Cell(problem, Contender("my_methods.model:Mine"))])
        return bool(ran)

    assert runs_after("helper", "CUT = 1\n")
    assert not runs_after("helper", '"""Words."""\nCUT = 1  # More words.\n')
    assert not runs_after("unused", "CUT = 2\n")
    assert runs_after("helper", "CUT = 2\n")
    assert runs_after("model", sources["model"] + "Mine.cut = 2\n")
    for name in [name for name in sys.modules if name.startswith("my_methods")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:200],
        lambda text: "[]",
        lambda text: "\0" * 10,
        lambda text: text.replace('"coverage": 0.', '"coverage": 0.9'),
    ],
)
def test_a_damaged_cell_is_recomputed(problem, ran, tmp_path, damage):
    cell = Cell(problem, RIDGE)
    before = Runner(tmp_path).run([cell])[cell]
    (file,) = tmp_path.glob("*.json")
    file.write_text(damage(file.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.warns(TagsiftWarning, match="damaged"):
        after = Runner(tmp_path).run([cell])[cell]
    assert (len(ran), after.estimate("coverage")) == (2, before.estimate("coverage"))


def test_a_new_measure_is_taken_from_the_stored_scores(problem, ran, tmp_path, monkeypatch):
    cell, expected = Cell(problem, RIDGE), worker.run_fold(Cell(problem, RIDGE), 1).folds[0]
    with monkeypatch.context() as earlier:
        earlier.delitem(METRICS, "macro_f1")
        assert "macro_f1" not in Runner(tmp_path).run([cell])[cell].folds[1]
    assert Runner(tmp_path).run([cell])[cell].folds[1]["macro_f1"] == expected["macro_f1"]
    assert len(ran) == 1


def test_cells_of_format_1_are_reused_under_the_libraries_that_made_them(
    run, ran, tmp_path, monkeypatch
):
    case = Path(__file__).parents[1] / "compatibility/stored/0.1.0/cells-compare"
    shutil.copytree(case / "cells", tmp_path / "cells")
    (tmp_path / "cells/.tagsift").touch()
    record = json.loads(next(case.glob("cells/pml-ni-*")).read_bytes())

    def compare(versions, *options):
        monkeypatch.setattr(grid, "version_of", versions.get)
        options += ("--methods", "pml-ni", "--folds", 2, "--out", tmp_path, "--json")
        return run("compare", case / "data.npz", *options)

    versions = record["inputs"]["versions"] | {"tagsift": "later"}
    outcome = compare(versions)
    seconds = json.loads(outcome.out)["cells"][0]["measured"]["seconds"]["mean"]
    assert seconds == pytest.approx(np.mean([f["seconds"] for f in record["outcome"]["folds"]]))
    assert "lack macro_f1" in outcome.err
    assert not ran
    compare(versions, "--tune")
    compare(versions, "--param", "scale=false")
    compare(versions | {"numpy": "1.0"})
    assert len(ran) == 3
    # Reuse is right only while the method still gives what it gave.
    again = worker.run_fold(ran[-1], 0).folds[0]
    for name in ("ranking_loss", "hamming_loss", "verdict_f1", "confidence_auc"):
        assert again[name] == pytest.approx(record["outcome"]["folds"][0][name])


def test_cells_of_the_second_release_are_reused_by_a_later_one(run, ran, tmp_path, monkeypatch):
    case = Path(__file__).parents[1] / "compatibility/stored/0.2.0/cells-compare"
    shutil.copytree(case / "cells", tmp_path / "cells")
    (tmp_path / "cells/.tagsift").touch()
    versions = json.loads(next(case.glob("cells/*.json")).read_bytes())["outcome"]["versions"]
    monkeypatch.setattr(grid, "version_of", (versions | {"tagsift": "later"}).get)
    run("compare", case / "data.npz", "--methods", "pml-ni,ml-knn", "--folds", 2, "--out", tmp_path)
    assert (tmp_path / "results.csv").exists()
    assert not ran
    assert versions_that_matter("sift", versions) == versions


def test_a_cell_of_a_newer_format_is_refused(tmp_path):
    store = CellStore(tmp_path)
    store.put({"method": "br"}, Outcome("done"), {})
    (file,) = tmp_path.glob("*.json")
    file.write_text('{"format": "tagsift-cell", "version": 3}', encoding="utf-8")
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        store.get({"method": "br"})


def test_an_undefined_measure_survives_as_strict_json(tmp_path):
    store = CellStore(tmp_path)
    store.put({"method": "br"}, Outcome("done", [{"coverage": math.nan}]), {})
    assert "NaN" not in next(tmp_path.glob("*.json")).read_text(encoding="utf-8")
    assert math.isnan(store.get({"method": "br"}).folds[0]["coverage"])


@pytest.mark.parametrize(
    ("status", "new_limit", "settles"),
    [
        ("done", 1, True),
        ("timed out", 10, True),
        ("timed out", 11, False),
        ("timed out", None, False),
        ("failed", 10, False),
        ("refused", 10, False),
    ],
)
def test_an_unfinished_cell_is_tried_again_if_it_now_has_a_chance(status, new_limit, settles):
    assert Outcome(status, time_limit=10).settles(new_limit) is settles
