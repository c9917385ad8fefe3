"""Answers from files and to files. An imported file counts as one more person."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from tagsift.auditing.checks import Checks
from tagsift.auditing.checks.review_store.records import How, Standing
from tagsift.auditing.checks.review_store.store import Rows
from tagsift.auditing.checks.stamps import ROW_CHECK, VERDICTS, Draw, Stamp
from tagsift.auditing.checks.true_tags import TagCells
from tagsift.judge import OTHER_TAGS, Drawn
from tagsift.review.ledger import Ledger

_HOWS: dict[int, How] = {
    Drawn.AT_RANDOM: "random",
    Drawn.BLINDLY: "chosen",
    Drawn.UNKNOWN: "unknown",
    Drawn.BY_HAND: "picked",
}


def news(ledger: Ledger, checks: Checks) -> list[tuple[int, How, dict[int, int]]]:
    """What a file adds. A line that repeats an earlier answer is passed over."""
    answers, by_row = checks.answers, defaultdict[int, dict[int, tuple[int, int]]](dict)
    for row, tag, value, drawn in zip(
        *(each.tolist() for each in (answers.rows, answers.tags, answers.values, answers.drawn)),
        strict=True,
    ):
        by_row[row][tag] = value, drawn
    lines = []
    for row, said in by_row.items():
        values = {tag: value for tag, (value, _) in said.items()}
        # A whole row is one answer. Otherwise each tag is.
        groups = [values] if OTHER_TAGS in values else [{tag: v} for tag, v in values.items()]
        for group in groups:
            hows = [_HOWS[said[min(group)][1]]]
            hows += ["revise"] if row in checks.revised else []
            lines += [(row, how, group) for how in hows if _is_new(ledger, row, how, group)]
    return lines


def _is_new(ledger: Ledger, row: int, how: How, values: dict[int, int]) -> bool:
    tag, standing = min(values), ledger.standing(row)
    same = {
        answer.how
        for answer in ledger.history(row)
        if all(answer.on(each) == value for each, value in values.items())
        if tag != OTHER_TAGS or all(v < 0 or each in values for each, v in answer.values.items())
    }
    if how == "random":
        is_in_sample = standing.agreed.get(tag, (0, 0))[1] == Drawn.AT_RANDOM
        return not (same & {how, "spent"} or (same and is_in_sample))
    if how == "revise":
        return how not in same
    return not (same - {"bulk"} or (same and standing.value(tag) == values[tag]))


def whole_rows(standings: Mapping[int, Standing], rows: Rows, seed: int) -> pd.DataFrame:
    """The rows that were answered whole, as a row check. The random ones come first."""
    drawn = {row: s.agreed[OTHER_TAGS][1] for row, s in standings.items() if s.value(OTHER_TAGS)}
    order = sorted(drawn, key=lambda row: drawn[row] != Drawn.AT_RANDOM)
    given = [frozenset(rows.given(row)) for row in order]
    true = [frozenset(t for t, said in standings[r].agreed.items() if said[0] > 0) for r in order]
    cells, draw, lines = TagCells(rows.data), Draw(ROW_CHECK, seed, len(rows.data.ids)), []
    written = zip(order, cells.write(given), cells.write_answers([*true], given), strict=True)
    for line, (row, tags, true_tags) in enumerate(written, start=1):
        key, id, number, text, _ = rows.line(row)
        is_random = drawn[row] == Drawn.AT_RANDOM
        stamp = Stamp(draw, line * is_random, not is_random, key)
        lines.append((number, id, text, tags, true_tags, stamp.text))
    columns = ["row", "id", "text", "tags", "true_tags", "format"]
    return pd.DataFrame(lines, columns=columns, dtype=object)


def verdicts(standings: Mapping[int, Standing], rows: Rows) -> pd.DataFrame:
    """A line for each tag with an undisputed answer, and who gave it."""
    lines = []
    for row, standing in sorted(standings.items()):
        key, id, number, *_ = rows.line(row)
        for tag in sorted(standing.agreed.keys() - {OTHER_TAGS}):
            last = [answer for answer in standing.answers if answer.on(tag)][-1].action
            verdict = "keep" if standing.value(tag) > 0 else "drop"
            kind = "given" if tag in rows.given(row) else "suggested"
            stamp, name = Stamp(Draw(VERDICTS), key=key).text, rows.data.label_names[tag]
            lines.append(
                (number, id, name, verdict, kind, stamp, last.file or last.reviewer, last.time)
            )
    columns = ["row", "id", "tag", "verdict", "kind", "format", "reviewer", "time"]
    return pd.DataFrame(lines, columns=columns, dtype=object)
