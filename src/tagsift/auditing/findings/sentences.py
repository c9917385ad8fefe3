"""The summary in words. It claims no more than was measured."""

import shlex
from collections.abc import Callable, Sequence
from itertools import starmap
from os import PathLike
from pathlib import Path

from tagsift.auditing.findings.summary import Pattern, Problems, SecondOpinion, Summary
from tagsift.auditing.wording import percent, plural
from tagsift.judge.measuring import Figure, Measured

FIRST_ROWS, _ENOUGH_ROWS = 100, 80
_LABELLERS_NAMED, _TAGS_NAMED, _PATTERNS_NAMED = 3, 5, 3
_SHARE_WORTH_SAYING = 0.2
_PROBLEMS = {
    "leak": ("test row", " that the training rows have too"),
    "conflict": ("row", " with a copy whose tags differ"),
    "copy": ("repeated row", ""),
    "empty": ("empty row", ""),
    "outlier": ("row", " unlike all the others"),
}


def describe(summary: Summary) -> list[str]:
    """All the findings, a sentence or two a line, with the main one first."""
    return [
        headline(summary),
        *about_batch(summary),
        what_changed(summary),
        *what_was_measured(summary),
        *recurring(summary["patterns"]),
        *other_findings(summary),
        *how_far_to_trust(summary),
    ]


def headline(summary: Summary) -> str:
    measured, noun = summary["measured"], _noun(summary)
    if measured and "gain" in measured:
        name = "The share of right labels" if summary["one_label"] else "The tags' F1"
        before, after = (measured[when]["f1"]["estimate"] for when in ("before", "after"))
        return (
            f"{name} went from {before:.1%} to {after:.1%}, as measured on "
            f"{plural(measured['rows'], 'random row')}."
            + " That may be no gain."
            * (measured["gain"]["low"] <= 0)
        )
    if measured:
        return (
            f"About {interval(measured['wrong_share'], percent)} of the given {noun}s are wrong, "
            f"as measured on {plural(measured['checks'], f'random {noun}')}."
        )
    n_rows, verb = summary["rows_to_look_at"], "is" if summary["rows_to_look_at"] == 1 else "are"
    found = f"{n_rows:,} of {plural(summary['rows'], 'row')} {verb} worth a look."
    if not n_rows:
        found = f"Nothing stands out in {plural(summary['rows'], 'row')}, but that is no proof."
    return f"{found} How many {noun}s are wrong is not measured yet."


def about_batch(summary: Summary) -> list[str]:
    """How the rows compare with those that a stored model was trained on."""
    if not (batch := summary["batch"]):
        return []
    worse, share = batch["worse_tags"], batch["extra_wrong_share"]
    if not worse and share < _SHARE_WORTH_SAYING:
        return ["No tag fits its rows clearly worse than in the training data."]
    named = ", ".join(f"'{tag}'" for tag in worse[:_TAGS_NAMED])
    named += f" and {len(worse) - _TAGS_NAMED:,} more" * (len(worse) > _TAGS_NAMED)
    return [
        "The tags fit their rows worse than in the training data, as if "
        f"{percent(share)} of them had been swapped at random."
        + f" These got worse: {named}."
        * bool(worse)
    ]


def what_changed(summary: Summary) -> str:
    if not (n_rows := summary["rows_changed"]):
        return changes(summary)
    return f"The cleaned copy changes {plural(n_rows, 'row')}. {changes(summary, 'It')}"


def changes(summary: Summary, subject: str = "The cleaned copy") -> str:
    replaced, noun = summary["replaced"], _noun(summary)
    counts = {
        "replaces": replaced,
        "drops": summary["drop"] - replaced,
        "adds": summary["added"] - replaced,
    }
    done = [f"{verb} {number:,}" for verb, number in counts.items() if number]
    if not done:
        return f"{subject} keeps all {plural(summary['candidates'], noun)} as they are."
    if counts["adds"] == sum(counts.values()):
        return f"{subject} keeps all {plural(summary['candidates'], noun)}, and {done[0]}."
    done[0] += f" of the {plural(summary['candidates'], noun)}"
    return f"{subject} {', and '.join(done)}."


