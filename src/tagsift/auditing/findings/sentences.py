"""The summary in words. It claims no more than was measured."""

import shlex
from collections.abc import Callable, Sequence
from itertools import starmap
from pathlib import Path

from tagsift.auditing.findings.summary import Summary
from tagsift.auditing.wording import percent, plural
from tagsift.judge.measuring import Figure, Measured

FIRST_ROWS = 100
_LABELLERS_NAMED, _TAGS_NAMED = 3, 5


def describe(summary: Summary) -> list[str]:
    """All the findings, a sentence or two a line, with the main one first."""
    return [
        headline(summary),
        what_changed(summary),
        *what_was_measured(summary),
        *other_findings(summary),
        *how_far_to_trust(summary),
    ]


def headline(summary: Summary) -> str:
    measured = summary["measured"]
    if measured and "gain" in measured:
        name = "The share of right labels" if summary["one_label"] else "The tags' F1"
        before, after = (measured[when]["f1"]["estimate"] for when in ("before", "after"))
        return (
            f"{name} went from {percent(before)} to {percent(after)}: a gain of "
            f"{interval(measured['gain'], points)} points, measured on "
            f"{plural(measured['rows'], 'random row')}."
        )
    if measured:
        return (
            f"About {interval(measured['wrong_share'], percent)} of the given tags are wrong, "
            f"measured on {plural(measured['checks'], 'random tag')}."
        )
    n_rows, verb = summary["rows_to_look_at"], "is" if summary["rows_to_look_at"] == 1 else "are"
    found = f"{n_rows:,} of {plural(summary['rows'], 'row')} {verb} worth a look."
    if not n_rows:
        found = f"Nothing stands out in {plural(summary['rows'], 'row')}, but that is no proof."
    return f"{found} How many tags are wrong is not measured yet."


def what_changed(summary: Summary) -> str:
    replaced, of_all = (
        summary["replaced"],
        plural(summary["candidates"], "label" if summary["one_label"] else "tag"),
    )
    counts = {
        "replaced": replaced,
        "dropped": summary["drop"] - replaced,
        "added": summary["added"] - replaced,
    }
    done = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    if not done:
        return f"The cleaned copy changes none of the {of_all} ({summary['method']})."
    return (
        f"The cleaned copy changes {plural(summary['rows_changed'], 'row')}. "
        f"Of {of_all}: {done} ({summary['method']})."
    )


def what_was_measured(summary: Summary) -> list[str]:
    if not (measured := summary["measured"]):
        return []
    lines = [
        f"  {what}: {figure}" for what, figure in measured_figures(measured, summary["one_label"])
    ]
    if summary["cautious"]:
        lines.append(
            "Bolder changes did not improve your checked rows, so only clear ones were made."
        )
    return ["Measured, with 90% intervals:", *lines]


def measured_figures(measured: Measured, one_label: bool) -> list[tuple[str, str]]:
    """What each figure is, and its value in words."""
    lines = []
    if "gain" in measured:
        before, after = measured["before"], measured["after"]
        steps = {"Right labels" if one_label else "F1": (before["f1"], after["f1"])}
        if not one_label:
            steps["Precision"] = before["precision"], after["precision"]
            steps["Recall"] = before["recall"], after["recall"]
        lines += [(name, _before_and_after(*both)) for name, both in steps.items()]
    whole = "{:,.0f}".format
    lines.append(("Wrong tags still in the cleaned copy", interval(measured["remaining"], whole)))
    if precision := measured["drop_precision"]:
        lines.append(("Drops that are right", interval(precision, percent)))
        lines.append(("Right tags that were dropped", interval(measured["right_dropped"], whole)))
    if tagger := measured.get("tagger"):
        gain = f"a gain of {interval(tagger['gain'], points)} points"
        old, new = (percent(tagger[when]["estimate"]) for when in ("before", "after"))
        lines.append(
            ("The tagger's F1", f"{old} trained on the given tags, {new} on the repaired: {gain}")
        )
    return lines


