"""Add up the verdicts of all the parts."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from tagsift.auditing.checks import Checks, make_sheets
from tagsift.auditing.findings.batch import compare_with_training
from tagsift.auditing.findings.counts import CUTS, Counting, Counts
from tagsift.auditing.findings.merges import propose_merges
from tagsift.auditing.findings.patterns import find_patterns
from tagsift.auditing.findings.row_problems import problems_of
from tagsift.auditing.findings.summary import (
    Changes,
    Cut,
    Labellers,
    SecondOpinion,
    Stated,
    Summary,
)
from tagsift.auditing.findings.tagger import measure_tagger
from tagsift.auditing.repair import Repair
from tagsift.auditing.settings import Settings
from tagsift.auditing.source import DataSource
from tagsift.judge import Judgement, Verdict
from tagsift.judge.deciding import drop_cut
from tagsift.judge.measuring import measure
from tagsift.judge.opinion import OPINION
from tagsift.methods.fitting import final_step
from tagsift.methods.labellers import labeller_table
from tagsift.metrics import cleaning_scores, confidence_auc

_WORST_SHOWN, _LOOK_ALIKES_SHOWN = 5, 50
_ROWS_BESIDE_TRUTH = 300_000
# With more rows than this, n-grams learn about as much as an encoder knows.
_FEW_TEXTS = 20_000
_MANY_WRONG = 0.1


@dataclass(frozen=True)
class Findings:
    source: DataSource
    settings: Settings
    checks: Checks
    judgement: Judgement
    model: BaseEstimator | None
    counts: Counts
    summary: Summary
    by_tag: pd.DataFrame
    patterns: pd.DataFrame
    problems: pd.DataFrame
    merges: pd.DataFrame
    labellers: pd.DataFrame | None
    sheets: dict[str, pd.DataFrame]  # for people to answer, by the names of their files


def gather_findings(repair: Repair, warnings: list[str]) -> Findings:
    source, judgement, names = repair.source, repair.judgement, repair.source.tag_names
    unaided = judgement.unaided if len(judgement.answers) else None
    counting = Counting(
        judgement.judge, judgement.rules, unaided, _ROWS_BESIDE_TRUTH / source.n_rows
    )
    counts = source.parts.map(counting, judgement.pairs, repair.scores.pairs).sum("Counting")
    by_tag = _by_tag(repair, counts)
    merges = propose_merges(
        names, counts.given.sum(axis=1), counts.together, source.schema.vocabulary
    )
    labellers = None
    if counts.labellers and counts.labellers.rows.any():
        labellers = labeller_table(counts.labellers, repair.scores.labellers, names)
    summary = _summarise(repair, counts, by_tag)
    summary["look_alikes"] = merges.head(_LOOK_ALIKES_SHOWN).to_dict("records")
    summary["labellers"] = None if labellers is None else _by_pattern(labellers)
    summary["patterns"], patterns = find_patterns(source, judgement)
    summary["problems"], problems = problems_of(repair)
    summary["warnings"] = warnings
    return Findings(
        source,
        repair.settings,
        repair.checks,
        judgement,
        repair.model,
        counts,
        summary,
        by_tag,
        patterns,
        problems,
        merges,
        labellers,
        make_sheets(source, repair.checks),
    )


def _is_calibrated(repair: Repair) -> bool:
    """Another method's own confidences are only scores, unless it estimates the noise."""
    return repair.judgement.judge.is_calibrated or hasattr(final_step(repair.model), "noise_rate_")


def _by_tag(repair: Repair, counts: Counts) -> pd.DataFrame:
    """One line for each tag that was not merged away, the worst first."""
    given, dropped = counts.given.sum(axis=1), counts.given[:, Verdict.DROP]
    table = pd.DataFrame({"tag": repair.source.tag_names, "given": given})
    table[["drop", "unsure", "keep"]] = counts.given
    wrong = counts.doubt.sum(axis=1) if _is_calibrated(repair) else dropped
    table["noise_rate"] = wrong / given.clip(1)
    table[["suggested", "added"]] = counts.missing[:, Verdict.UNSURE :]
    # Ten uses are added to each, so that a tag dropped once in one use is not the worst.
    order = np.lexsort((-table["noise_rate"], -dropped / (given + 10)))
    return table.iloc[order[repair.source.merge_targets[order] == order]].reset_index(drop=True)


