"""What a second opinion adds: simulated ones, recorded language models, and a local classifier.

The judge's prior has not seen the set's family. Gains are over the rows that nobody checked.
"""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.cases import parser
from benchmarks.opinion_sets import CLASSIFIER, DESCRIPTIONS, load_sample
from benchmarks.prior import prior_without
from benchmarks.repair import gain_with
from benchmarks.scoring import print_table
from benchmarks.text_sets import (
    TEXT_SETS,
    ScoredSet,
    load_rows,
    pairs_of,
    read_table,
    scored_text_set,
    tag_matrix,
)
from tagsift import Dataset
from tagsift._parts import Parts
from tagsift.auditing.scores import Scores
from tagsift.auditing.second_opinion import with_second_opinion
from tagsift.auditing.settings import Scorer, Settings
from tagsift.auditing.source import DataSource
from tagsift.data.vocabulary import Vocabulary
from tagsift.judge import Answers
from tagsift.opinions import open_opinion

SIMULATED = {"Right on 93%": 0.93, "Random": 0.5, "Inverted": 0.07}


def asked(
    scored: ScoredSet, data: Dataset, opinion: Callable | str, n_rows: int | None = None
) -> ScoredSet:
    settings = Settings(
        Scorer(), opinion=open_opinion(opinion), opinion_rows=n_rows or len(data.ids)
    )
    scores = Scores(Parts([scored.pairs]), [])
    scores = with_second_opinion(scores, DataSource.in_memory(data), settings, Answers())
    return scored._replace(pairs=next(scores.pairs.collect("")))


def figures(scored: ScoredSet, n_draws: int) -> pd.Series:
    pairs = scored.judge()[1]
    auc = roc_auc_score(scored.is_true[pairs.given], pairs.probability[pairs.given])
    found = {"AUC": auc, "Unaided": scored.gain(pairs), "100 rows": gain_with(scored, 100, n_draws)}
    return pd.Series(found)


def by_row(table: pd.DataFrame) -> Dataset:
    """The rows with their positions for texts, so that a function can look up what was said."""
    names = sorted({tag for tags in table["tags"] for tag in tags})
    data = Dataset(np.empty((len(table), 0)), tag_matrix(table["tags"], names), label_names=names)
    data.records, data.kinds = (
        pd.DataFrame({"text": np.arange(len(table)).astype(str)}),
        {"text": "text"},
    )
    return data


def listing(lists: list[list[str]], accuracy: float = 1) -> Callable:
    """An opinion that says yes to each row's tags in `lists`, and errs at random."""

    def opinion(rows: list[str], tags: list[str]):
        is_listed = np.array([tag in lists[int(row)] for row, tag in zip(rows, tags, strict=True)])
        return (is_listed == (rng.random(len(rows)) < accuracy)).astype(float)

    rng = np.random.default_rng(0)
    return opinion


def simulated(data_dir: Path, n_draws: int) -> pd.DataFrame:
    lines = {}
    for name in TEXT_SETS:
        table, scored = read_table(data_dir, name), scored_text_set(data_dir, name)
        data, truth = by_row(table), list(table["truth"])
        data.label_names = scored.tag_names
        with prior_without(data_dir, name):
            alone = figures(scored, n_draws)
            found = {
                kind: figures(asked(scored, data, listing(truth, right)), n_draws)
                for kind, right in SIMULATED.items()
            }
            some = asked(scored, data, listing(truth, 0.93), len(truth) // 5)
            lines[name] = {
                "Wrong": 1 - scored.is_true[scored.pairs.given].mean(),
                "93%, unaided": found["Right on 93%"]["Unaided"],
                "93% on a fifth, unaided": some.gain(some.judge()[1]),
                "Random, unaided": found["Random"]["Unaided"],
                **{
                    f"{kind}, 100 rows, over none": each["100 rows"] - alone["100 rows"]
                    for kind, each in found.items()
                },
            }
    table = pd.DataFrame(lines).T
    summary = {
        "Mean, over 20% wrong": table[table["Wrong"] > 0.2].mean(),
        "Mean": table.mean(),
        "Worst": table.min(),
    }
    return pd.concat([table, pd.DataFrame(summary).T])


def scored_table(table: pd.DataFrame, data: Dataset) -> ScoredSet:
    truth, n_true = tag_matrix(table["truth"], data.label_names), table["truth"].map(len).to_numpy()
    return ScoredSet(pairs_of(data), truth, n_true, data.label_names)


def beside_none(scored: ScoredSet, with_opinion: ScoredSet, n_draws: int) -> pd.Series:
    without, found = figures(scored, n_draws), figures(with_opinion, n_draws)
    return pd.concat([without.add_suffix(", none"), found.add_suffix(", with it")]).sort_index()


def recorded(data_dir: Path, n_draws: int) -> pd.DataFrame:
    """Other models as the opinion on GPT-4's labels of cwe_gpt4, and GPT-4 as that on theirs."""
    table, lines = read_table(data_dir, "cwe_gpt4"), {}
    others = pd.read_csv(data_dir / "text" / "cwe_gpt4.other-models.csv.gz", dtype=str).dropna()
    for model, answers in others.groupby("labeller"):
        both = table.merge(answers.assign(theirs=answers["tags"].str.split("|"))[["id", "theirs"]])
        for title, (given, opinion) in {
            f"{model} on GPT-4": ("tags", "theirs"),
            f"GPT-4 on {model}": ("theirs", "tags"),
        }.items():
            rows = both[["id", "text", "truth"]].assign(tags=both[given])
            scored, numbered = scored_table(rows, load_rows(rows)), by_row(rows)
            numbered.label_names = scored.tag_names
            with prior_without(data_dir, "cwe_gpt4"):
                lines[title] = beside_none(
                    scored, asked(scored, numbered, listing(list(both[opinion]))), n_draws
                )
    return pd.DataFrame(lines).T


def classifier(data_dir: Path, n_draws: int) -> pd.DataFrame:
    lines = {}
    for name in DESCRIPTIONS:
        rows, descriptions = load_sample(data_dir, name)
        for column in ("tags", "truth"):
            rows[column] = [cell.split(";") if cell else [] for cell in rows[column]]
        # The terms are filled in here, so that they are neither features nor part of the text.
        data = load_rows(rows[["id", "text", "tags", "truth"]])
        scored = scored_table(rows, data)
        data.records = data.records.join(rows.drop(columns=["id", "text", "tags", "truth"]))
        data.vocabulary = Vocabulary(descriptions)
        with prior_without(data_dir, name):
            lines[name] = beside_none(scored, asked(scored, data, CLASSIFIER), n_draws)
    table = pd.DataFrame(lines).T
    return pd.concat([table, table.mean().to_frame("Mean").T])


def main() -> None:
    parts = {part.__name__: part for part in (simulated, recorded, classifier)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments.add_argument("--draws", type=int, default=3, help="of the random rows")
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    for part in options.parts:
        print_table(parts[part](options.data, options.draws), part)


if __name__ == "__main__":
    main()