def other_findings(summary: Summary) -> list[str]:
    lines = []
    if batch := summary["batch"]:
        lines.append(_about_the_batch(batch["worse_tags"], batch["extra_wrong_share"]))
    if summary["unsure"] or summary["suggested"]:
        lines.append(
            f"Left as they are: {plural(summary['unsure'], 'unsure tag')}, and "
            f"{summary['suggested']:,} that may be missing."
        )
    if worst := [f"{t['tag']} ({t['drop']:,} of {t['given']:,})" for t in summary["worst_tags"]]:
        lines.append(f"Dropped most: {', '.join(worst)}.")
    if summary["rows_emptied"]:
        lines.append(f"Rows that lose their last tag: {summary['rows_emptied']:,}.")
    for pair in summary["look_alikes"][:1]:
        lines.append(
            f"Some tags may be one, such as {pair['tag']!r} and {pair['into']!r}: see merges.csv."
        )
    if crowd := summary["labellers"]:
        kinds = [f"{crowd['count']:,} in all", *starmap(_pattern, crowd["patterns"].items())]
        lines.append(f"Labellers: {'; '.join(kinds)}.")
    if changes := summary["changes"]:
        lines.append(
            f"Your answers are obeyed. On given tags, {changes['agreed']:,} agree with the unaided "
            f"verdict, and {changes['overruled']:,} overrule it."
        )
    return lines


def how_far_to_trust(summary: Summary) -> list[str]:
    lines, truth, share = [], summary["truth"], summary["settings"]["wrong_share"]
    if truth:
        lines.append(
            f"Against the truth column, the tags' F1 goes from {truth['f1_before']:.1%} to "
            f"{truth['f1_after']:.1%}."
        )
    if summary["unsure"] > summary["candidates"] / 2:
        lines.append("Most tags are unsure: there is too little evidence to say much.")
    if blank := summary["rows_unreadable"]:
        lines.append(
            f"The tags of {plural(blank, 'row')} with no text or readable picture are unsure."
        )
    if summary["out_of_fold"]:
        lines.append(f"{summary['method']} believes every tag, so it was scored on folds.")
    if not summary["probabilities"]:
        lines.append(f"The confidences of {summary['method']} are scores, not probabilities.")
    if summary["encoder_may_help"]:
        lines.append("An encoder would probably repair more: try --encoder all-MiniLM-L6-v2.")
    if summary["measured"] or summary["checked"] >= summary["candidates"]:
        return lines
    if share is not None:
        lines.append(
            f"The number of drops rests on your word that {percent(share)} of the tags are wrong."
        )
    if summary["checked"]:
        lines.append(
            "Only answers from the top of the row check or the spot check measure the result."
        )
    return [
        *lines,
        "A mistake that is made consistently looks like a rule, so many wrong tags may remain.",
    ]


def next_step(
    summary: Summary, sheet: Path | None = None, earlier: Sequence[Path] = ()
) -> list[str]:
    """`sheet` is the row check, if it is a file. The `earlier` files of answers stay in play."""
    n_open, measured = summary["rows"] - summary["rows_checked"], summary["measured"]
    if n_open <= 0 or (not summary["rows_checked"] and summary["checked"] >= summary["candidates"]):
        return []
    name, again = (
        ".row_check",
        "it as verified=" if not summary["checked"] else "it and your earlier answers as verified=",
    )
    if sheet is not None:
        files = [*(path for path in earlier if path.resolve() != sheet.resolve()), sheet]
        name, again = str(sheet), " ".join(f"--verified {shlex.quote(str(path))}" for path in files)
    if measured and "rows" in measured:
        more = plural(min(3 * measured["rows"], n_open), "more row")
        return [
            f"Next, if you need narrower intervals: about {more} of {name} would halve them. "
            f"Audit again with {again}"
        ]
    return [
        f"Next: on the first {plural(min(FIRST_ROWS, n_open), 'row')} of {name}, write the right "
        f"tags, ok or none under 'true_tags'. Then audit again with {again}"
    ]


def interval(figure: Figure, show: Callable[[float], str]) -> str:
    return f"{show(figure['estimate'])} ({show(figure['low'])} to {show(figure['high'])})"


def points(share: float) -> str:
    return f"{100 * share:.1f}"


def _before_and_after(before: Figure, after: Figure) -> str:
    return f"{interval(before, percent)} before, {interval(after, percent)} after"


def _about_the_batch(worse_tags: list[str], extra_wrong_share: float) -> str:
    if not worse_tags:
        return "No tag fits its rows clearly worse than in the training data."
    more = f" and {len(worse_tags) - _TAGS_NAMED:,} more" * (len(worse_tags) > _TAGS_NAMED)
    return (
        f"These tags fit their rows worse than in the training data: "
        f"{', '.join(worse_tags[:_TAGS_NAMED])}{more}. "
        f"It is as if {percent(extra_wrong_share)} of the batch's tags had been swapped at random."
    )


def _pattern(pattern: str, names: list[str]) -> str:
    many = f"{len(names):,} careful" if pattern == "careful" else plural(len(names), pattern)
    more = ", ..." * (len(names) > _LABELLERS_NAMED)
    return f"{many} ({', '.join(names[:_LABELLERS_NAMED])}{more})"
