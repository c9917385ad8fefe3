"""Sift on Dask arrays of every layout, on Dask's scheduler in this process."""

import weakref

import numpy as np
import pytest
from scipy import sparse

import tagsift
from tagsift import InputError, Sift
from tagsift._arrays import dense
from tests.cluster.agreement import assert_same_fit, computed
from tests.problems import over_tagged

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

X, CANDIDATES, TRUTH = over_tagged(n_rows=1500, n_labels=5, spread=1.0)
VERIFIED = np.zeros_like(TRUTH)
VERIFIED[::40] = (2 * TRUTH - 1)[::40]


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def sift(**changes):
    return Sift(**{"n_centers": 60, "sample_size": 400, "random_state": 0} | changes)


def csr_blocks(array, chunks):
    meta = sparse.csr_array((0, 0), dtype=array.dtype)
    return da.from_array(array, chunks).map_blocks(sparse.csr_array, meta=meta)


def unknown_blocks(array, size):
    array = da.from_array(array, (size, -1))
    return array[da.ones(len(array), chunks=size, dtype=bool)]


@pytest.fixture(scope="module")
def in_memory():
    return sift().fit(X, CANDIDATES, verified=VERIFIED)


LAYOUTS = {
    "even": lambda: [da.from_array(a, (500, -1)) for a in (X, CANDIDATES, VERIFIED)],
    "uneven, empty and cut across": lambda: [
        da.from_array(X, ((0, 1, 700, 0, 799, 0), (3, 5))),
        da.from_array(CANDIDATES, ((400, 0, 1100), 2)),
        da.from_array(VERIFIED, -1),
    ],
    "sparse": lambda: [
        csr_blocks(X, (400, 3)),
        csr_blocks(CANDIDATES, (170, 2)),
        csr_blocks(VERIFIED, (1000, -1)),
    ],
    "unknown": lambda: [unknown_blocks(X, 400), unknown_blocks(CANDIDATES, 700), VERIFIED.tolist()],
    "labels here": lambda: [da.from_array(X, (400, -1)), CANDIDATES, sparse.coo_array(VERIFIED)],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_blocks_give_the_result_in_memory(layout, in_memory):
    blocks, candidates, verified = LAYOUTS[layout]()
    chunks = str(blocks.chunks)
    model = sift().fit(blocks, candidates, verified=verified)

    assert_same_fit(model, in_memory, blocks, X)
    assert sparse.issparse(model.confidence_.blocks[0].compute()) == (layout == "sparse")
    assert model.predict_tags(blocks) == model.predict_tags(X)
    assert model.score(blocks, candidates) == pytest.approx(model.score(X, CANDIDATES))
    assert str(blocks.chunks) == chunks


def test_wide_sparse_features_and_votes():
    wide = np.hstack([X * (abs(X) > 1.5), np.random.default_rng(0).random((len(X), 200)) < 0.01])
    votes = CANDIDATES + TRUTH * (np.arange(len(X)) % 3)[:, None]
    voters = np.full(len(X), 3)
    expected = sift().fit(sparse.csr_array(wide), CANDIDATES, votes=votes, voters=voters)
    blocks = csr_blocks(wide, (400, -1))
    model = sift().fit(
        blocks, CANDIDATES, votes=da.from_array(votes, 333), voters=da.from_array(voters, 250)
    )
    assert expected.predictor_.linear_weights is not None
    assert_same_fit(model, expected, blocks, sparse.csr_array(wide))


def test_rows_that_all_fit_in_the_sample_still_give_dask_arrays():
    blocks = da.from_array(X, (400, -1))
    model = sift(sample_size=2000).fit(blocks, CANDIDATES)
    assert_same_fit(model, sift(sample_size=2000).fit(X, CANDIDATES), blocks, X)


def test_features_in_memory_take_labels_on_dask(in_memory):
    model = sift().fit(X, csr_blocks(CANDIDATES, 400), verified=unknown_blocks(VERIFIED, 400))
    np.testing.assert_array_equal(dense(model.confidence_), in_memory.confidence_)


def test_few_blocks_are_alive_at_once_and_each_is_made_five_times():
    made, most_alive = [], []

    def block(start):
        rows = X[start : start + 50].copy()
        made.append(weakref.ref(rows))
        most_alive.append(sum(reference() is not None for reference in made))
        return rows

    parts = [da.from_delayed(dask.delayed(block)(at), (50, 8), float) for at in range(0, 1500, 50)]
    model = sift().fit(da.concatenate(parts), CANDIDATES)
    computed(model.confidence_)
    assert len(made) == 5 * len(parts)
    assert max(most_alive) <= 3


def test_the_saved_model_predicts_alike_and_leaves_the_rows_out(tmp_path):
    names = np.array(list("abcde"))
    model = sift().fit(da.from_array(X, (400, -1)), [list(names[row > 0]) for row in CANDIDATES])
    tagsift.save_model(model, tmp_path / "model")
    loaded = tagsift.load_model(tmp_path / "model")
    assert loaded.label_names_ == list("abcde")
    assert not hasattr(loaded, "confidence_")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def spoilt(array, value):
    array = array.astype(float)
    array[807, 2] = value
    return da.from_array(array, (400, -1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": spoilt(X, np.nan)}, "starts at row 800: X holds NaN at row 7, column 2"),
        ({"y": spoilt(CANDIDATES, 2)}, "starts at row 800: .* hold 2 at row 7, column 2"),
        ({"verified": spoilt(VERIFIED, 3)}, "starts at row 800: verified holds 3 at row 7"),
        ({"X": da.from_array(np.full(X.shape, "a", object), 400)}, "X must hold numbers"),
        ({"y": CANDIDATES[1:]}, r"same rows, but have \[1500, 1499\]"),
        ({"y": da.ones(1500)}, "must be matrices"),
        ({"y": None}, "requires y"),
        ({"verified": 1}, "same rows"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        sift().fit(**{"X": da.from_array(X, (400, -1)), "y": CANDIDATES} | arguments)


def test_bad_rows_to_predict_are_named(in_memory):
    with pytest.raises(InputError, match="expects 8 features"):
        in_memory.predict(da.ones((10, 7)))
    with pytest.raises(InputError, match=r"block 2 .*infinity at row 7"):
        in_memory.predict(spoilt(X, np.inf)).compute()


def test_a_dask_dataframe_is_not_quietly_brought_here():
    frame = pytest.importorskip("dask.dataframe").from_array(X)
    with pytest.raises(InputError, match="to_dask_array"):
        sift().fit(frame, CANDIDATES)