def what_was_measured(summary: Summary) -> list[str]:
    if not (measured := summary["measured"]):
        return []
    lines = [
        f"  {what}: {figure}" for what, figure in measured_figures(measured, summary["one_label"])
    ]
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
        lines.insert(1, ("Gain, in points", interval(measured["gain"], points)))
    whole, noun = "{:,.0f}".format, "label" if one_label else "tag"
    lines.append(
        (f"Wrong {noun}s still in the cleaned copy", interval(measured["remaining"], whole))
    )
    if precision := measured["drop_precision"]:
        lines.append(("Drops that were deserved", interval(precision, percent)))
        lines.append(
            (f"Right {noun}s that were dropped", interval(measured["right_dropped"], whole))
        )
    if tagger := measured.get("tagger"):
        gain = f"gain {interval(tagger['gain'], points)}"
        old, new = (percent(tagger[when]["estimate"]) for when in ("before", "after"))
        lines.append(
            ("The tagger's F1", f"{old} from the given {noun}s, {new} from the repaired; {gain}")
        )
    return lines


def about_pattern(pattern: Pattern) -> str:
    """A sentence that can stand alone, in a labelling guide or a prompt."""
    tag, should_be, count = pattern["tag"], pattern["should_be"], pattern["rows"]
    rounded = round(count, 2 - len(str(count)))  # to two digits
    rows = f"{'about' if pattern['measured'] else 'perhaps'} {plural(rounded, 'row')}"
    if tag is None:
        return f"'{should_be}' is missing from {rows}."
    if should_be is None:
        return f"'{tag}' is wrongly given to {rows} that no other tag seems to fit."
    return f"'{tag}' is wrongly given to {rows} that should have '{should_be}'."


def about_problems(problems: Problems) -> list[str]:
    """How many rows have each kind of problem, the gravest first."""
    return [
        plural(problems["counts"][kind], noun) + rest
        for kind, (noun, rest) in _PROBLEMS.items()
        if kind in problems["counts"]
    ]


def other_findings(summary: Summary) -> list[str]:
    lines = []
    noun = _noun(summary)
    doubts = {
        "may be wrong": summary["unsure"],
        "may fit better" if summary["one_label"] else "may be missing": summary["suggested"],
    }
    if left := [f"{plural(count, noun)} that {doubt}" for doubt, count in doubts.items() if count]:
        lines.append(f"Too unsure to change: {', and '.join(left)}.")
    if worst := [f"'{t['tag']}' ({t['drop']:,} of {t['given']:,})" for t in summary["worst_tags"]]:
        lines.append(
            f"{'Replaced' if summary['replaced'] else 'Dropped'} most: {', '.join(worst)}."
        )
    if too_general := summary["too_general"]:
        lines.append(f"Too general, not wrong: {too_general:,} gave way to a more specific tag.")
    if summary["rows_emptied"]:
        lines.append(f"Rows that lose their last tag: {summary['rows_emptied']:,}.")
    if problems := about_problems(summary["problems"]):
        lines.append(f"Also found, and left in: {'; '.join(problems)}.")
    for pair in summary["look_alikes"][:1]:
        lines.append(
            f"Some tags may be one, such as {pair['tag']!r} and {pair['into']!r}: see merges.csv."
        )
    if crowd := summary["labellers"]:
        kinds = [f"{crowd['count']:,} in all", *starmap(_pattern, crowd["patterns"].items())]
        lines.append(f"Labellers: {'; '.join(kinds)}.")
    if opinion := summary["opinion"]:
        lines.append(_about_the_opinion(opinion))
    if answers := summary["changes"]:
        lines.append(
            f"Your answers are obeyed. On the given {noun}s, {answers['agreed']:,} agree "
            f"with what tagsift would have done alone, and {answers['overruled']:,} overrule it."
        )
    return lines


def how_far_to_trust(summary: Summary) -> list[str]:
    lines, truth, share = [], summary["truth"], summary["settings"]["wrong_share"]
    if truth:
        lines.append(
            f"Against the truth column, the tags' F1 goes from {truth['f1_before']:.1%} to "
            f"{truth['f1_after']:.1%}."
        )
    if summary["cautious"] and summary["rows_checked"] < summary["rows"]:
        lines.append(
            "Bolder changes did not improve your checked rows, so only clear ones were made."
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
        "A mistake that is made consistently looks like a rule, so many may go unnoticed.",
    ]