def _summarise(repair: Repair, counts: Counts, by_tag: pd.DataFrame) -> Summary:
    judgement, events, calibrated = repair.judgement, counts.events, _is_calibrated(repair)
    drop, unsure, keep = counts.given.sum(axis=0).tolist()
    doubt, n_open_drops = counts.doubt.sum(axis=0).tolist(), drop - events["rejected"]
    precision = (doubt[Verdict.DROP] - events["rejected"]) / n_open_drops if n_open_drops else None
    measured = measure(judgement, counts.losses.totals, repair.checks.unsampled)
    if measured and (tagger := measure_tagger(repair)):
        measured["tagger"] = tagger
    batch = compare_with_training(repair.settings.scorer.stored, counts)
    wrong_share = float(by_tag["noise_rate"] @ by_tag["given"]) / max(drop + unsure + keep, 1)
    worst = by_tag[by_tag["drop"] > 0].head(_WORST_SHOWN)
    changes = cast(Changes, {name: events[name] for name in Changes.__annotations__})
    return Summary(
        method="your probabilities" if repair.model is None else type(repair.model).__name__,
        rows=repair.source.n_rows,
        labels=len(by_tag),
        candidates=drop + unsure + keep,
        one_label=judgement.judge.one_label,
        drop=drop,
        unsure=unsure,
        keep=keep,
        added=int(by_tag["added"].sum()),
        replaced=events["replaced"],
        too_general=events["too_general"],
        suggested=int(by_tag["suggested"].sum()),
        rows_changed=events["rows_changed"],
        rows_to_look_at=events["rows_to_look_at"],
        rows_emptied=counts.losses.rows_emptied,
        rows_without_tags=events["rows_without_tags"],
        rows_unreadable=events["rows_unreadable"],
        checked=events["checked"],
        rows_checked=events["rows_checked"],
        worst_tags=worst[["tag", "given", "drop", "noise_rate"]].to_dict("records"),
        probabilities=calibrated,
        out_of_fold=repair.scores.is_out_of_fold,
        expected_precision=precision if calibrated else None,
        expected_remaining=round(sum(doubt[Verdict.UNSURE :])) if calibrated else None,
        expected_wrong_share=max(wrong_share, batch["extra_wrong_share"] if batch else 0),
        measured=measured,
        cautious=judgement.is_cautious,
        encoder_may_help=bool(
            measured and measured["remaining"]["estimate"] > _MANY_WRONG * (unsure + keep)
        )
        and _has_only_ngrams(repair),
        settings=_stated(repair),
        cuts=_cuts(repair, counts),
        look_alikes=[],
        patterns=[],
        problems={"counts": {}, "complete": False},
        changes=changes if len(judgement.answers) else None,
        batch=batch,
        opinion=_about_the_opinion(repair, counts),
        truth=_against_truth(counts),
        labellers=None,
        warnings=[],
    )


def _has_only_ngrams(repair: Repair) -> bool:
    data = repair.source.schema
    has_plain_text = (
        data.featuriser and "text" in data.kinds.values() and not data.featuriser.encoder
    )
    return bool(
        has_plain_text
        and repair.settings.scorer.estimator is not None
        and repair.source.n_rows < _FEW_TEXTS
    )


def _about_the_opinion(repair: Repair, counts: Counts) -> SecondOpinion | None:
    if (opinion := repair.settings.opinion) is None:
        return None
    checked, asked = repair.judgement.checked, opinion.counts
    said = checked.evidence.get(OPINION, np.full(len(checked), np.nan))
    agrees = ((said > 0) == (checked.answer > 0))[(checked.answer != 0) & ~np.isnan(said)]
    return SecondOpinion(
        name=opinion.name,
        rows=counts.events["rows_with_opinion"],
        requests=asked.requests,
        cached=asked.cached,
        failed=asked.refused + asked.unreadable + asked.too_long,
        checked=len(agrees),
        agreement=float(agrees.mean()) if len(agrees) else None,
    )


def _stated(repair: Repair) -> Stated:
    knowledge, rules = repair.settings.scorer.knowledge, repair.judgement.rules
    return Stated(
        wrong_share=knowledge.wrong_share,
        max_true=knowledge.max_true,
        drop_below=drop_cut(repair.judgement.judge, rules),
        protect=[repair.source.tag_names[tag] for tag in rules.protected],
        keep_one=rules.keep_one,
        add=rules.add,
    )


def _cuts(repair: Repair, counts: Counts) -> list[Cut]:
    judgement, cuts = repair.judgement, []
    for cut, losses in zip(CUTS, counts.at_cuts, strict=True):
        rules = replace(judgement.rules, drop_below=cut)
        measured = measure(replace(judgement, rules=rules), losses.totals, repair.checks.unsampled)
        cuts.append(
            Cut(
                drop_below=cut,
                drop=losses.dropped,
                rows_emptied=losses.rows_emptied,
                drop_precision=measured["drop_precision"] if measured else None,
                remaining=measured["remaining"] if measured else None,
            )
        )
    # Dropping more cannot leave more. Sorting noisy estimates and the ends of their intervals
    # only brings them closer to such a truth (Chernozhukov et al. 2009).
    figures = [figure for each in cuts if (figure := each["remaining"])]
    for end in ("estimate", "low", "high"):
        for figure, value in zip(figures[::-1], sorted([f[end] for f in figures]), strict=True):
            figure[end] = value
    return cuts


def _by_pattern(labellers: pd.DataFrame) -> Labellers:
    patterns = labellers.query("pattern != ''").groupby("pattern")["labeller"].agg(list)
    return Labellers(count=len(labellers), patterns=patterns.to_dict())


def _against_truth(counts: Counts) -> dict[str, float] | None:
    is_true, kept, probability = np.hstack(counts.beside_truth)[:, :, None]
    if not is_true.any():  # An empty column of truth says nothing.
        return None
    given, (true_given, true_kept, n_true) = np.ones_like(is_true), counts.truth.tolist()
    n_kept = counts.given[:, Verdict.UNSURE :].sum() + counts.missing[:, Verdict.KEEP].sum()
    return cleaning_scores(is_true, given, kept) | {
        "confidence_auc": confidence_auc(is_true, given, probability),
        "f1_before": float(2 * true_given / (counts.given.sum() + n_true)),
        "f1_after": float(2 * true_kept / (n_kept + n_true)),
    }
