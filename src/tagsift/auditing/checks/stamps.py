"""The column ``format``: what a line of a sheet remembers of how it was drawn, and of its row."""

import re
from typing import NamedTuple

from tagsift._errors import InputError

ROW_CHECK, SPOT_CHECK, VERDICTS = "row-check", "spot-check", "verdicts"
VERSION = 1

_NAME = re.compile(rf"tagsift-({ROW_CHECK}|{SPOT_CHECK}|{VERDICTS})-(\d{{1,9}})(.*)")
_FIELD = re.compile(r"-(seed|of|carried|needs|line)-(\d{1,12})")
_KEY = re.compile(r"-(k\w+-\w+)$")


class Draw(NamedTuple):
    """What all the lines of one sheet have in common."""

    kind: str
    seed: int = 0
    population: int = 0  # the rows or the given tags that it was drawn from; 0 if it does not say
    # After the data has grown, the first `carried` lines are a sample of the old rows only. The
    # lines after them, up to the line `needs`, bring in the new rows.
    carried: int = 0
    needs: int = 0


class Stamp(NamedTuple):
    """
    >>> Stamp(Draw("row-check", 7, 600), line=3).text
    'tagsift-row-check-1-seed-7-of-600-line-3'
    """

    draw: Draw
    line: int = 0  # from 1; 0 for a line that only carries an earlier answer
    is_filled: bool = False  # whether it came with an answer from outside the sample
    key: str = ""

    @property
    def text(self) -> str:
        kind, *numbers = self.draw
        fields = zip(("seed", "of", "carried", "needs", "line"), [*numbers, self.line], strict=True)
        parts = [f"{name}-{number}" for name, number in fields if number]
        ending = filter(None, ["filled" * self.is_filled, self.key])
        return "-".join([f"tagsift-{kind}-{VERSION}", *parts, *ending])


def read_stamp(cell: str, file: str) -> Stamp | None:
    """None if tagsift did not write the cell. A format from a later release is refused."""
    if not (match := _NAME.fullmatch(cell.strip().lower())):
        return None
    kind, version, rest = match.groups()
    if int(version) > VERSION:
        raise InputError(
            f"{file} is a {kind} file of version {version}, and this tagsift reads up to version "
            f"{VERSION}. Upgrade tagsift."
        )
    fields, key = dict(_FIELD.findall(rest)), _KEY.search(rest)
    *drawn, line = (int(fields.get(n, 0)) for n in ("seed", "of", "carried", "needs", "line"))
    return Stamp(Draw(kind, *drawn), line, "-filled" in rest, key[1] if key else "")
