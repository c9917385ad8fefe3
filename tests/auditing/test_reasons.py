from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tagsift
from tagsift.auditing.findings.reasons import SENTENCES, Reasons, contributions
from tagsift.auditing.running import repair
from tagsift.auditing.settings import Scorer, Settings
from tagsift.auditing.source import DataSource
from tagsift.evidence.explaining import explainer
from tagsift.judge import Knowledge, Reason, Rules, decide
from tagsift.judge.opinion import as_evidence
from tests.auditing.examples import answered, example_data
from tests.auditing.planted import load, planted_table


def judged(data, verified=()):
    scorer = Scorer.choose("sift", None, None, Knowledge(), 0)
    settings = Settings(scorer, list(verified), Rules(), (), 0)
    judgement = repair(DataSource.in_memory(data), settings).judgement
    [pairs] = judgement.pairs.collect("")
    return judgement, pairs


def test_a_reason_says_how_often_such_rows_get_each_label():
    kinds = np.arange(300) % 3
    labels, features = kinds.copy(), np.eye(3)[kinds]
    labels[[2, 5]], labels[[0, 3]] = 0, 2  # 2 of the 100 rows of each of two kinds
    data = tagsift.Dataset(features, np.eye(3, dtype=int)[labels], label_names=list("abc"))
    result = tagsift.audit(data, probabilities=features)
    given, missing = (t.set_index("row")["reason"] for t in (result.tags, result.suggestions))
    assert given[3] == "Rows like this get 'a' 1% of the time, and 'c' 98%."
    assert missing[3] == "Rows like this get 'c' 98% of the time, and 'a' 1%."
    assert set(given.drop([1, 3, 4, 6])) == {""}


def test_a_reason_names_the_rule_or_the_person():
    data = example_data()
    drops = tagsift.audit(data).tags.query("verdict == 'drop'")
    protected, overruled = drops.iloc[0], drops[drops["tag"] != drops["tag"][0]].head(1)
    answer = overruled[["id", "tag"]].assign(checked="keep")
    tags = tagsift.audit(data, protect=protected["tag"], verified=answer).tags
    assert (tags.query("verdict != 'keep'")["reason"] != "").all()
    reasons = tags.set_index(["id", "tag"])["reason"]
    assert reasons[protected["id"], protected["tag"]].startswith("It stays because it is protected")
    assert reasons[tuple(answer.iloc[0, :2])] == "A person's check confirmed it."
    assert set(SENTENCES) | {Reason.ANSWER} == set(Reason)


def test_the_contributions_add_up_to_the_judges_log_odds():
    data = example_data()
    judgement, pairs = judged(data, [answered(tagsift.audit(data).spot_check, data, range(60))])
    judge = judgement.judge
    each = [view.log_odds(judge.terms(pairs), judge.base(pairs, view)) for view in judge.views]
    unexplained = judge.beliefs @ each - sum(
        contributions(judge, judgement.unaided, pairs).values()
    )
    # What is left is the level of an average pair, given or missing.
    for side in (pairs.given, ~pairs.given):
        assert np.ptp(unexplained[side & pairs.is_scored]) == pytest.approx(0, abs=1e-4)


def test_counts_of_checks_are_the_answers_own():
    data = example_data()
    sheet = tagsift.audit(data).spot_check.head(120)
    sheet = sheet.assign(checked=np.where(sheet["tag"] == "beta", "drop", "keep"))
    n_asked = (sheet["tag"] == "beta").sum()
    tags = tagsift.audit(data, verified=sheet).tags
    of_beta = tags.query("tag == 'beta' and checked == '' and verdict == 'drop'")["reason"]
    said = of_beta.str.contains(f"checks rejected 'beta' {n_asked} times in {n_asked}")
    assert said.mean() > 0.5
    assert not tags.query("tag != 'beta'")["reason"].str.contains("checks rejected").any()


@pytest.mark.parametrize(("weight", "is_named"), [(0.0, False), (40.0, True)])
def test_new_evidence_is_named_only_if_it_had_weight(weight, is_named):
    data = example_data()
    judgement, pairs = judged(data)
    pairs = pairs.with_evidence("hunch", np.where(pairs.tags == 0, -1.0, 0.0))
    views = [view.shifted({"given: hunch": weight}) for view in judgement.judge.views]
    centres = judgement.judge.centres | {"given: hunch": 0.0}
    judge = replace(judgement.judge, views=views, centres=centres)
    pairs = decide(replace(pairs, probability=judge.probability(pairs)), judge, Rules())
    reasons = Reasons.of(replace(judgement, judge=judge), data.label_names).column(pairs)
    dropped = pd.Series(reasons[pairs.given & ~pairs.kept & (pairs.tags == 0)])
    assert set(dropped.str.startswith("The evidence \"hunch\" is -1 for 'alpha'")) == {is_named}


def test_an_opinion_is_quoted_as_it_was_given_and_is_no_check():
    table, truth = planted_table()
    table["text"] = table["text"].str.removesuffix(" chargeback")
    true_tag = dict(zip(table["text"], truth, strict=True))

    def opinion(texts, tags):
        return [
            0.9 if true_tag[text] == tag else 0.2 for text, tag in zip(texts, tags, strict=True)
        ]

    reasons = tagsift.audit(load(table), opinion=opinion).tags["reason"]
    assert set(reasons.str.extractall(r"fits at ([^;.]*)")[0]) <= {"20%", "90%"}
    assert reasons.str.contains("second opinion").any()
    assert explainer("opinion")(as_evidence(0.2), "'a'").endswith("'a' fits at 20%")
    assert not reasons.str.contains("check").any()


def test_an_answer_on_one_label_is_the_reason_for_its_rivals():
    table, _ = planted_table()
    answers = pd.DataFrame({"id": ["r1", "r2"], "tag": ["refund"] * 2, "checked": ["keep", "drop"]})
    result = tagsift.audit(load(table), verified=answers)
    assert result.tags.set_index("id")["reason"]["r1"] == "A person's check chose another label."
    replacement = result.suggestions.query("id == 'r2' and verdict == 'add'")["reason"].item()
    assert replacement.startswith("A person's check rejected the given label")


def test_a_stated_share_or_another_method_is_not_passed_off_as_evidence():
    data = example_data()
    assert (
        tagsift.audit(data, wrong_share=0.7).tags["reason"].str.startswith("So many of the").any()
    )
    dropped = tagsift.audit(data, "particle-vls").tags.query("verdict == 'drop'")
    assert set(dropped["reason"].str.startswith("The method's confidence in")) == {True}