def gate(summary: Summary, limit: float) -> tuple[bool, str]:
    """Whether the share of wrong tags is within the `limit`, and what that rests on."""
    measured, batch = summary["measured"], summary["batch"]
    share = measured["wrong_share"]["estimate"] if measured else summary["expected_wrong_share"]
    claim = f"the model believes that {share:.1%} of the tags are wrong"
    if measured:
        claim = f"{share:.1%} of the tags are wrong, as measured on random checks"
    elif batch and batch["extra_wrong_share"] >= share > 0:
        claim = f"the batch looks as if {share:.1%} of its tags had been swapped at random"
    outcome, relation = ("Passed", "within") if share <= limit else ("Failed", "above")
    caveat = " The figure is not measured, and misses consistent mistakes." * (not measured)
    return share <= limit, f"{outcome}: {claim}. That is {relation} {limit:.1%}.{caveat}"


def next_step(
    summary: Summary, sheet: Path | None = None, earlier: Sequence[object] = ()
) -> list[str]:
    """`sheet` is the row check, if it is a file. The `earlier` files of answers stay in play."""
    n_open, measured = summary["rows"] - summary["rows_checked"], summary["measured"]
    if n_open <= 0 or (not summary["rows_checked"] and summary["checked"] >= summary["candidates"]):
        return []
    name = "result.row_check"
    again = f"verified={'[your earlier answers, ' + name + ']' if summary['checked'] else name}"
    if sheet is not None:
        paths = [Path(each) for each in earlier if isinstance(each, str | PathLike)]
        files = [*(path for path in paths if path.resolve() != sheet.resolve()), sheet]
        name, again = str(sheet), " ".join(f"--verified {shlex.quote(str(path))}" for path in files)
    if measured and measured.get("rows", 0) >= _ENOUGH_ROWS:
        more = min(3 * measured["rows"], n_open)
        start = "use the cleaned copy. To" if measured["gain"]["estimate"] > 0 else "to"
        outcome = "make the figures exact" if more == n_open else "halve the intervals"
        return [
            f"Next: {start} {outcome}, check {plural(more, 'more row')} of {name}, which grows "
            f"with each audit as you fill it. Then audit again with {again}"
        ]
    n_rows = min(FIRST_ROWS, summary["rows"])
    return [
        f"Next: read the first {plural(n_rows, 'row')} of {name}. Under 'true_tags', write ok, "
        f"none, or the right {_noun(summary)}{'s' * (not summary['one_label'])}. "
        f"Then audit again with {again}"
    ]


def interval(figure: Figure, show: Callable[[float], str]) -> str:
    return f"{show(figure['estimate'])} ({show(figure['low'])} to {show(figure['high'])})"


def points(share: float) -> str:
    return f"{100 * share:+z.1f}"


def recurring(patterns: list[Pattern]) -> list[str]:
    if not patterns:
        return []
    title = "The commonest mistakes:"
    if not patterns[0]["measured"]:
        title = "Mistakes that seem to recur (not measured; there may be larger ones):"
    return [title, *(f"  {about_pattern(pattern)}" for pattern in patterns[:_PATTERNS_NAMED])]


def _before_and_after(before: Figure, after: Figure) -> str:
    return f"{interval(before, percent)} before, {interval(after, percent)} after"


def _noun(summary: Summary) -> str:
    return "label" if summary["one_label"] else "tag"


def _about_the_opinion(opinion: SecondOpinion) -> str:
    said = f"Second opinion: {opinion['name']}, on {plural(opinion['rows'], 'row')}."
    if opinion["failed"]:
        said += f" On {opinion['failed']:,} it refused, was unreadable or found the text too long."
    if opinion["agreement"] is None:
        return f"{said} No check has tested it yet, so its trust is an estimate."
    return (
        f"{said} It agrees with your answers on {percent(opinion['agreement'])} of "
        f"{plural(opinion['checked'], 'tag')}."
    )


def _pattern(pattern: str, names: list[str]) -> str:
    many = f"{len(names):,} careful" if pattern == "careful" else plural(len(names), pattern)
    more = ", ..." * (len(names) > _LABELLERS_NAMED)
    return f"{many} ({', '.join(names[:_LABELLERS_NAMED])}{more})"
