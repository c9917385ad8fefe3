import json

import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat

from tagsift import load
from tagsift._labels import to_tag_lists
from tests.data.formats import samples
from tests.data.formats.samples import TAGS, TRUTH, X
from tests.problems import over_tagged

NAMES = ["=1+1", "a, b", "música", "007"]


@pytest.fixture
def clean(tmp_path):
    features, _, truth = over_tagged(30)
    return samples.npz(tmp_path, X=features, Y=truth, label_names=NAMES)


def tag_sets(tags, data):
    return [set(row) for row in to_tag_lists(tags, data.label_names)]


def test_inspect_as_json_and_for_people(run, tmp_path):
    names = ["billing", "Biling"]
    path = samples.npz(tmp_path, X=X, candidates=TAGS, truth=TRUTH, label_names=names)
    expected = {"rows": 5, "features": 3, "labels": 2, "label_names": names}
    expected |= {"candidates_per_row": 1.2, "truth_per_row": 0.8, "rows_without_tags": 1}
    expected |= {"tag_counts": dict.fromkeys(names, 3), "rare_tags": names, "similar_tags": [names]}
    summary = json.loads(run("inspect", path, "--json").out)
    assert {key: summary[key] for key in expected} == expected
    page = run("inspect", path).out
    assert all(part in page for part in ("1.200", "Truth: 'truth'", "billing / Biling", "Rare"))
    assert (
        json.loads(run("inspect", path, "--json", "--ignore", "truth").out)["truth_per_row"] is None
    )


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".csv", ".tsv.gz", ".parquet"])
def test_corrupt_is_read_back_with_truth_and_names(run, clean, tmp_path, suffix):
    outs = [tmp_path / f"{name}{suffix}" for name in ("first", "again", "other")]
    for out, seed in zip(outs, (1, 1, 2), strict=True):
        assert run("corrupt", clean, "--candidates", 3, "--out", out, "--seed", seed).status == 0
    assert outs[0].read_bytes() == outs[1].read_bytes() != outs[2].read_bytes()
    before, after = load(clean), load(outs[0])
    assert tag_sets(after.truth, after) == tag_sets(before.candidates, before)
    assert (after.candidates.sum(axis=1) == np.maximum(3, after.truth.sum(axis=1))).all()
    np.testing.assert_allclose(after.X, before.X, rtol=1e-6)


def test_corrupt_writes_matlab_files_as_published_code_expects(run, clean, tmp_path):
    run("corrupt", clean, "--candidates", 2, "--out", tmp_path / "a.mat")
    shapes = {name: np.shape(value) for name, value in loadmat(tmp_path / "a.mat").items()}
    assert [shapes[n] for n in ("data", "partial_labels", "target")] == [(30, 8), (4, 30), (4, 30)]


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_corrupt_keeps_sparse_data_sparse(run, tmp_path, suffix):
    out = tmp_path / f"noisy{suffix}"
    report = run(
        "corrupt", samples.svmlight(tmp_path, TAGS), "--candidates", 2, "--out", out, "--json"
    )
    assert json.loads(report.out)["false_tags"] == 4
    assert json.loads(report.out)["files"] == [str(out)]
    data = load(out)
    assert all(map(sparse.issparse, (data.X, data.candidates, data.truth)))
    assert (data.X.toarray().tolist(), data.truth.toarray().tolist()) == (X.tolist(), TAGS.tolist())


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_corrupt_keeps_the_columns_of_a_table(run, tmp_path, suffix):
    rows = [
        f'T{n},"the printer, number {n}, is not working",{n / 2},{"abc"[n % 3]}\n' for n in range(9)
    ]
    path = samples.write(tmp_path / "tickets.csv", "id,text,hours,tags\n" + "".join(rows))
    run("corrupt", path, "--candidates", 2, "--out", tmp_path / f"noisy{suffix}")
    before, after = load(path), load(tmp_path / f"noisy{suffix}")
    assert after.ids == before.ids
    assert after.records.equals(before.records)
    np.testing.assert_array_equal(after.truth, before.candidates)


@pytest.mark.parametrize(
    ("count", "out", "message"),
    [
        (2, "a.arff", "no place for truth"),
        (5, "a.npz", "there are 4 tags"),
        (2, "set.npz", "input"),
    ],
)
def test_corrupt_refuses_and_writes_nothing(run, clean, tmp_path, count, out, message):
    before = clean.read_bytes()
    result = run("corrupt", clean, "--candidates", count, "--out", tmp_path / out)
    assert result.status == 2
    assert message in result.err
    assert (list(tmp_path.iterdir()), clean.read_bytes()) == ([clean], before)
