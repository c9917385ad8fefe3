"""Add up the verdicts of all the parts."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tagsift._arrays import Array, values_at
from tagsift.auditing.checks import Checks, draw_spot_check
from tagsift.auditing.checks.spot_check import lines_to_offer
from tagsift.auditing.judging.counts import CUTS, Counts, count, count_changes
from tagsift.auditing.judging.deciding import Judged, judge
from tagsift.auditing.judging.look_alikes import look_alikes
from tagsift.auditing.judging.summary import Summary
from tagsift.auditing.judging.verdicts import DROP, KEEP, UNSURE, TagVerdicts, Verdicts
from tagsift.auditing.parts import Part, drawn
from tagsift.auditing.scoring import ScoredPart
from tagsift.methods.labellers import labeller_table
from tagsift.metrics import cleaning_scores, confidence_auc
from tagsift.solvers.judge import Judge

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
    work = partial(_sum_up_part, judged.judge, _ROWS_BESIDE_TRUTH / parts.n_rows)
    found = parts.map(work, scores.scored, judged.verdicts, unaided.verdicts, doing="Counting")
    counts, changes, compared, of_labellers = next(found)
    for more_counts, more_changes, more_compared, more_of_labellers in found:
        counts += more_counts
        changes.update(more_changes)
        compared += more_compared
        if of_labellers is not None:
            of_labellers += more_of_labellers

    names, labellers = parts.heading.label_names, None
    if of_labellers is not None:
        labellers = labeller_table(of_labellers, scores.labellers, names)
    by_tag = _by_tag(counts, judged)
    summary = _summarise(judged, counts, by_tag)
    summary["changes"] = dict(changes) if len(checks) else None
    summary["truth"] = _against_truth(np.hstack(compared))
    summary["labellers"] = None if labellers is None else _of_labellers(labellers)
    summary["warnings"] = judged.warnings
    spot_check = draw_spot_check(parts, lines_to_offer(checks), checks.seed)
    return Findings(judged, summary, counts, by_tag, labellers, spot_check)


def _sum_up_part(
    judge: Judge, share: float, part: Part, scored: ScoredPart, verdicts: Verdicts, before: Verdicts
) -> tuple[Counts, Counter[str], list[Array], Any]:
    given, lines = verdicts.given, scored.lines
    in_sample = drawn(part.start, verdicts.shape[0], share)[given.rows]
    compared = _beside_truth(given[in_sample], part.read_tags().truth)
    of_labellers = judge.labellers(lines, given.checked)
    return count(verdicts), count_changes(before.given, given), [compared], of_labellers


def _by_tag(counts: Counts, judged: Judged) -> pd.DataFrame:
    """One line for each tag, the worst first."""
    parts = judged.scores.parts
    given, dropped = counts.verdicts.sum(axis=1), counts.verdicts[:, DROP]
    wrong = counts.doubt.sum(axis=1) if judged.has_probabilities else dropped
    table = pd.DataFrame(
        {
            "tag": parts.heading.label_names,
            "given": given,
            "drop": dropped,
            "unsure": counts.verdicts[:, UNSURE],
            "keep": counts.verdicts[:, KEEP],
            "noise_rate": wrong / np.maximum(given, 1),
            "suggested": counts.missing[:, UNSURE],
        }
    )
    # Ten uses are added to each, so that a tag dropped once in one use is not the worst.
    order = np.lexsort((-table["noise_rate"], -dropped / (given + 10)))
    return table.iloc[order[parts.merging.remains[order]]].reset_index(drop=True)


def _summarise(judged: Judged, counts: Counts, by_tag: pd.DataFrame) -> Summary:
    scores, policy = judged.scores, judged.policy
    totals, doubt = counts.verdicts.sum(axis=0).tolist(), counts.doubt.sum(axis=0)
    precision = remaining = None
    if judged.has_probabilities:
        remaining = round(doubt[UNSURE] + doubt[KEEP])
        if unchecked_drops := totals[DROP] - counts.checked[DROP]:
            precision = float((doubt[DROP] - counts.checked[DROP]) / unchecked_drops)
    worst = by_tag[by_tag["drop"] > 0].head(_WORST_SHOWN)
    at_cuts = zip(CUTS, counts.at_cuts.tolist(), judged.measure_cuts(CUTS), strict=True)
    return Summary(
        method=scores.method,
        rows=counts.rows,
        labels=len(by_tag),
        candidates=sum(totals),
        drop=totals[DROP],
        unsure=totals[UNSURE],
        keep=totals[KEEP],
        rows_emptied=counts.rows_emptied,
        rows_without_tags=counts.rows_without_tags,
        suggested=int(counts.missing[:, UNSURE].sum()),
        added=int(counts.missing[:, KEEP].sum()),
        checked=len(judged.checks),
        worst_tags=worst[["tag", "given", "drop", "noise_rate"]].to_dict("records"),
        probabilities=judged.has_probabilities,
        out_of_fold=scores.out_of_fold,
        expected_precision=precision,
        expected_remaining=remaining,
        measured=judged.measured,
        settings={"wrong_share": None, "max_true": None}
        | scores.scorer.knowledge
        | {"drop_below": policy.cut, "protect": list(policy.protect), "keep_one": policy.keep_one},
        cuts=[
            {"drop_below": cut, "drop": drop, "rows_emptied": emptied}
            | {key: measured and measured[key] for key in ("drop_precision", "remaining")}
            for cut, (drop, emptied), measured in at_cuts
        ],
        look_alikes=look_alikes(counts, scores.parts.heading.label_names)[:_LOOK_ALIKES_SHOWN],
    )


def _of_labellers(labellers: pd.DataFrame) -> dict[str, Any]:
    named = labellers[labellers["pattern"] != ""]
    patterns = named.groupby("pattern")["labeller"].agg(list).to_dict()
    return {"count": len(labellers), "patterns": patterns}


def _beside_truth(given: TagVerdicts, truth: Any) -> Array:
    """Three rows: whether each candidate is true, whether it is kept, and its confidence."""
    # A checked tag would flatter the model.
    lines = given[(given.checked == 0) & (truth is not None)]
    is_true = values_at(truth, lines.rows, lines.tags) > 0
    return np.array([is_true, lines.verdict != DROP, lines.confidence])


def _against_truth(compared: Array) -> dict[str, float] | None:
    if not compared.size:
        return None
    truth, kept, confidence = compared[:, :, None]
    given = np.ones_like(truth)
    auc = confidence_auc(truth, given, confidence)
    return cleaning_scores(truth, given, kept) | {"confidence_auc": auc}
