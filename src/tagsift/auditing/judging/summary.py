"""The answer of an audit in words. It claims no more than was measured."""

from html import escape
from itertools import starmap
from typing import Any

from tagsift.auditing.wording import percent, plural

FIRST_CHECKS = 30
_LABELLERS_NAMED = 3


class Summary(dict[str, Any]):
    """The figures of ``tagsift audit --json``, which print as sentences."""

    def __str__(self) -> str:
        return "\n".join([*self.sentences(), *next_step(self)])

    def _repr_html_(self) -> str:
        first, *rest = map(escape, str(self).split("\n"))
        points = "".join(f"<li>{sentence}</li>" for sentence in rest)
        return f"<p><strong>{first}</strong></p><ul>{points}</ul>"

    def sentences(self) -> list[str]:
        worst = [f"{t['tag']} ({t['drop']:,} of {t['given']:,})" for t in self["worst_tags"]]
        added = f", {self['added']:,} confirmed and added" if self["added"] else ""
        lines = [
            f"{headline(self)} ({self['method']}, {plural(self['rows'], 'row')}).",
            f"Verdicts: {self['drop']:,} drop, {self['unsure']:,} unsure, {self['keep']:,} keep. "
            "Unsure tags stay in the cleaned copy.",
        ]
        if worst:
            lines.append(f"Worst tags: {', '.join(worst)}.")
        lines.append(emptied_rows(self))
        if self["suggested"] or added:
            lines.append(f"Missing tags: {self['suggested']:,} suggested{added}.")
        for pair in self["look_alikes"][:1]:
            example = f"such as {pair['tag']!r} and {pair['into']!r}"
            lines.append(f"Some tags look alike, {example}. The report lists them.")
        if crowd := self["labellers"]:
            kinds = [f"{crowd['count']:,} in all", *starmap(_pattern, crowd["patterns"].items())]
            lines.append(f"Labellers: {'; '.join(kinds)}.")
        lines += what_checks_changed(self)
        if measured := self["measured"]:
            checks = plural(measured["checks"], "random check")
            lines.append(f"Measured on {checks}, with 90% intervals:")
            lines += [f"  {n} {what} ({span})." for what, n, span in measured_figures(measured)]
        return lines + how_far_to_trust(self)


def headline(summary: Summary) -> str:
    verb = "looks" if 1 in (summary["drop"], summary["candidates"]) else "look"
    return f"{summary['drop']:,} of {plural(summary['candidates'], 'tag')} {verb} wrong"


def emptied_rows(summary: Summary) -> str:
    before = summary["rows_without_tags"] - summary["rows_emptied"]
    besides = f", besides {before:,} that had none" if before else ""
    return f"Rows left with no tag: {summary['rows_emptied']:,}{besides}."


def _pattern(pattern: str, names: list[str]) -> str:
    many = f"{len(names):,} careful" if pattern == "careful" else plural(len(names), pattern)
    more = ", ..." * (len(names) > _LABELLERS_NAMED)
    return f"{many} ({', '.join(names[:_LABELLERS_NAMED])}{more})"


def measured_figures(measured: dict[str, Any]) -> list[tuple[str, str, str]]:
    """What each figure is, its estimate and its interval."""
    kinds: list[tuple[str, str, Any]] = [
        ("wrong_share", "of the given tags are wrong", percent),
        ("drop_precision", "of the drops are right", percent),
        ("remaining", "wrong tags remain in the cleaned copy", "{:,.0f}".format),
    ]
    return [
        (what, show(figure["estimate"]), f"{show(figure['low'])} to {show(figure['high'])}")
        for key, what, show in kinds
        if (figure := measured[key])
    ]


def how_far_to_trust(summary: Summary) -> list[str]:
    lines, truth, share = [], summary["truth"], summary["settings"]["wrong_share"]
    if truth and summary["drop"]:
        lines.append(
            f"Against the known truth, {percent(truth['dropped_precision'])} of the dropped tags "
            f"are wrong, and {percent(truth['dropped_recall'])} of the wrong tags are dropped."
        )
    if summary["unsure"] > summary["candidates"] / 2:
        lines.append("Most tags are unsure: there is too little evidence to say much.")
    if unreadable := summary["rows_unreadable"]:
        lines.append(
            f"The tags of {plural(unreadable, 'row')} with no readable picture are unsure."
        )
    if summary["out_of_fold"]:
        lines.append(f"{summary['method']} believes every tag, so it was scored on folds.")
    if not summary["probabilities"]:
        lines.append(f"The confidences of {summary['method']} are scores, not probabilities.")
    if summary["measured"] or summary["checked"] >= summary["candidates"]:
        return lines
    if share is not None:
        lines.append(
            f"The number of drops rests on your word that {percent(share)} of the tags are wrong."
        )
    if summary["checked"]:
        lines.append("Checks that were chosen teach the model, but only random ones measure it.")
    return [
        *lines,
        "Mistakes that are made consistently look like rules, and are not counted. "
        "The model cannot tell how many wrong tags remain: it may be many.",
    ]


def next_step(summary: Summary, sheet: str | None = None) -> list[str]:
    """`sheet` is the path of the spot check, if it is a file."""
    measured, n_open = summary["measured"], summary["candidates"] - summary["checked"]
    name, option = (sheet, f"--verified {sheet}") if sheet else (".spot_check", "it as verified=")
    if n_open <= 0:
        return []
    if measured:
        more = plural(measured["checks_to_halve"], "more line")
        return [f"About {more} of {name} would halve these intervals."]
    lines = plural(min(FIRST_CHECKS, n_open), "line")
    return [
        f"Next: put keep or drop under 'checked' on the first {lines} of "
        f"{name}, and audit again with {option}"
    ]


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
