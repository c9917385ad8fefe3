"""What all the files say of each row, as one table of answers about the merged tags."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tagsift._errors import InputError
from tagsift.auditing.source import DataSource
from tagsift.judge import OTHER_TAGS, Answers, Drawn


class Statement(NamedTuple):
    """An answer about one tag of a row, or about the whole row."""

    where: str
    row: int  # the position among all the rows
    values: dict[int, int]  # as in `Answers`, but before any merge
    drawn: Drawn
    source: int
    tags_in_file: frozenset[int] = frozenset()  # the row's, before any merge
    replaces: bool = False  # whether it overrules the answer of an earlier round

    @property
    def is_whole(self) -> bool:
        return OTHER_TAGS in self.values


def statements_of(answers: Answers, where: str, first_source: int) -> list[Statement]:
    """Answers that are already placed, so that they can be compared with those of other files."""
    statements, by_row = [], defaultdict[int, dict[int, int]](dict)
    rest = answers.find(answers.rows, np.full(len(answers), OTHER_TAGS))
    sources = np.where(answers.sources < 0, -1, answers.sources + first_source)
    columns = answers.rows, answers.tags, answers.values, answers.drawn, sources, rest
    for row, tag, value, drawn, source, whole in np.column_stack(columns).tolist():
        if whole >= 0 and (value > 0 or tag == OTHER_TAGS):
            by_row[row][tag] = value
        values = by_row[row] if tag == OTHER_TAGS else {tag: value}
        statements.append(Statement(where, row, values, Drawn(drawn), source))
    return statements


def combine(statements: Iterable[Statement], source: DataSource) -> Answers:
    """Raises one `InputError` that names every conflict."""
    by_row, targets = defaultdict(list), source.merge_targets.tolist()
    # Of equal answers, the one that was drawn best counts, and then that on a whole row.
    for statement in sorted(statements, key=lambda each: (-each.drawn, not each.is_whole)):
        by_row[statement.row].append(statement)
    rows = [_Row(of_row, targets, source.tag_names) for of_row in by_row.values()]
    if conflicts := [conflict for row in rows for conflict in row.conflicts()]:
        raise InputError("\n".join(conflicts))
    lines = sorted(line for row in rows for line in row.answers())
    return Answers(*np.array(lines, int).reshape(-1, 5).T)


class _Row:
    """The statements about one row."""

    def __init__(self, statements: list[Statement], targets: list[int], names: list[str]) -> None:
        self._targets, self._names = targets, names
        self._wholes = [each for each in statements if each.is_whole]
        by_tag = defaultdict(list)
        for each in statements:
            if not each.is_whole:
                by_tag[min(each.values)].append(each)
        self._singles = {
            tag: [each for each in of_tag if each.replaces] or of_tag
            for tag, of_tag in by_tag.items()
        }

    def conflicts(self) -> Iterator[str]:
        for first, other in ((self._wholes[0], each) for each in self._wholes[1:]):
            for tag in sorted(self._true(first) ^ self._true(other))[:1]:
                yield self._conflict(other, first, tag, tag in self._true(other))
        for tag, (first, *others) in self._singles.items():
            keeps = first.values[tag] > 0
            for other in [each for each in others if each.values != first.values][:1]:
                yield self._conflict(other, first, tag, not keeps)
            for whole in self._wholes[:1]:
                if self._targets[tag] not in self._true(whole) if keeps else tag in whole.values:
                    yield self._conflict(first, whole, tag, keeps)

    def answers(self) -> list[tuple[int, int, int, int, int]]:
        """Lines of `Answers`. A merged tag is true if any of its tags is."""
        deciding: dict[int, tuple[int, Statement]] = {}
        for tag, (first, *_) in self._singles.items():
            target, value = self._targets[tag], first.values[tag]
            siblings = {each for each in first.tags_in_file if self._targets[each] == target}
            # That one of them is false says nothing of the others.
            is_open = target != tag and not siblings <= self._singles.keys()
            if value > 0 or not (is_open or target in deciding):
                deciding[target] = value, first
        for whole in self._wholes[:1]:
            values = dict.fromkeys(self._true(whole), 1) | {OTHER_TAGS: -1}
            better = {
                tag: (values.get(tag, -1), each)
                for tag, (_, each) in deciding.items()
                if each.drawn > whole.drawn
            }
            deciding = {tag: (value, whole) for tag, value in values.items()} | better
        return [
            (each.row, tag, value, each.drawn, each.source)
            for tag, (value, each) in deciding.items()
        ]

    def _true(self, whole: Statement) -> set[int]:
        return {self._targets[tag] for tag in whole.values if tag != OTHER_TAGS} - {-1}

    def _conflict(self, one: Statement, other: Statement, tag: int, keeps: bool) -> str:
        this, that = ("keeps", "drops") if keeps else ("drops", "keeps")
        return (
            f"{one.where}: this {this} the tag {self._names[tag]!r}, but {other.where} {that} it "
            "on the same row. Correct or remove one of the conflicting lines."
        )
