"""The two sheets for people to answer. They are blind: nothing tells what the model thinks."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift.auditing.checks.random_order import population, random_row_order, random_tag_order
from tagsift.auditing.checks.reading import Checks
from tagsift.auditing.checks.row_keys import row_keys
from tagsift.auditing.checks.samples import Question, Sample
from tagsift.auditing.checks.stamps import ROW_CHECK, SPOT_CHECK, Draw, Stamp
from tagsift.auditing.checks.true_tags import TagCells
from tagsift.auditing.source import DataSource
from tagsift.auditing.wording import row_texts
from tagsift.data.dataset import Dataset
from tagsift.judge import OTHER_TAGS, Answers

_LINES = 200
_LONGEST_TEXT = 5000
_VERDICTS = np.array(["drop", "", "keep"], object)


def make_sheets(source: DataSource, checks: Checks) -> dict[str, pd.DataFrame]:
    """The row check and the spot check, by the names of their files.

    Each begins with the random lines that were answered, goes on in its order, and ends with any
    other answer that was given on it. So it can take the place of the sheet that was passed.
    """
    lines = {kind: _lines(source, checks, kind) for kind in (ROW_CHECK, SPOT_CHECK)}
    index = np.unique(np.array([row for of_kind in lines.values() for row, _ in of_kind], int))
    data = source.rows_at(index)
    texts, keys, sheets = row_texts(data, _LONGEST_TEXT), row_keys(data), {}
    for kind, stamps in lines.items():
        at = index.searchsorted([row for row, _ in stamps]).tolist()
        names = {"row": data.row_numbers[at], "id": [data.ids[row] for row in at]}
        shown = [texts[row] for row in at]
        if kind == ROW_CHECK:
            given = sparse.csr_array(data.candidates[at] != 0).tolil().rows.tolist()
            columns = {"text": shown, **_row_answers(source, checks.answers, list(stamps), given)}
        else:
            rows, tags = np.array(list(stamps), int).reshape(-1, 2).T
            given = [[tag] for tag in tags.tolist()]
            columns = {
                "tag": [source.tag_names[tag] for tag in tags],
                "text": shown,
                "checked": _VERDICTS[checks.answers.at(rows, tags) + 1].tolist(),
            }
        formats = [
            s._replace(key=keys[row]).text for s, row in zip(stamps.values(), at, strict=True)
        ]
        sheets[kind] = pd.DataFrame({**names, **columns, "format": formats})
        if source.schema.vocabulary.descriptions:
            title = "descriptions" if kind == ROW_CHECK else "description"
            sheets[kind][title] = _descriptions(source, data, at, given, kind == ROW_CHECK)
    # As objects, the cells can take whatever a person answers with, such as a list.
    sheets[ROW_CHECK]["true_tags"] = sheets[ROW_CHECK]["true_tags"].astype(object)
    return sheets


def _lines(source: DataSource, checks: Checks, kind: str) -> dict[Question, Stamp]:
    sample = checks.samples.get(kind, Sample(checks.seed))
    # The sheet grows before its open lines run out.
    size = _LINES * (1 + (len(sample.questions) + _LINES // 4) // _LINES)
    if kind == ROW_CHECK:
        rows = random_row_order(source, sample.seed, size)
        tags = np.full(len(rows), OTHER_TAGS)
    else:
        rows, tags = random_tag_order(source, sample.seed, size)
    in_order = map(Question, rows.tolist(), tags.tolist())
    drawn = list(dict.fromkeys([*sample.questions, *in_order]))[:size]
    questions = list(dict.fromkeys([*drawn, *checks.asked.get(kind, [])]))
    is_answered = checks.answers.at(*np.array(questions, int).reshape(-1, 2).T) != 0
    draw = Draw(kind, sample.seed, population(source, kind))
    if sample.needs > len(sample.questions):
        draw = draw._replace(carried=len(sample.questions), needs=sample.needs)
    return {
        each: Stamp(draw, (at + 1) * (at < len(drawn)), filled and each not in sample.answered)
        for at, (each, filled) in enumerate(zip(questions, is_answered.tolist(), strict=True))
    }


def _row_answers(
    source: DataSource, answers: Answers, questions: list[Question], given: list[list[int]]
) -> dict[str, list[str]]:
    true, confirmed = defaultdict(set), answers[answers.values > 0]
    for row, tag in zip(confirmed.rows.tolist(), confirmed.tags.tolist(), strict=True):
        true[row].add(tag)
    whole, cells = set(answers.whole_rows.rows.tolist()), TagCells(source.schema)
    known = [frozenset(true[row]) if row in whole else None for row, _ in questions]
    shown = list(map(frozenset[int], given))
    return {"tags": cells.write(shown), "true_tags": cells.write_answers(known, shown)}


def _descriptions(
    source: DataSource, data: Dataset, rows: list[int], tags: list[list[int]], with_names: bool
) -> list[str]:
    records = [] if data.records is None else data.records.iloc[rows].to_dict("records")
    describe, lines = source.schema.vocabulary.describe, []
    for record, of_row in zip(records or [None] * len(rows), tags, strict=True):
        said = {name: describe(name, record) for name in map(source.tag_names.__getitem__, of_row)}
        lines.append(" | ".join(f"{n}: " * with_names + text for n, text in said.items() if text))
    return lines
