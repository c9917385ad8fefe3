from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import tagsift
from tagsift import Dataset, InputError, TagsiftWarning
from tagsift.auditing.checks import draw_spot_check, read_checks
from tagsift.auditing.parts import InMemory
from tests.auditing.examples import Dictated, answered, example_data, read_csv

DATA = example_data(n_rows=400)


@pytest.fixture(scope="module")
def unaided():
    return tagsift.audit(DATA)


def test_the_sheet_is_blind_and_lists_candidates(unaided):
    sheet = unaided.spot_check
    assert list(sheet) == ["row", "id", "tag", "text", "checked", "format"]
    assert len(sheet.merge(unaided.tags, on=["row", "id", "tag"]).drop_duplicates()) == 200
    assert sheet.equals(tagsift.audit(DATA, "br").spot_check)


def test_without_checks_no_total_is_promised(unaided):
    assert unaided.summary["measured"] is None
    assert "consistently" in repr(unaided)
    assert "first 30 lines" in repr(unaided)
    assert "expects" not in repr(unaided)


def test_every_candidate_is_as_likely_to_come_first():
    """Rows that share an id too."""
    candidates = np.array([[1, 1, 1], [1, 0, 0], [1, 0, 0], [0, 1, 1]])
    parts = InMemory(Dataset(np.eye(4), candidates, ids=["a", "b", "b", "c"]))
    firsts = np.zeros(candidates.shape)
    for seed in range(350):
        firsts[draw_spot_check(parts, 1, seed)] += 1
    assert chisquare(firsts[candidates > 0]).pvalue > 0.01


def test_the_order_is_fixed_for_good_and_survives_moved_rows():
    def order(data):
        rows, tags = draw_spot_check(InMemory(data), 4, 0)
        return [(data.ids[row], int(tag)) for row, tag in zip(rows, tags, strict=True)]

    data = Dataset(np.eye(9), np.ones((9, 2), int), label_names=["a", "é"], ids=list("rstuvwxyz"))
    # Sheets that users have filled in are recognised by this order.
    assert order(data) == [("x", 0), ("t", 0), ("w", 0), ("r", 1)]
    assert order(replace(data, ids=data.ids[::-1])) == order(data)


def test_its_first_lines_measure_the_audit(unaided):
    sheet = answered(unaided.spot_check, DATA, range(100))
    result = tagsift.audit(DATA, verified=sheet.sort_values("tag"))
    measured, is_wrong = result.summary["measured"], DATA.candidates > DATA.truth
    wanted = {
        "wrong_share": is_wrong.sum() / DATA.candidates.sum(),
        "drop_precision": is_wrong[DATA.candidates > result.kept].mean(),
        "remaining": (is_wrong * result.kept).sum(),
    }
    assert measured["checks"] == 100
    for name, value in wanted.items():
        assert measured[name]["low"] - 0.02 <= value <= measured[name]["high"] + 0.02
    assert "300 more lines" in repr(result)
    assert "not counted" not in repr(result)
    assert result.spot_check.equals(sheet)


@pytest.mark.parametrize(
    ("lines", "n_random", "warning"),
    [
        (range(30), 30, None),
        ([*range(12), *range(13, 30)], 29, "1 went unanswered"),
        ([*range(30), 90, 150], 30, "2 came after open lines"),
        (range(0, 200, 3), 0, "67 came after open lines"),
        (range(100, 130), 0, "30 came after open lines"),
    ],
)
def test_picked_lines_are_obeyed_but_not_random(unaided, lines, n_random, warning):
    """Taking the other lines out of the sheet does not hide them."""
    sheet = answered(unaided.spot_check, DATA, lines).query("checked != ''")
    checks = read_checks([sheet], InMemory(DATA))
    assert (len(checks), checks.is_random.sum()) == (len(lines), n_random)
    assert [warning in text for text in checks.warnings] == [True] * bool(warning)


def test_the_same_answers_from_another_table_measure_nothing(unaided):
    chosen = answered(unaided.spot_check, DATA, range(30)).drop(columns="format")
    result = tagsift.audit(DATA, verified=chosen)
    assert (result.summary["checked"], result.summary["measured"]) == (30, None)
    assert "only random ones measure" in repr(result)


def test_a_sheet_does_not_measure_the_copy_that_it_cleaned(unaided):
    """Its lines that are left there are all right, whatever the other tags are."""
    sheet = answered(unaided.spot_check, DATA, range(30))
    wrong, candidates = sheet.query("checked == 'drop'"), DATA.candidates.copy()
    candidates[wrong["row"] - 1, wrong["tag"].map(DATA.label_names.index)] = 0
    cleaned = replace(DATA, candidates=candidates)
    with pytest.warns(tagsift.TagsiftWarning, match="measures nothing here"):
        result = tagsift.audit(cleaned, verified=sheet)
    assert result.summary["measured"] is None
    fresh = answered(result.spot_check, DATA, range(30))
    assert (fresh["checked"] == "drop").any()
    with pytest.warns(tagsift.TagsiftWarning, match="measures nothing here"):
        assert read_checks([sheet, fresh], InMemory(cleaned)).is_random.sum() >= 30


def test_a_sheet_goes_on_in_its_own_order_and_grows(unaided):
    data = replace(DATA, X=DATA.truth * 0.8 + 0.1)
    sheet = tagsift.audit(data, Dictated(), random_state=7).spot_check
    assert not sheet["row"].equals(unaided.spot_check["row"])
    sheet = answered(sheet, data, range(200))
    result = tagsift.audit(data, Dictated(), verified=sheet)
    assert result.summary["measured"]["checks"] == 200
    assert len(result.spot_check) == 400
    pd.testing.assert_frame_equal(result.spot_check[:200], sheet)


def test_a_sheet_of_a_later_release_is_refused(unaided):
    sheet = unaided.spot_check.assign(checked="keep", format="tagsift-spot-check-2")
    with pytest.raises(InputError, match="Upgrade"):
        tagsift.audit(DATA, verified=sheet)


def test_a_handful_of_checks_cannot_overturn_an_audit_in_silence():
    clean = replace(DATA, candidates=DATA.truth)
    contrary = tagsift.audit(clean).tags.tail(15).assign(checked="drop")
    with pytest.warns(TagsiftWarning, match="Only 15 checks"):
        result = tagsift.audit(clean, verified=contrary)
    assert result.summary["changes"]["newly_dropped"] > 20


def test_the_text_stays_text_and_on_one_line(tmp_path):
    texts = [f"=SUM(A{row})\nand more words on topic{row % 2}" for row in range(40)]
    table = pd.DataFrame({"text": texts, "tags": ["a", "b"] * 20, "truth": "hidden;a;b"})
    with pytest.warns(TagsiftWarning):
        tagsift.audit(table, "br").save(tmp_path)
    sheet = read_csv(tmp_path / "spot-check.csv")
    wanted = ["'" + texts[int(row) - 1].replace("\n", " ") for row in sheet["row"]]
    assert sheet["text"].tolist() == wanted
