"""Which merges are proposed, and which never are."""

import numpy as np
import pytest
from scipy import sparse

from tagsift.auditing.findings.merges import propose_merges
from tagsift.data.merging import read_merges
from tagsift.data.vocabulary import Vocabulary


def proposals(uses, shared=0, **vocabulary):
    """Every two tags have `shared` rows in common."""
    counts = np.array(list(uses.values()))
    together = np.full((len(uses), len(uses)), shared)
    np.fill_diagonal(together, counts)
    return propose_merges(list(uses), counts, sparse.csr_array(together), Vocabulary(**vocabulary))


@pytest.mark.parametrize(
    ("rare", "common", "why"),
    [
        ("Machine_Learning", "machine-learning", "separators"),
        ("música", "Musica", "accents"),
        ("gpt-2", "gpt2", "separators"),
        ("story", "stories", "plural"),
        ("bounding-boxes", "bounding-box", "plural"),
        ("caches", "cache", "plural"),
        ("colour", "color", "British"),
        ("biling", "billing", "typing"),
        ("sprot news", "sport news", "typing"),
        ("hardwere", "hardware", "typing"),
        ("dahboard", "dashboard", "typing"),
        ("cached", "caching", "form"),
        ("nlp", "natural-language-processing", "initials"),
        ("state of the art", "SOTA", "initials"),
        ("cnns", "convolutional-neural-networks", "initials"),
        ("ml", "machine learning", "initials"),
    ],
)
def test_the_rarer_name_is_merged_into_the_commoner(rare, common, why):
    table = proposals({rare: 2, common: 40})
    assert table[["tag", "into", "uses"]].to_numpy().tolist() == [[rare, common, 2]]
    assert why in table["why"][0]
    assert rare not in set(proposals({rare: 1, common: 0})["into"])
    assert common not in set(proposals({rare: 41, common: 40})["into"])


@pytest.mark.parametrize(
    "pair",
    [
        *["fastapi fastai", "CWE-79 CWE-78", "python2 python3", "2.50 250", "C C++", "A A-"],
        *["beach bench", "section-a section-b", "shape shap", "transformers transformations"],
        *[
            "-1 1",
            "changed unchanged",
            "import export",
            "new renew",
            "microeconomics macroeconomics",
        ],
    ],
)
def test_different_tags_stay_apart(pair):
    one, other = pair.split()
    assert proposals({one: 1, other: 40}).empty
    assert proposals({one: 40, other: 1}).empty


def test_tags_on_the_same_rows_come_last_unless_they_belong_to_a_scheme():
    assert proposals({"couch": 12, "sofa": 13}, 12)["into"].tolist() == ["sofa"]
    assert proposals({"couch": 12, "sofa": 20}, 12).empty
    assert proposals({"CWE-79": 12, "CWE-78": 13}, 12).empty
    assert proposals({"Scope: High": 12, "Impact: High": 13}, 12).empty
    assert proposals({"cat": 12, "animal": 13}, 12, parents={"cat": "animal"}).empty
    assert proposals({"window": 2, "Windows": 13}, descriptions={"window": "Of glass."}).empty


def test_the_proposals_can_be_merged_as_they_are():
    uses = {"neural-networks": 30, "neural network": 9, "neuralnetwork": 9, "nueral-network": 1}
    uses |= {"nn": 40, "NNs": 0, "Neural Networks": 30}
    merges = read_merges(proposals(uses), list(uses))
    assert {merges.target(tag) for tag in uses if uses[tag]} == {"nn"}
