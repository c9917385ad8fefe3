"""From the files and tables that a user passes to one table of answers."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.auditing.checks.combining import Statement, combine, statements_of
from tagsift.auditing.checks.files import Line, file_lines, frame_lines
from tagsift.auditing.checks.matching import Matched, Matching
from tagsift.auditing.checks.random_order import fresh_seed, population
from tagsift.auditing.checks.review_store import Review, is_review_store, read_review_store
from tagsift.auditing.checks.samples import Question, Sample, Sheet
from tagsift.auditing.checks.stamps import ROW_CHECK, SPOT_CHECK, Draw
from tagsift.auditing.source import DataSource
from tagsift.data.dataset import Dataset
from tagsift.judge import Answers, Drawn

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
Verified: TypeAlias = Source | Iterable[Source] | None

_SOURCES_A_STORE = 10**9


@dataclass(frozen=True)
class Checks:
    """People's answers, matched to the rows and tags of the data."""

    answers: Answers
    seed: int  # of the order of a sheet that is not under way
    # By the kind of sheet: the one that is under way, and all that was answered on any.
    samples: dict[str, Sample] = field(default_factory=dict)
    asked: dict[str, list[Question]] = field(default_factory=dict)
    n_skipped: int = 0  # answers whose rows are gone or rewritten
    revised: frozenset[int] = frozenset()  # rows on which a line overrules an earlier round's
    review: Review | None = None  # from the last review store among the sources
    are_all_in_a_store: bool = False  # so that no output is the only copy of an answer

    @property
    def unsampled(self) -> tuple[float, float]:
        """The shares of the rows, and of the given tags, that the random answers leave out."""
        rows, tags = (self.samples.get(kind) for kind in (ROW_CHECK, SPOT_CHECK))
        otherwise = self.review.unsampled if self.review else (0, 0)
        return rows.unsampled if rows else otherwise[0], tags.unsampled if tags else otherwise[1]


def read_checks(verified: Verified, source: DataSource, seed: int = 0) -> Checks:
    """Raises `InputError` if a line cannot be read, or two conflict.

    An answer whose row is gone or rewritten is skipped, with a warning. A sheet that is under way
    goes on in its own order, whatever the `seed`.
    """
    seed = fresh_seed(source, seed)
    if not (sources := as_sources(verified)):
        return Checks(Answers(), seed)
    matching, statements, reviews = Matching(source), list[Statement](), list[Review]()
    by_draw = defaultdict[Draw | None, list[tuple[int, Matched]]](list)
    for number, each in enumerate(sources):
        if isinstance(each, str | PathLike) and is_review_store(path := Path(each)):
            reviews.append(read_review_store(path, source))
            first_source = (number + 1) * _SOURCES_A_STORE
            statements += statements_of(reviews[-1].answers, str(path), first_source)
            continue
        for matched in matching.match(_lines(each)):
            stamp = matched.line.stamp
            is_sheet = stamp is not None and stamp.draw.kind in (ROW_CHECK, SPOT_CHECK)
            by_draw[stamp.draw if stamp and is_sheet else None].append((number, matched))

    statements += _statements(by_draw.pop(None, []), Drawn.UNKNOWN)
    samples, asked = dict[str, Sample](), defaultdict[str, list[Question]](list)
    for draw, lines in by_draw.items():
        assert draw is not None
        sheet = Sheet(draw, [each for _, each in lines], source.merge_targets.tolist())
        sample = None if sheet.is_spent() else sheet.sample(population(source, draw.kind))
        statements += _sheet_statements(sheet, lines, sample)
        matching.cautions += sheet.cautions
        asked[draw.kind] += filter(None, (sheet.question(e) for e in sheet.lines if e.values))
        best = samples.get(draw.kind)
        if sample and len(sample.answered) >= (len(best.answered) if best else 1):
            samples[draw.kind] = sample
    answers = combine(statements, source)
    for caution in matching.cautions:
        warnings.warn(caution, TagsiftWarning, stacklevel=2)
    return Checks(
        answers,
        seed,
        samples,
        dict(asked),
        matching.n_skipped,
        revised=frozenset(each.row for each in statements if each.replaces),
        review=reviews[-1] if reviews else None,
        are_all_in_a_store=len(reviews) == len(sources),
    )


def read_verified(verified: Verified, data: Dataset) -> Matrix:
    """The checks as +1 (keep), -1 (drop) and 0, shaped like ``data.candidates``."""
    checks = read_checks(verified, DataSource.in_memory(data)).answers.matrix(data.candidates)
    return checks if sparse.issparse(data.candidates) else checks.toarray()


def as_sources(verified: Verified) -> list[Source]:
    """What Python's ``verified=`` was given, as a list."""
    if isinstance(verified, Iterable) and not isinstance(verified, str | pd.DataFrame):
        return list(verified)
    return [] if verified is None else [verified]


def documents(folder: Path) -> list[Path]:
    """A person's files, without a spreadsheet's locks and the system's own."""
    files = filter(Path.is_file, folder.rglob("*"))
    return sorted(file for file in files if not file.name.startswith((".", "~$")))


def _lines(source: Source) -> list[Line]:
    if isinstance(source, pd.DataFrame):
        lines, name = frame_lines(source), "The DataFrame of answers"
    elif isinstance(source, str | PathLike):
        files = documents(path) if (path := Path(source)).is_dir() else [path]
        lines, name = [line for file in files for line in file_lines(file)], str(path)
    else:
        raise InputError(f"Answers come as a path or a DataFrame, not {type(source).__name__}.")
    if any(line.typed for line in lines):
        return lines
    warnings.warn(
        f"{name} holds no verdict and no true tags. Answers belong under 'true_tags' in the row "
        "check, and under 'checked' in the other tables of an audit.",
        TagsiftWarning,
        stacklevel=3,
    )
    return []


def _sheet_statements(
    sheet: Sheet, lines: list[tuple[int, Matched]], sample: Sample | None
) -> Iterable[Statement]:
    for number, each in lines:
        if sample and sheet.question(each) in sample.answered:
            yield from _statements([(number, each)], Drawn.AT_RANDOM)
        elif sample and each.line.stamp and not each.line.stamp.is_filled:
            yield from _statements([(number, each)], Drawn.UNKNOWN)
        else:
            # Nobody picked these, so they get no source to be blamed for it.
            yield from _statements([(-1, each)], Drawn.BY_HAND)


def _statements(lines: list[tuple[int, Matched]], drawn: Drawn) -> list[Statement]:
    return [
        Statement(line.where, row.position, values, drawn, number, row.tags_in_file, line.replaces)
        for number, (line, row, _, values, *_) in lines
        if row and values
    ]
