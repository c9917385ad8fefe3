import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.dummy import DummyClassifier

from tagsift import BinaryRelevance, load
from tagsift.methods.fitting import fit_dataset


@pytest.mark.parametrize(
    ("name", "shape", "per_row", "true_per_row"),
    [
        ("benchmarks/emotions.arff", (593, 6), 1.868, None),
        ("benchmarks/scene-train.arff", (1211, 6), 1.062, None),
        ("benchmarks/Corel5k-sparse.arff", (5000, 374), 3.522, None),
        ("formats/Music.arff", (592, 6), 1.870, None),
        ("formats/Enron.arff.bz2", (1702, 53), 3.378, None),
        ("formats/medical.arff", (978, 45), 1.245, None),
        ("formats/emotions10-train.arff", (391, 6), 1.813, None),
        ("formats/birds-train.arff", (322, 19), 1.059, None),
        ("formats/hierarchical-train.arff", (800, 364), 7.130, None),
        ("formats/yeast_test.txt", (917, 14), 4.252, None),
        ("formats/yeast_data.csv", (2417, 14), 4.237, None),
        ("benchmarks/mirflickr_5000.mat", (5000, 7), 3.353, 1.771),
        ("benchmarks/YeastBP.mat", (6139, 217), 5.925, 5.537),
        ("formats/enron.mat", (1702, 53), 3.378, None),
        ("formats/emotions_XY.mat", (593, 6), 1.868, None),
        ("formats/emotions_train_test.mat", (593, 6), 1.868, None),
        ("formats/emotions_v73.mat", (593, 6), 1.868, None),
        ("formats/bibtex_struct.mat", (7395, 159), 2.402, None),
    ],
)
def test_each_file_gives_its_known_figures(shared_data, name, shape, per_row, true_per_row):
    data = load(shared_data / name)
    assert (data.candidates.shape, data.X.shape[0]) == (shape, shape[0])
    assert round(data.candidates.sum() / shape[0], 3) == per_row
    assert true_per_row == (None if data.truth is None else round(data.truth.sum() / shape[0], 3))
    assert np.isfinite(data.X.sum())
    assert sparse.issparse(data.X) == any(w in name for w in ("sparse", "Enron", "medical", ".txt"))


def test_arff_and_matlab_copies_of_one_set_agree(shared_data):
    arff = load(shared_data / "benchmarks/emotions.arff")
    matlab = load(shared_data / "formats/emotions_XY.mat")
    np.testing.assert_allclose(arff.X, matlab.X)
    np.testing.assert_array_equal(arff.candidates, matlab.candidates)


def test_svmlight_agrees_with_scikit_learn(shared_data):
    path = shared_data / "formats/yeast_test.txt"
    X, labels = load_svmlight_file(str(path), multilabel=True)
    data = load(path)
    np.testing.assert_array_equal(data.X.toarray(), X.toarray())
    assert [tuple(np.flatnonzero(row)) for row in data.candidates.toarray()] == labels


def test_unknown_labels_serve_for_prediction_only(shared_data, run):
    path = shared_data / "formats/Music_missing_classes.arff"
    refusal = run("inspect", path)
    assert refusal.status == 2
    assert "every label is unknown" in refusal.err
    known = load(shared_data / "formats/Music.arff")
    model = fit_dataset(BinaryRelevance(estimator=DummyClassifier()), known)
    np.testing.assert_array_equal(load(path, model=model).X, known.X)


def test_many_valued_targets_are_refused(shared_data, run):
    refusal = run("inspect", shared_data / "formats/solar_flare.arff")
    assert (refusal.status, refusal.out, refusal.err.count("\n")) == (2, "", 1)
    assert "solar_flare.arff, line 3: the label 'c-class' has more than two values" in refusal.err
