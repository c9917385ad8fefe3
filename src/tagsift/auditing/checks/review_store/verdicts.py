"""A review store as a verdicts file."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from tagsift._errors import TagsiftWarning
from tagsift._spreadsheets import guard
from tagsift.auditing.checks.files import FORMAT_NAME, FORMAT_VERSION, spot_check_format
from tagsift.auditing.checks.review_store.database import Address, Store
from tagsift.auditing.checks.review_store.placing import Placer
from tagsift.auditing.checks.review_store.standing import VERDICT_WORDS, Answer, Standing
from tagsift.auditing.wording import plural
from tagsift.data.dataset import Dataset

_COLUMNS = ["row", "id", "tag", "verdict", "kind", "format", "reviewer", "time"]


def read_review_store(path: Path, data: Dataset | None) -> pd.DataFrame:
    """The answers that stand, on the rows of `data`. Without it, on the rows that they named."""
    with Store(path) as store:
        records, seed = store.records(), int(store.settings().get("seed", 0))
    histories = defaultdict(list)
    if data is None:
        for action, how, value, address in records:
            histories[address].append(Answer(action, how, value))
    else:
        placer = Placer(data)
        placed, unplaced = placer.place(records)
        for cell, answer in placed:
            histories[placer.address(cell)].append(answer)
        _warn(path, len(unplaced), "answer", "that no longer match the data", "lists")
    standings = {address: Standing.of(history) for address, history in histories.items()}
    n_disputed = sum(standing.is_disputed for standing in standings.values())
    _warn(path, n_disputed, "tag", "on which reviewers disagree", "settles")
    table = verdicts_table(standings.items(), seed)
    return table.assign(id=table["id"].map(guard), tag=table["tag"].map(guard))


def verdicts_table(standings: Iterable[tuple[Address, Standing]], seed: int) -> pd.DataFrame:
    """A line for each tag with an undisputed answer. `seed` is that of the spot check."""
    stamps = {False: f"{FORMAT_NAME}-{FORMAT_VERSION}", True: spot_check_format(seed)}
    lines = [
        (
            address.row,
            address.id,
            address.tag,
            VERDICT_WORDS[standing.value],
            "given" if address.given else "suggested",
            stamps[standing.in_spot_check],
            guard(standing.answers[-1].voice),
            standing.answers[-1].action.time,
        )
        for address, standing in standings
        if standing.value
    ]
    return pd.DataFrame(sorted(lines), columns=_COLUMNS, dtype=object)


def _warn(path: Path, count: int, noun: str, fault: str, remedy: str) -> None:
    if count:
        message = f"{path}: left out {plural(count, noun)} {fault}. tagsift review {remedy} them."
        warnings.warn(message, TagsiftWarning, stacklevel=2)
