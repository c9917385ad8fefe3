from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.util import hash_array
from scipy.stats import chisquare

import tagsift
from tagsift import Dataset, InputError, TagsiftWarning
from tagsift.auditing.checks import random_tag_order, read_checks
from tagsift.auditing.source import DataSource
from tagsift.judge import Drawn
from tests.auditing.examples import answered, example_data
from tests.auditing.test_row_check import sheet_of, source_of, tickets

DATA = example_data(n_rows=400)
SOURCE = DataSource.in_memory(DATA)
SHEET = sheet_of(SOURCE, kind="spot-check")


def n_random(verified, source=SOURCE):
    return int((read_checks(verified, source).answers.drawn == Drawn.AT_RANDOM).sum())


def test_the_sheet_is_blind_and_lists_given_tags():
    assert list(SHEET) == ["row", "id", "tag", "text", "checked", "format"]
    assert len(SHEET.drop_duplicates(["row", "tag"])) == 200
    assert DATA.candidates[SHEET["row"] - 1, SHEET["tag"].map(DATA.label_names.index)].all()


def test_every_given_tag_is_as_likely_to_come_first():
    """Those of exact copies too."""
    candidates = np.array([[1, 1, 1], [1, 0, 0], [1, 0, 0], [0, 1, 1]])
    source = DataSource.in_memory(Dataset(np.eye(4)[[0, 1, 1, 2]], candidates))
    firsts = np.zeros(candidates.shape)
    for seed in range(210):
        firsts[random_tag_order(source, seed, 1)] += 1
    assert chisquare(firsts[candidates > 0]).pvalue > 0.01


def test_its_first_lines_measure_the_audit():
    sheet = answered(SHEET, DATA, range(100))
    result = tagsift.audit(DATA, verified=sheet.sort_values("tag"))
    measured, is_wrong = result.summary["measured"], DATA.candidates > DATA.truth
    wanted = {
        "wrong_share": is_wrong.sum() / DATA.candidates.sum(),
        "remaining": (is_wrong * result.kept).sum(),
    }
    assert measured["checks"] == 100
    for name, value in wanted.items():
        assert measured[name]["low"] - 0.02 <= value <= measured[name]["high"] + 0.02
    assert result.spot_check.equals(sheet)


def test_the_same_answers_from_another_table_measure_nothing():
    assert n_random(answered(SHEET, DATA, range(30)).drop(columns="format")) == 0


def test_two_people_may_share_a_sheet():
    halves = [answered(SHEET, DATA, range(start, 40, 2)) for start in (0, 1)]
    assert n_random(halves) == 40


def test_a_sheet_does_not_measure_the_copy_that_it_cleaned():
    sheet = answered(SHEET, DATA, range(30))
    wrong, candidates = sheet.query("checked == 'drop'"), DATA.candidates.copy()
    candidates[wrong["row"] - 1, wrong["tag"].map(DATA.label_names.index)] = 0
    cleaned = DataSource.in_memory(replace(DATA, candidates=candidates))
    fresh = answered(sheet_of(cleaned, sheet, "spot-check"), DATA, range(30))
    assert (fresh["checked"][:30] == "drop").any()
    with pytest.warns(TagsiftWarning, match="measures nothing here"):
        assert (n_random(sheet, cleaned), n_random([sheet, fresh], cleaned)) == (0, 30)
    assert n_random(fresh, cleaned) == 30


def test_a_sheet_goes_on_in_its_own_order_and_grows():
    sheet = tagsift.audit(DATA, probabilities=DATA.truth, random_state=7).spot_check
    assert not sheet["row"].equals(SHEET["row"])
    again = sheet_of(SOURCE, sheet := answered(sheet, DATA, range(200)), "spot-check")
    assert len(again) == 400
    pd.testing.assert_frame_equal(again[:200], sheet)


def test_a_sheet_of_a_later_release_is_refused():
    with pytest.raises(InputError, match="Upgrade"):
        read_checks(SHEET.assign(checked="keep", format="tagsift-spot-check-2"), SOURCE)


def old_lines(table):
    """Every given tag, in the order of the spot check of 0.2.0."""
    lines = table.assign(row=table.index + 1, tag=table["tags"].str.split(";")).explode("tag")
    lines = lines.assign(id=lines["row"].astype(str), format="tagsift-spot-check-1")
    of_row, of_tag = (hash_array(np.array(c, object)) for c in (lines["id"], "0 " + lines["tag"]))
    lines = lines.iloc[np.argsort(hash_array(hash_array(of_row) ^ of_tag))]
    checked = np.where(lines["tag"] == lines["truth"], "keep", "drop")
    return lines.assign(checked=checked).reset_index()[list(SHEET)]


def test_a_spot_check_of_the_last_release_follows_its_texts():
    table = tickets(ids=False)
    sheet = old_lines(table)[:200]
    sheet.loc[40:, "checked"] = ""
    moved = pd.concat([tickets(300, seed=1, ids=False), table[::-1]])
    with pytest.warns(TagsiftWarning, match="of the data is newer"):
        answers = read_checks(sheet, source_of(moved)).answers
    assert sorted(moved["text"].iloc[answers.rows]) == sorted(sheet["text"][:40])
    assert set(answers.drawn) == {Drawn.AT_RANDOM}
    with pytest.warns(TagsiftWarning, match="leaves out 2 answers"):
        assert n_random(old_lines(table).loc[[*range(30), 120, 180]], source_of(table)) == 30


@pytest.mark.parametrize("name", ["tags", "suggestions"])
def test_an_old_table_without_ids_is_refused_once_its_rows_have_moved(name):
    table = tickets(ids=False)
    lines = old_lines(table).drop(columns=["text", "format"]).assign(confidence=0.5)
    if name == "tags":
        lines = lines.assign(verdict="keep", checked=["drop"] + [""] * (len(lines) - 1))
    else:
        lines = lines[~table["tags"][lines["row"] - 1].str.contains("bug").to_numpy()][:30]
        lines = lines.assign(tag="bug", checked="keep")
    assert len(read_checks(lines, source_of(table)).answers)
    with pytest.raises(InputError, match="rows seem to have moved"):
        read_checks(lines, source_of(table[1:]))
