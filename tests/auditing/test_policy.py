from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tagsift
from tagsift import Dataset, InputError
from tests.auditing.examples import Dictated, dictated_data, example_data, example_table, read_csv

pytestmark = pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")


def kept_by(**options):
    return tagsift.audit(dictated_data(), Dictated(), **options).kept[:3].tolist()


def check(id, tag, verdict):
    return pd.DataFrame({"id": [id], "tag": [tag], "verdict": [verdict]})


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, [[1, 0, 0], [0, 0, 0], [1, 0, 1]]),
        ({"drop_below": 0.25}, [[1, 0, 0], [0, 0, 0], [1, 1, 1]]),
        ({"drop_below": 0.8}, [[1, 0, 0], [0, 0, 0], [0, 0, 0]]),
        ({"drop_below": 0, "verified": check("w", "a", "drop")}, [[0, 1, 0], [1, 0, 0], [1, 1, 1]]),
        ({"protect": "B"}, [[1, 1, 0], [0, 0, 0], [1, 1, 1]]),
        ({"protect": "b", "verified": check("w", "b", "drop")}, [[1, 0, 0], [0, 0, 0], [1, 1, 1]]),
        ({"keep_one": True, "drop_below": 1}, [[1, 0, 0], [1, 0, 0], [0, 0, 1]]),
        ({"keep_one": True, "drop_below": 1, "protect": "b"}, [[0, 1, 0], [1, 0, 0], [0, 1, 0]]),
        (
            {"keep_one": True, "verified": check("w", "a", "drop")},
            [[0, 1, 0], [1, 0, 0], [1, 0, 1]],
        ),
        (
            {"keep_one": True, "verified": check("x", "b", "keep")},
            [[1, 0, 0], [0, 1, 0], [1, 0, 1]],
        ),
    ],
)
def test_worked_examples(options, kept):
    assert kept_by(**options) == kept


def test_a_spared_tag_is_unsure_and_no_suspect():
    tags = tagsift.audit(dictated_data(), Dictated(), protect="b").tags
    assert tags["tag"].tolist() == list("aabbca")
    assert set(tags.query("tag == 'b'")["verdict"]) == {"unsure"}


def test_rare_tags_do_not_lead_the_table():
    data = example_data(n_rows=300)
    data = Dataset(data.X, np.c_[data.candidates, np.eye(300, 40, dtype=int)])
    tags = tagsift.audit(data).tags
    assert (tags["tag"].astype(int)[: (tags["confidence"] < 0.4).sum() // 2] < 4).all()


@pytest.mark.parametrize("options", [{}, {"keep_one": True, "protect": "beta"}, {"max_true": 1}])
def test_the_table_of_cuts_is_what_those_cuts_do(options):
    data = example_data(spread=1.5)
    cuts = tagsift.audit(data, **options).summary["cuts"]
    for cut in (cuts[0], cuts[-2]):
        summary = tagsift.audit(data, drop_below=cut["drop_below"], **options).summary
        assert (cut["drop"], cut["rows_emptied"]) == (summary["drop"], summary["rows_emptied"])


@pytest.mark.parametrize("method", ["sift", "br", "pml-ni"])
def test_what_the_user_knows_reaches_every_method(method):
    data = example_data(spread=1.5)
    few, many = (tagsift.audit(data, method, wrong_share=share) for share in (0.05, 0.7))
    assert few.summary["drop"] < 0.2 * data.candidates.sum() < many.summary["drop"] / 2.5
    assert "rests on your word that 70%" in repr(many)
    assert tagsift.audit(data, method, max_true=1).kept.sum(axis=1).max() == 1


def test_look_alikes_are_listed_and_others_are_not():
    uses = {"machine-learning": 40, "Machine_Learning": 3, "natural language processing": 30}
    uses |= {"nlp": 9, "billing": 40, "biling": 2, "cats": 9, "cat": 20, "car": 1, "C": 9, "C#": 9}
    uses |= {"python2": 30, "python3": 2, "pricing": 20, "prising": 19, "1.5": 5, "15": 5}
    names = [name for name, number in uses.items() for _ in range(number)]
    rows = [[name] for name in names] + [["sofa", "couch"]] * 12 + [["sofa"]]
    data = Dataset(np.zeros((len(rows), 1)), rows)
    found = tagsift.audit(replace(data, X=data.candidates), Dictated()).summary["look_alikes"]
    assert {(pair["tag"], pair["into"]) for pair in found} == {
        ("Machine_Learning", "machine-learning"),
        ("nlp", "natural language processing"),
        ("biling", "billing"),
        ("cats", "cat"),
        ("couch", "sofa"),
    }


def test_merged_tags_are_audited_and_written_as_one(run, tmp_path):
    table = example_table()
    table.to_csv(tmp_path / "plain.csv", index=False)
    table.loc[::3, "tags"] = table["tags"][::3].str.replace("beta", "betta")
    table.to_csv(tmp_path / "slips.csv", index=False)
    (tmp_path / "merge.csv").write_text("Tag,Into\nbetta,beta\ngamma,\n", encoding="utf-8")
    run("audit", tmp_path / "plain.csv", "--out", tmp_path / "a", "--method", "br")
    merging = ["--merge", tmp_path / "merge.csv", "--method", "br"]
    run("audit", tmp_path / "slips.csv", "--out", tmp_path / "b", *merging)
    plain, merged = (
        read_csv(tmp_path / f"{out}/cleaned.csv")["tags"].str.split("|") for out in "ab"
    )
    assert merged.map(sorted).equals(plain.map(sorted))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protect": ["aa"]}, "--protect: the data has no tag 'aa'. Is it 'a'"),
        ({"drop_below": 40}, "drop_below must be a number"),
        ({"wrong_share": 40}, "wrong_share must be"),
        ({"max_true": 0}, "max_true must be"),
        ({"merge": {"zz": "a"}}, "no tag 'zz'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        kept_by(**options)


def test_a_numbered_tag_is_protected_by_its_number():
    data = example_data(list("0123"))
    dropped = tagsift.audit(data, protect=3).tags.query("verdict == 'drop'")
    assert set(dropped["tag"]) == set("012")


def test_pairs_to_merge_in_another_container_are_refused():
    with pytest.raises(tagsift.InputError, match="a path or a DataFrame, not a list"):
        tagsift.audit(example_data(), merge=[("alpha", "beta")])
