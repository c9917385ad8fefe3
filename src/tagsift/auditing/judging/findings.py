"""Add up the verdicts of all the parts."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from tagsift._arrays import Array
from tagsift.auditing.checks import Checks, draw_spot_check
from tagsift.auditing.checks.spot_check import lines_to_offer
from tagsift.auditing.judging.counts import CHANGES, CUTS, Counts, count
from tagsift.auditing.judging.deciding import Judged, judge
from tagsift.auditing.judging.look_alikes import propose_merges
from tagsift.auditing.judging.summary import Summary
from tagsift.auditing.judging.verdicts import DROP, KEEP, UNSURE, VERDICTS
from tagsift.methods.fitting import final_step
from tagsift.methods.labellers import labeller_table
from tagsift.methods.scorers import labeller_names
from tagsift.metrics import cleaning_scores, confidence_auc

_WORST_SHOWN, _LOOK_ALIKES_SHOWN = 5, 50
_ROWS_BESIDE_TRUTH = 300_000


@dataclass(frozen=True)
class Findings:
    judged: Judged
    summary: Summary
    counts: Counts
    by_tag: pd.DataFrame
    labellers: pd.DataFrame | None
    spot_check: tuple[Array, Array]  # its rows and tags


def sum_up(judged: Judged) -> Findings:
    scores, checks, parts = judged.scores, judged.checks, judged.scores.parts
    unaided = judge(scores, Checks.none(), judged.policy) if len(checks) else judged
    work = partial(count, judged.judge, _ROWS_BESIDE_TRUTH / parts.shape[0])
    found = parts.map(work, scores.scored, judged.verdicts, unaided.verdicts, doing="Counting")
    counts, labellers = reduce(add, found), None
    # Another method's own confidences are only scores, unless it estimates the noise.
    calibrated = judged.judge.is_calibrated or hasattr(final_step(scores.model), "noise_rate_")
    by_tag = _by_tag(counts, parts.heading.label_names, calibrated)
    by_tag = by_tag[parts.targets[by_tag.index] == by_tag.index].reset_index(drop=True)
    summary = _summarise(judged, counts, by_tag, calibrated)
    if counts.labellers and counts.labellers.rows.any():
        names = getattr(scores.model, "labeller_names_", None) or labeller_names(parts.heading)
        labellers = labeller_table(counts.labellers, names, parts.heading.label_names)
        patterns = labellers.query("pattern != ''").groupby("pattern")["labeller"].agg(list)
        summary["labellers"] = {"count": len(labellers), "patterns": patterns.to_dict()}
    spot_check = draw_spot_check(parts, lines_to_offer(checks), checks.seed)
    return Findings(judged, summary, counts, by_tag, labellers, spot_check)


def _by_tag(counts: Counts, names: list[str], calibrated: bool) -> pd.DataFrame:
    """One line for each tag, the worst first."""
    given, dropped = counts.verdicts.sum(axis=1), counts.verdicts[:, DROP]
    table = pd.DataFrame({"tag": names, "given": given})
    table[list(VERDICTS)] = counts.verdicts
    table["noise_rate"] = (counts.doubt.sum(axis=1) if calibrated else dropped) / given.clip(1)
    table["suggested"] = counts.missing[:, UNSURE]
    # Ten uses are added to each, so that a tag dropped once in one use is not the worst.
    return table.iloc[np.lexsort((-table["noise_rate"], -dropped / (given + 10)))]


def _summarise(judged: Judged, counts: Counts, by_tag: pd.DataFrame, calibrated: bool) -> Summary:
    scores, policy, n_checks = judged.scores, judged.policy, len(judged.checks)
    totals, doubt = counts.verdicts.sum(axis=0).tolist(), counts.doubt.sum(axis=0).tolist()
    n_open_drops = totals[DROP] - counts.rejected
    precision = (doubt[DROP] - counts.rejected) / n_open_drops if n_open_drops else None
    worst = by_tag[by_tag["drop"] > 0].head(_WORST_SHOWN)
    (_, rows_emptied), *at_cuts = counts.at_cuts.tolist()
    cuts = zip(CUTS, at_cuts, judged.measure(CUTS, 0), strict=True)
    return Summary(
        method="your probabilities" if scores.model is None else type(scores.model).__name__,
        rows=counts.rows,
        labels=len(by_tag),
        candidates=sum(totals),
        **dict(zip(VERDICTS, totals, strict=True)),
        rows_emptied=rows_emptied,
        rows_without_tags=counts.rows_without_tags,
        rows_unreadable=counts.rows_unreadable,
        suggested=int(counts.missing[:, UNSURE].sum()),
        added=int(counts.missing[:, KEEP].sum()),
        checked=n_checks,
        worst_tags=worst[["tag", "given", "drop", "noise_rate"]].to_dict("records"),
        probabilities=calibrated,
        out_of_fold=scores.out_of_fold,
        expected_precision=precision if calibrated else None,
        expected_remaining=round(doubt[UNSURE] + doubt[KEEP]) if calibrated else None,
        measured=judged.measured,
        settings=scores.scorer.knowledge
        | {"drop_below": policy.cut, "protect": list(policy.protect), "keep_one": policy.keep_one},
        cuts=[
            {"drop_below": cut, "drop": drop, "rows_emptied": emptied}
            | {key: measured and measured[key] for key in ("drop_precision", "remaining")}
            for cut, (drop, emptied), measured in cuts
        ],
        look_alikes=propose_merges(
            scores.parts.heading.label_names,
            counts.verdicts.sum(axis=1),
            counts.kept_beside,
            scores.parts.heading.vocabulary,
        )[:_LOOK_ALIKES_SHOWN].to_dict("records"),
        changes=dict(zip(CHANGES, counts.changes.tolist(), strict=True)) if n_checks else None,
        truth=_against_truth(*np.hstack(counts.beside_truth)[:, :, None]),
        labellers=None,
        warnings=judged.warnings,
    )


def _against_truth(truth: Array, kept: Array, confidence: Array) -> dict[str, Any] | None:
    if not truth.any():  # An empty column of truth says nothing.
        return None
    given = np.ones_like(truth)
    auc = confidence_auc(truth, given, confidence)
    return cleaning_scores(truth, given, kept) | {"confidence_auc": auc}
