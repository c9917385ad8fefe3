"""From the lines of one file to what they say of the rows and tags that the data has now."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tagsift._errors import InputError
from tagsift.auditing.checks.files import Line, verdict_of
from tagsift.auditing.checks.finding_rows import Found, Match, Row, find_rows
from tagsift.auditing.checks.true_tags import TagCells
from tagsift.auditing.source import DataSource
from tagsift.auditing.wording import plural
from tagsift.data.spellings import Spellings
from tagsift.judge import OTHER_TAGS
from tagsift.migrations import sheets as old_sheets

_PROBLEMS_SHOWN, _LINES_NAMED = 5, 3
_CAUTIONS = {
    Match.GONE: "Skipped {} whose row is gone from the data",
    Match.STALE: "Skipped {} as stale, because the row's text was rewritten",
    Match.AMBIGUOUS: "Skipped {} that could be about several rows",
    Match.CORRECTED: "Used {} whose row has changed a little since, and which may be stale",
}


class Matched(NamedTuple):
    """A line, with the row and the tag that it asks about."""

    line: Line
    row: Row | None  # None if the row or the tag is no longer there
    tag: int = OTHER_TAGS  # before any merge
    # Each tag's answer, +1 or -1. For a whole row: its true tags, and `OTHER_TAGS`.
    values: dict[int, int] | None = None
    was_changed: bool = False  # whether the row's tags are no longer as the line shows them
    is_correction: bool = False  # whether the answer differs from the tags that were shown


@dataclass
class Matching:
    """Matches one file after another, and gathers what there is to say about them."""

    source: DataSource
    cautions: list[str] = field(default_factory=list)
    n_skipped: int = 0

    def __post_init__(self) -> None:
        self._tags, self._cells = Spellings(self.source.tag_names), TagCells(self.source.schema)
        self._targets: list[int] = self.source.merge_targets.tolist()

    def match(self, lines: list[Line]) -> list[Matched]:
        """One `InputError` names the problems of all the lines."""
        remembered = [line.row._replace(tags=self._shown(line) or frozenset()) for line in lines]
        found, matched, problems = find_rows(remembered, self.source), [], []
        for line, each in zip(lines, found, strict=True):
            try:
                _check_found(line, each)
                read = self._whole_row if line.tag is None else self._one_tag
                matched.append(read(line, each.row))
            except InputError as problem:
                problems.append(str(problem))
        self._check_lines_without_keys(matched)
        if (more := len(problems) - _PROBLEMS_SHOWN) > 0:
            problems[_PROBLEMS_SHOWN:] = [f"... and {more:,} more."]
        if problems:
            raise InputError("\n".join(problems))
        answered = [(m.line, f.match) for m, f in zip(matched, found, strict=True) if m.values]
        if answered and all(match == Match.GONE and not line.is_ours for line, match in answered):
            raise InputError(
                f"{answered[0][0].where}: no row has the id {answered[0][0].row.id!r}, or that of "
                "any other line. Check that the file is for this data, and which column --id names."
            )
        for match, caution in _CAUTIONS.items():
            if places := [_describe(line) for line, found in answered if found == match]:
                rest = f"; and {len(places) - _LINES_NAMED:,} more" * (len(places) > _LINES_NAMED)
                named = "; ".join(places[:_LINES_NAMED]) + rest
                self.cautions.append(f"{caution.format(plural(len(places), 'answer'))}: {named}.")
                self.n_skipped += len(places) * (match != Match.CORRECTED)
        return matched

    def _merged(self, tags: frozenset[int]) -> frozenset[int]:
        return frozenset(self._targets[tag] for tag in tags) - {-1}

    def _shown(self, line: Line) -> frozenset[int] | None:
        """The given tags that a line shows; None if it shows none, or some that the data lacks."""
        if line.tag is not None:
            tags = self._tags.find(line.tag) if line.given else []
            return self._merged(frozenset(tags)) if len(tags) == 1 else None
        try:
            return None if line.shown is None else self._merged(self._cells.read(line.shown, ""))
        except InputError:
            return None

    def _whole_row(self, line: Line, row: Row | None) -> Matched:
        shown, now = self._shown(line), row.tags if row else frozenset[int]()
        is_unreadable = shown is None and line.shown is not None
        # No tag has this number, so it shows below whether the answer was "ok".
        meant = frozenset([OTHER_TAGS]) if is_unreadable else now if shown is None else shown
        try:
            true = self._cells.answer(line.typed, line.where, meant)
            if true and OTHER_TAGS in true:
                self._cells.read(line.shown or "", f"{line.where}, under 'tags'")
        except InputError:
            if row is not None:
                raise
            true = frozenset()  # It may name a tag that went with its row.
        was_changed = row is not None and line.shown is not None and shown != now
        if true is None:
            return Matched(line, row, was_changed=was_changed)
        is_by_position = row and row.id == str(row.number) and not line.row.knows_content
        if is_by_position and was_changed and self._merged(true) != now:
            raise InputError(
                f"{line.where}: the row has other tags now, and no id or text to know it by, so "
                "the rows may have moved. Use the data that the answers were given on."
            )
        values = dict.fromkeys(true, 1) | {OTHER_TAGS: -1}
        return Matched(line, row, OTHER_TAGS, values, was_changed, self._merged(true) != meant)

    def _one_tag(self, line: Line, row: Row | None) -> Matched:
        value, name = verdict_of(line), line.tag or ""
        # A tag that a line of ours drops may have left the data with its last use.
        may_be_gone = not value or (value < 0 and line.is_ours and line.given is not False)
        if row is None or (may_be_gone and not self._tags.find(name)):
            values = {OTHER_TAGS: value} if value else None
            return Matched(line, None, OTHER_TAGS, values, row is not None, value < 0)

        def fits(tag: int) -> bool:
            return (self._targets[tag] in row.tags) == bool(line.given)

        is_rewritten = line.is_tag_rewritten and bool(value)
        tag = self._tags.find_tag(name, line.where, is_rewritten, fits if line.is_ours else None)
        if self._targets[tag] < 0:
            return Matched(line, None)
        was_changed = line.given is not None and (self._targets[tag] in row.tags) != line.given
        return Matched(line, row, tag, {tag: value} if value else None, was_changed, value < 0)

    def _check_lines_without_keys(self, matched: list[Matched]) -> None:
        signs = [
            old_sheets.Sign(
                each.line.where,
                each.line.tag or "",
                bool(each.line.given),
                each.line.model_verdict,
                sum((each.values or {}).values()),
                each.was_changed,
                is_by_position=each.row.id == str(each.row.number),
            )
            for each in matched
            if each.row and each.line.given is not None and not each.line.row.knows_content
        ]
        self.cautions += old_sheets.check_rows_are_in_place(signs)


def _describe(line: Line) -> str:
    row = line.row
    is_named = row.id not in ("", str(row.number))
    return f"{line.where} ({f'id {row.id!r}' if is_named else f'row {row.number}'})"


def _check_found(line: Line, found: Found) -> None:
    """A row that a person named may be a slip. One that tagsift named may only have gone."""
    row = line.row
    if found.row or not line.typed or row.knows_content or row.key:
        return
    if found.match == Match.AMBIGUOUS:
        problem = f"several rows have the id {row.id!r}. Say which in a column 'row'."
    elif row.number is None and not row.id:
        problem = "the answer has neither a row nor an id. Fill one in."
    elif line.is_ours or (line.tag is None and row.id):
        return
    elif row.id:
        problem = f"no row has the id {row.id!r}. Correct or remove the line."
    else:
        problem = f"there is no labelled row '{row.number}'. Correct or remove the line."
    raise InputError(f"{line.where}: {problem}")
