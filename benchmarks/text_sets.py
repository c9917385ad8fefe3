"""The sixteen public text sets with real wrong and missing tags, and Sift's tables of them."""

import hashlib
import tempfile
import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory
from scipy import sparse

import tagsift
from tagsift._arrays import Array
from tagsift._parts import Parts
from tagsift.auditing.scores import score
from tagsift.auditing.settings import Scorer
from tagsift.auditing.source import DataSource
from tagsift.judge import Answers, Drawn, Judgement, Knowledge, Pairs, Rules, judge_pairs

# Sets of one family share a source, so a prior that saw one has seen the others.
TEXT_SETS = {
    "agnews_crowd": "news",
    "sms_rules": "wrench",
    "youtube_rules": "wrench",
    "trec_rules": "wrench",
    "chemprot_rules": "wrench",
    "phrasebank_gpt4": "finance",
    "fomc_gpt4": "finance",
    "cwe_gpt4": "ctibench",
    "cvss_gpt4": "ctibench",
    "opp115_one": "opp115",
    "opp115_tree": "opp115",
    "docred_entities": "docred",
    "goemotions_gpt4": "goemotions",
    "relations_crowd": "relations",
    "relations_distant": "relations",
    "medical_crowd": "medical",
}

# Results of slow steps are kept between runs, for as long as the code that scores is the same.
MEMORY = Memory(Path(tempfile.gettempdir(), "tagsift-benchmarks"), verbose=0)
_SCORING_CODE = ("solvers/sift", "evidence", "data/features")


class ScoredSet(NamedTuple):
    """Sift's table of a set, and the reference. Only answers show the judge any of that."""

    pairs: Pairs
    truth: sparse.csr_array  # among the tags that the data has
    n_true: Array  # for each row, whether the data has those tags or not
    tag_names: list[str]

    @property
    def is_true(self) -> Array:
        return self.pairs.at(self.truth) > 0

    def whole_rows(self, rows: Array, drawn: Drawn = Drawn.AT_RANDOM) -> Answers:
        return Answers.of_rows(rows, self.truth[rows], drawn)

    def random_rows(self, n_rows: int, seed: int) -> Array:
        return np.random.default_rng(seed).permutation(len(self.n_true))[:n_rows]

    def judge(self, answers: Answers | None = None, **knowledge) -> tuple[Judgement, Pairs]:
        found = judge_pairs(
            Parts([self.pairs]), answers or Answers(), Knowledge(**knowledge), Rules()
        )
        return found, next(found.pairs.collect(""))

    def f1(self, pairs: Pairs, tags: Array, without: Array | None = None) -> float:
        """The tag F1 of the pairs that `tags` marks, over all rows but those left `without`."""
        counted = ~np.isin(pairs.index, [] if without is None else without)
        tags = tags & counted[pairs.rows]
        return 2 * pairs.at(self.truth)[tags].sum() / (tags.sum() + self.n_true[counted].sum())

    def gain(self, pairs: Pairs, without: Array | None = None) -> float:
        return self.f1(pairs, pairs.kept, without) - self.f1(pairs, pairs.given, without)


def read_table(data_dir: Path, name: str) -> pd.DataFrame:
    """``id``, ``text``, and lists under ``tags`` and ``truth``."""
    path, separator = Path(data_dir, "text", f"{name}.csv.gz"), "|"
    if not path.exists():
        path, separator = Path(data_dir, "real", f"{name}.csv"), ";"
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    for column in ("tags", "truth"):
        table[column] = [cell.split(separator) if cell else [] for cell in table[column]]
    return table


def load_rows(table: pd.DataFrame, **options) -> tagsift.Dataset:
    """The rows as a user would read them, with no sight of the reference."""
    with warnings.catch_warnings(action="ignore"):
        data = tagsift.load(
            table.drop(columns="truth"), id="id", text="text", tags="tags", **options
        )
    assert len(data.ids) == len(table)
    return data


def tag_matrix(lists: pd.Series, names: list[str]) -> sparse.csr_array:
    numbers = {name: number for number, name in enumerate(names)}
    cells = [
        (row, numbers[tag]) for row, tags in enumerate(lists) for tag in set(tags) if tag in numbers
    ]
    return sparse.csr_array(
        (np.ones(len(cells), int), tuple(np.array(cells).T)), (len(lists), len(names))
    )


def pairs_of(data: tagsift.Dataset) -> Pairs:
    """The evidence of an audit with the default settings."""
    with warnings.catch_warnings(action="ignore"):
        scores = score(DataSource.in_memory(data), Scorer(tagsift.Sift(random_state=0)), seed=0)
    return next(scores.pairs.collect(""))


@cache
def scored_text_set(data_dir: Path, name: str, encoder: str | None = None) -> ScoredSet:
    return _scored_text_set(data_dir.resolve(), name, encoder, scoring_code())


@cache
def scoring_code() -> str:
    package = Path(tagsift.__file__).parent
    files = sorted(file for folder in _SCORING_CODE for file in (package / folder).rglob("*.py"))
    return hashlib.sha256(
        b"".join(map(Path.read_bytes, [*files, package / "judge/pairs.py"]))
    ).hexdigest()


@MEMORY.cache
def _scored_text_set(data_dir: Path, name: str, encoder: str | None, code: str) -> ScoredSet:
    table = read_table(data_dir, name)
    data = load_rows(table, encoder=encoder)
    truth, n_true = tag_matrix(table["truth"], data.label_names), table["truth"].map(len).to_numpy()
    return ScoredSet(pairs_of(data), truth, n_true, data.label_names)
