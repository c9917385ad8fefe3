import json
import re
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import zscore

import tagsift
from tagsift import Dataset
from tagsift._arrays import dense
from tagsift.auditing.judging.counts import Counts
from tagsift.auditing.report import review
from tagsift.auditing.report.confusions import confusions
from tagsift.auditing.report.evidence import Evidence
from tagsift.auditing.report.queue import review_order
from tests.auditing.examples import Dictated, dictated_data, example_data

pytestmark = pytest.mark.filterwarnings("ignore:No model.tagsift")


def page_of(result, folder):
    result.save(folder)
    page = (folder / "report.html").read_text(encoding="utf-8")
    return page, json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def counts_of(candidates, confidence):
    return tagsift.audit(Dataset(confidence, candidates), Dictated())._findings.counts


def test_the_queue_favours_doubt_and_moves_between_tags():
    tags = np.arange(400) % 4
    confidence = np.where(np.arange(400) < 200, 0.5, 0.001)
    order = review_order(tags, confidence)
    assert sorted(order) == list(range(400))
    assert (confidence[order[:100]] == 0.5).mean() > 0.95
    assert set(tags[order[:4]]) == {0, 1, 2, 3}


def test_the_queue_soon_asks_about_a_common_tag_that_the_model_never_doubts():
    tags = np.repeat([0, 1], 500)
    order = review_order(tags, np.where(tags == 0, 0.5, 1.0))
    assert 1 in tags[order[:5]]


def test_counts_of_parts_add_up_to_the_whole():
    data = example_data()
    confidence = np.random.default_rng(0).random(data.candidates.shape)

    def counted(rows):
        return counts_of(data.candidates[rows], confidence[rows])

    whole, added = counted(slice(None)), counted(slice(50)) + counted(slice(50, None))
    for field in (field for field in fields(Counts) if field.name != "beside_truth"):
        np.testing.assert_allclose(*(dense(getattr(part, field.name)) for part in (whole, added)))


def test_a_planted_mix_up_stands_out_from_random_noise():
    data = example_data(n_rows=1000, noise=0.1)
    data.candidates[::2, 3] |= data.truth[::2, 1]
    pairs = confusions(counts_of(data.candidates, data.truth * 0.7), limit=5)
    assert pairs.query("significant")[["wrong", "right"]].to_numpy().tolist() == [[3, 1]]
    exposed = (data.truth[:, 1] == 1) & (data.truth[:, 3] == 0)
    assert pairs["rate"].iloc[0] == pytest.approx(data.candidates[exposed, 3].mean())


def test_similar_rows_are_the_nearest_by_angle(monkeypatch):
    monkeypatch.setattr("tagsift.auditing.report.evidence._CHUNK_CELLS", 1000)
    data = example_data()
    distances = cdist(zscore(data.X), zscore(data.X), "cosine") + 9 * np.eye(len(data.X))
    similar = Evidence(data).similar(np.arange(0, 120, 3))
    assert similar == {row: distances[row].argsort()[:3].tolist() for row in range(0, 120, 3)}


def test_rows_with_nothing_in_common_are_not_similar():
    X = sparse.csr_array(np.eye(9)[[0, 1, 0, 2]])
    assert Evidence(replace(dictated_data(), X=X)).similar(np.arange(2)) == {0: [2], 1: []}


def test_the_page_follows_the_queue_and_carries_the_votes(tmp_path):
    data = dictated_data()
    data = replace(data, votes=2 * data.candidates, voters=np.full(4, 3))
    _, payload = page_of(tagsift.audit(data, Dictated()), tmp_path)
    rows, tags = data.candidates.nonzero()
    order = review_order(tags, data.X[rows, tags])
    given = [item for item in payload["items"] if item["given"]]
    assert [[item["row"], item["tag"]] for item in given] == np.c_[rows, tags][order].tolist()
    assert {(item["votes"], item["voters"]) for item in given} == {(2, 3)}


def test_the_page_of_100_000_rows_is_small_and_says_what_it_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr("tagsift.auditing.report.evidence._DENSE_VALUES", 20_000)
    rng = np.random.default_rng(0)
    data = Dataset(rng.random((100_000, 2)), (rng.random((100_000, 2)) < 0.5).astype(np.int8))
    result = tagsift.audit(data, Dictated())
    page, payload = page_of(result, tmp_path)
    assert len(page.encode()) < 10_000_000
    assert f"offers 3,000 of the {len(result.tags):,} tags" in page
    assert "sought among 10,000 of the 100,000" in page
    worst = result.tags.iloc[0]
    assert (worst["row"] - 1, int(worst["tag"])) in {(i["row"], i["tag"]) for i in payload["items"]}


def test_long_rows_and_many_checks_stay_within_their_budgets(tmp_path, monkeypatch):
    monkeypatch.setattr(review, "_ROW_BYTES", 5_000)
    monkeypatch.setattr(review, "_EARLIER_BYTES", 10)
    checks = pd.DataFrame({"row": [1], "tag": ["alpha"], "verdict": ["keep"]})
    page, payload = page_of(tagsift.audit(example_data(), verified=checks), tmp_path)
    assert 5_000 / 2 < len(review.to_json(payload["rows"])) < 5_000 * 1.5
    assert "Left out" in page
    assert "Pass the earlier files too" in page
