"""Stored answers on the rows and tags of the data as it is now."""

from collections.abc import Sequence
from typing import NamedTuple

from tagsift.auditing.checks.finding_rows import Found, Match, RememberedRow
from tagsift.auditing.checks.review_store.records import Action, Answer, How
from tagsift.auditing.source import DataSource
from tagsift.judge import OTHER_TAGS

REASONS = {
    Match.GONE: "the row is gone",
    Match.STALE: "the row's content has changed",
    Match.AMBIGUOUS: "several rows could be meant",
}
# With a greater share of their corrections in the data, random answers flatter it.
_SPENT_SHARE = 0.25
_SPENT = (
    "The data has been corrected with the earlier random answers. They are still obeyed, but only "
    "new random answers can measure this data."
)


class Value(NamedTuple):
    tag: str | None  # None stands for all the tags that the answer does not name
    value: int
    given: bool  # whether the row had the tag then


class StoredAnswer(NamedTuple):
    action: Action
    row: RememberedRow
    how: How
    values: list[Value]


class Placed(NamedTuple):
    answers: list[Answer]
    unplaced: list[tuple[StoredAnswer, str]]  # each with the reason
    cautions: list[str]


def place(stored: Sequence[StoredAnswer], rows: Sequence[Found], source: DataSource) -> Placed:
    """`rows` has what was found for each of the `stored` answers."""
    tags: dict[str | None, int] = {name: tag for tag, name in enumerate(source.tag_names)}
    targets = source.merge_targets.tolist()
    answers, unplaced, corrections = [], [], []
    for old, (match, row) in zip(stored, rows, strict=True):
        if row is None:
            unplaced.append((old, REASONS[match]))
            continue
        others = [value for tag, value, _ in old.values if tag is None]
        named = [(targets[tags[tag]], *rest) for tag, *rest in old.values if tag in tags]
        named = [(tag, value, given) for tag, value, given in named if tag >= 0]
        # Of a whole row, a false tag that the data has lost is not missed.
        lost = [
            t for t, value, _ in old.values if t and t not in tags and (value > 0 or not others)
        ]
        if lost:
            unplaced.append((old, f"the data no longer has the tag {lost[0]!r}"))
        elif not others and any(v > 0 and given and t not in row.tags for t, v, given in named):
            unplaced.append((old, "the row no longer has this tag"))
        elif values := dict.fromkeys([OTHER_TAGS] * len(others), sum(others)) | {
            # Of tags that were merged, one that is true makes their target true.
            tag: value
            for tag, value, _ in sorted(named)
        }:
            answers.append(Answer(old.action, row.position, old.how, values))
            corrections += [
                (old.action.id, (tag in row.tags) == (value > 0))
                for tag, value, given in named
                if old.how == "random" and value and (value > 0) != given
            ]
    unplaced = [(old, why) for old, why in unplaced if any(each.value for each in old.values)]
    if (last := _last_spent(corrections)) is None:
        return Placed(answers, unplaced, [])
    for at, answer in enumerate(answers):
        if answer.action.id <= last and answer.how in ("random", "passed"):
            answers[at] = answer._replace(how="spent")
    return Placed(answers, unplaced, [_SPENT])


def _last_spent(corrections: list[tuple[int, bool]]) -> int | None:
    """From each correction's action, and whether the data now has it."""
    applied = [action for action, is_applied in corrections if is_applied]
    n_until_then = sum(action <= applied[-1] for action, _ in corrections) if applied else 0
    return applied[-1] if len(applied) > max(_SPENT_SHARE * n_until_then, 1) else None
