"""The sheets and the reports of 0.1.0 and 0.2.0, which had no keys for their rows."""

from typing import NamedTuple

import numpy as np
from pandas.util import hash_array

from tagsift._errors import InputError
from tagsift._spreadsheets import unguard

_WHOLE_SPOT_CHECK = 200
_STANDARD_ERRORS = 3


class Sign(NamedTuple):
    """A line that knows its row by id or number alone, and whether its tag was given."""

    where: str
    tag: str
    given: bool
    model_verdict: str
    answer: int
    was_changed: bool  # whether the row now says otherwise of the tag
    is_by_position: bool  # whether the data has no ids of its own


def check_rows_are_in_place(signs: list[Sign]) -> list[str]:
    """Raise `InputError` if the lines' tags show that the rows have moved; else give any warnings.

    A cleaned copy differs only where an answer or the audit's own verdict said so.
    """
    changed = [sign for sign in signs if sign.was_changed]
    are_all_obeyed = all(sign.was_changed for sign in signs if _is_correction(sign))
    for sign in changed:
        if sign.given and sign.answer > 0:
            raise InputError(
                f"{sign.where}: this keeps the tag {sign.tag!r}, but the row no longer has that "
                "tag. Use the data that the verdicts were made on, or remove the line."
            )
        if sign.is_by_position and not _may_be_cleaned(sign, are_all_obeyed):
            raise InputError(
                f"{sign.where}: the row {'lacks' if sign.given else 'has'} the tag {sign.tag!r} "
                "now, so the rows seem to have moved, and this file knows them only by number. "
                "Audit the data that it was made on with it, and pass the new tables instead."
            )
    if not (dropped := [sign for sign in changed if sign.answer < 0]):
        return []
    return [
        f"{dropped[0].where}: the row does not have the tag {dropped[0].tag!r} that this line "
        f"drops ({len(dropped):,} such in all). That is right for a cleaned copy; otherwise the "
        "verdicts may be for other data."
    ]


def _is_correction(sign: Sign) -> bool:
    return sign.answer == (-1 if sign.given else 1)


def _may_be_cleaned(sign: Sign, are_all_obeyed: bool) -> bool:
    if sign.answer:
        return _is_correction(sign) and are_all_obeyed
    return sign.given and sign.model_verdict in ("drop", "")


def spot_check_lines(
    shown: list[tuple[str, str]], seed: int, n_given: int
) -> tuple[int, list[int]]:
    """How many tags a spot check of 0.2.0 was drawn from, and the number of each of its lines.

    Its order was that of a hash of each id and tag `shown`. The hashes are evenly spread, so a
    line's hash also says about how many lines stood above it, even if they were taken out.
    """
    distinct = list(dict.fromkeys(shown))
    of_rows = hash_array(np.array([unguard(id) for id, _ in distinct], object), categorize=False)
    of_tags = hash_array(np.array([f"{seed} {unguard(tag)}" for _, tag in distinct], object))
    shares = hash_array(hash_array(of_rows) ^ of_tags) / 2.0**64
    if len(distinct) >= _WHOLE_SPOT_CHECK:
        # The data may have grown since.
        middle = len(distinct) / 2
        if _fewest_above(np.median(shares) * n_given) > middle:
            n_given = round(middle / np.median(shares))
    numbers, line = {}, 0
    for at in np.argsort(shares).tolist():
        numbers[distinct[at]] = line = max(line + 1, _fewest_above(shares[at] * n_given))
    return n_given, [numbers[each] for each in shown]


def _fewest_above(expected: float) -> int:
    return int(expected - _STANDARD_ERRORS * expected**0.5)


def manifest_files(files: dict[str, object]) -> dict[str, object]:
    """Version 1 vouched for a report in which people answered. It may hold unsaved verdicts."""
    return {name: notes for name, notes in files.items() if name != "report.html"}
