"""The answer of an audit in figures and in words, from counts alone."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from tagsift._arrays import Array
from tagsift.auditing.judging.counts import Counts
from tagsift.auditing.judging.verdicts import DROP, KEEP, UNSURE
from tagsift.auditing.wording import percent, plural

_WORST_SHOWN = 5


class Summary(dict[str, Any]):
    """The figures of ``tagsift audit --json``, which print as sentences."""

    def __str__(self) -> str:
        return "\n".join(self._sentences())

    def _repr_html_(self) -> str:
        first, *rest = map(escape, self._sentences())
        points = "".join(f"<li>{sentence}</li>" for sentence in rest)
        return f"<p><strong>{first}</strong></p><ul>{points}</ul>"

    def _sentences(self) -> list[str]:
        lines = [
            f"{headline(self)} ({self['method']}, {plural(self['rows'], 'row')}).",
            f"Verdicts: {self['drop']:,} drop, {self['unsure']:,} unsure, {self['keep']:,} keep. "
            "Unsure tags stay in the cleaned copy.",
        ]
        if self["worst_tags"]:
            worst = (f"{t['tag']} ({t['drop']:,} of {t['given']:,})" for t in self["worst_tags"])
            lines.append(f"Worst tags: {', '.join(worst)}.")
        lines.append(emptied_rows(self))
        if self["suggested"] or self["added"]:
            lines.append(
                f"Missing tags: {self['suggested']:,} suggested, "
                f"{self['added']:,} confirmed and added."
            )
        return lines + what_checks_changed(self) + how_far_to_trust(self)


def label_table(
    counts: Counts, label_names: Sequence[str], noise_rate: Array | None = None
) -> pd.DataFrame:
    """One line for each tag, the worst first. With no `noise_rate`, the dropped share is used."""
    given, dropped = counts.verdicts.sum(axis=1), counts.verdicts[:, DROP]
    table = pd.DataFrame(
        {
            "tag": list(label_names),
            "given": given,
            "drop": dropped,
            "unsure": counts.verdicts[:, UNSURE],
            "keep": counts.verdicts[:, KEEP],
            "noise_rate": dropped / np.maximum(given, 1) if noise_rate is None else noise_rate,
            "suggested": counts.missing[:, UNSURE],
        }
    )
    # Ten uses are added to each, so that a tag dropped once in one use is not the worst.
    order = np.lexsort((-table["noise_rate"], -dropped / (given + 10)))
    return table.iloc[order].reset_index(drop=True)


def summarise(
    counts: Counts,
    by_tag: pd.DataFrame,
    *,
    method: str,
    probabilities: bool,
    out_of_fold: bool = False,
    changes: dict[str, int] | None = None,
    truth: dict[str, float] | None = None,
    warnings: Sequence[str] = (),
) -> Summary:
    """`by_tag` is from `label_table`, `changes` from `count_changes`, `truth` from the metrics."""
    totals = counts.verdicts.sum(axis=0).tolist()
    unchecked_drops = totals[DROP] - counts.checked[DROP]
    precision = remaining = None
    if probabilities:
        doubt = counts.doubt.sum(axis=0)
        remaining = round(doubt[UNSURE] + doubt[KEEP])
        if unchecked_drops:
            precision = float((doubt[DROP] - counts.checked[DROP]) / unchecked_drops)
    worst = by_tag[by_tag["drop"] > 0].head(_WORST_SHOWN)
    return Summary(
        method=method,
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
        checked=int(counts.checked.sum() + counts.missing[:, [DROP, KEEP]].sum()),
        worst_tags=worst[["tag", "given", "drop", "noise_rate"]].to_dict("records"),
        probabilities=probabilities,
        out_of_fold=out_of_fold,
        expected_precision=precision,
        expected_remaining=remaining,
        changes=changes,
        truth=truth,
        warnings=list(warnings),
    )


def headline(summary: Summary) -> str:
    verb = "looks" if summary["drop"] == 1 else "look"
    return f"{summary['drop']:,} of {plural(summary['candidates'], 'tag')} {verb} wrong"


def emptied_rows(summary: Summary) -> str:
    before = summary["rows_without_tags"] - summary["rows_emptied"]
    besides = f", besides {before:,} that had none" if before else ""
    return f"Rows left with no tag: {summary['rows_emptied']:,}{besides}."


def how_far_to_trust(summary: Summary) -> list[str]:
    """What was measured first, then what the model expects of itself."""
    lines, truth = [], summary["truth"]
    if truth and summary["drop"]:
        lines.append(
            f"Against the known truth, {percent(truth['dropped_precision'])} of the dropped tags "
            f"are wrong, and {percent(truth['dropped_recall'])} of the wrong tags are dropped."
        )
    if summary["unsure"] > summary["candidates"] / 2:
        lines.append("Most tags are unsure: there is too little evidence to say much.")
    elif summary["probabilities"]:
        precision = summary["expected_precision"]
        drops = "" if precision is None else f"{percent(precision)} of its drops to be right, and "
        remaining = plural(summary["expected_remaining"], "wrong tag")
        lines.append(f"The model itself expects {drops}about {remaining} to remain.")
    if summary["out_of_fold"]:
        lines.append(
            f"{summary['method']} believes every tag, so each was judged by its out-of-fold score. "
            "Where the features say little, this drops many right tags."
        )
    if not summary["probabilities"]:
        lines.append(f"The confidences of {summary['method']} are scores, not probabilities.")
    return lines


def what_checks_changed(summary: Summary) -> list[str]:
    if not (changes := summary["changes"]):
        return []
    on_suggestions = summary["checked"] - changes["agreed"] - changes["overruled"]
    besides = f", {on_suggestions:,} on missing tags" if on_suggestions else ""
    effects = {
        "newly dropped": changes["newly_dropped"],
        "no longer dropped": changes["newly_kept"],
        "no longer unsure": changes["newly_sure"],
    }
    others = ", ".join(f"{number:,} {effect}" for effect, number in effects.items() if number)
    return [
        f"{plural(summary['checked'], 'check')} obeyed: {changes['agreed']:,} as the model had "
        f"it, {changes['overruled']:,} against it{besides}.",
        f"Other tags changed too: {others}." if others else "No other tag was dropped or restored.",
    ]
