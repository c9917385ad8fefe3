"""How much closer to the truth an audit brings sixteen text sets, beside cleanlab.

The gain is the cleaned copy's tag F1 less that of the given tags, over the rows that nobody
checked. The reference answers the checks, and the judge's prior has not seen the set's family.
"""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

import tagsift
from benchmarks.cases import load_set, parser
from benchmarks.prior import prior_without
from benchmarks.real import answered
from benchmarks.scoring import print_table
from benchmarks.text_sets import (
    MEMORY,
    TEXT_SETS,
    ScoredSet,
    load_rows,
    read_table,
    scored_text_set,
    tag_matrix,
)
from tagsift._arrays import Array, Matrix, dense
from tagsift.judge import Drawn
from tagsift.judge.measuring import Totals, measure

ENCODER = "all-MiniLM-L6-v2"
CLEAN_SETS = [
    "emotions",
    "scene",
    "yeast",
    "enron",
    "cal500",
    "birds",
    "medical",
    "bibtex",
    "tmc2007",
]
_FIGURES = ("precision", "recall", "f1")


def gain_with(scored: ScoredSet, n_rows: int, n_draws: int) -> float:
    draws = (scored.random_rows(n_rows, seed) for seed in range(n_draws))
    return np.mean([scored.gain(scored.judge(scored.whole_rows(rows))[1], rows) for rows in draws])


def gains(data_dir: Path, name: str, n_draws: int) -> dict[str, float]:
    scored = scored_text_set(data_dir, name)
    return {
        "Given F1": scored.f1(scored.pairs, scored.pairs.given),
        "Unaided": scored.gain(scored.judge()[1]),
        **{f"{n} rows": gain_with(scored, n, n_draws) for n in (30, 100)},
    }


def with_encoder(data_dir: Path, name: str, n_draws: int) -> dict[str, float]:
    scored = scored_text_set(data_dir, name, ENCODER)
    return {"Unaided": scored.gain(scored.judge()[1]), "100 rows": gain_with(scored, 100, n_draws)}


def intervals(data_dir: Path, name: str, n_draws: int) -> dict[str, float]:
    """How often each interval holds for the whole cleaned copy, after 100 random rows.

    In the last column the 800 most suspect tags, or a third of all, were answered too.
    """
    scored, found = scored_text_set(data_dir, name), []
    unaided = scored.judge()[1]
    order = np.argsort(np.where(unaided.given, unaided.probability, 2))
    suspects = answered(scored, order[: min(800, unaided.given.sum() // 3)], Drawn.BLINDLY)
    for seed in range(n_draws):
        rows = scored.random_rows(100, len(scored.pairs) + seed)
        answers = scored.whole_rows(rows)
        holds = _holding(scored, answers)
        if seed % 3 == 0:
            both = answers.join([answers, suspects[~np.isin(suspects.rows, rows)]])
            holds["Beside suspects"] = np.mean(list(_holding(scored, both).values()))
        found.append(holds)
    return pd.DataFrame(found).astype(float).mean().to_dict()


def _holding(scored: ScoredSet, answers) -> dict[str, float]:
    judgement, pairs = scored.judge(answers)
    measured, is_true, n_true = (
        measure(judgement, Totals.of(pairs)),
        pairs.at(scored.truth),
        scored.truth.sum(),
    )
    holds, f1 = {}, {}
    for when, tags in {"before": pairs.given, "after": pairs.kept}.items():
        hits = is_true[tags].sum()
        f1[when] = 2 * hits / (tags.sum() + n_true)
        actual = zip(_FIGURES, (hits / tags.sum(), hits / n_true, f1[when]), strict=True)
        holds[when.title()] = np.mean(
            [_within(value, measured[when][key]) for key, value in actual]
        )
    return holds | {"Gain": _within(f1["after"] - f1["before"], measured["gain"])}


def _within(value: float, figure: dict[str, float]) -> bool:
    return figure["low"] - 1e-9 <= value <= figure["high"] + 1e-9


def picked_answers(data_dir: Path, name: str, n_draws: int) -> dict[str, float]:
    """The change in the F1 of the other rows, when right answers are not drawn at random."""
    scored = scored_text_set(data_dir, name)
    unaided = scored.judge()[1]
    commonest = unaided.given & (unaided.tags == np.bincount(unaided.tags[unaided.given]).argmax())
    choices = {
        "The 100 most suspect": np.argsort(np.where(unaided.given, unaided.probability, 2))[:100],
        "One tag's uses": np.flatnonzero(commonest),
        "Its wrong uses": np.flatnonzero(commonest & ~scored.is_true),
    }
    changes = {}
    for choice, at in choices.items():
        pairs, rows = scored.judge(answered(scored, at, Drawn.UNKNOWN))[1], unaided.rows[at]
        changes[choice] = scored.gain(pairs, rows) - scored.gain(unaided, rows)
    return changes


def tagger(data_dir: Path, name: str, n_draws: int) -> dict[str, float]:
    """Test F1 on a fifth of the rows, after 100 of the others were checked.

    A small set is tested on several fifths, about a thousand rows in all.
    """
    table = read_table(data_dir, name)
    folds = range(min(-(-5000 // len(table)), 5))
    ours = np.mean([_sift_f1(*_split(table, fold)) for fold in folds])
    theirs = np.mean([MEMORY.cache(_logistic_f1)(data_dir, name, fold) for fold in folds])
    return {"Logistic regression": theirs, "Sift": ours, "Difference": ours - theirs}


def _sift_f1(train: pd.DataFrame, test: pd.DataFrame) -> float:
    data, checked = load_rows(train), train.sample(100, random_state=0)
    known = set(data.label_names)
    true_tags = [[tag for tag in tags if tag in known] for tags in checked["truth"]]
    model = tagsift.train(data, verified=checked[["id"]].assign(true_tags=true_tags)).model
    return _f1(model.predict_tags(data.featuriser.transform(test[["text"]])), test["truth"])


def cleanlab(data_dir: Path, name: str, n_draws: int) -> dict[str, float]:
    return {"Gain": MEMORY.cache(_cleanlab_gain)(data_dir, name)}


def _cleanlab_gain(data_dir: Path, name: str) -> float:
    """Its flags, each replaced by the out-of-fold prediction."""
    from cleanlab.filter import find_label_issues
    from cleanlab.multilabel_classification.filter import find_multilabel_issues_per_class

    table = read_table(data_dir, name)
    names, given, X = _peer_inputs(table)
    chances = _out_of_fold(X.fit_transform(table["text"]), given)
    if (given.sum(axis=1) == 1).all():
        shares = chances / chances.sum(axis=1, keepdims=True)
        flagged = find_label_issues(given.argmax(axis=1), shares, n_jobs=1)[:, None]
    else:
        lists = [np.flatnonzero(row).tolist() for row in given]
        flagged = find_multilabel_issues_per_class(lists, chances, n_jobs=1)
    cleaned = np.where(flagged, _chosen(chances, given, 0.5), given)
    return _f1(_lists(cleaned, names), table["truth"]) - _f1(table["tags"], table["truth"])


def _logistic_f1(data_dir: Path, name: str, fold: int) -> float:
    """Its cut has the best F1 against the given tags of out-of-fold rows."""
    train, test = _split(read_table(data_dir, name), fold)
    names, given, words = _peer_inputs(train)
    X = words.fit_transform(train["text"])
    chances = _out_of_fold(X, given)
    cut = max(
        np.arange(0.05, 0.7, 0.05),
        key=lambda cut: ((chances >= cut) * given).sum() / ((chances >= cut) + given).sum(),
    )
    predicted = _chosen(_logistic(X, given, words.transform(test["text"])), given, cut)
    return _f1(_lists(predicted, names), test["truth"])


def _peer_inputs(table: pd.DataFrame) -> tuple[list[str], Array, TfidfVectorizer]:
    names = sorted({tag for tags in table["tags"] for tag in tags})
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, ngram_range=(1, 2))
    return names, tag_matrix(table["tags"], names).toarray(), words


def _logistic(X: Matrix, given: Array, X_new: Matrix) -> Array:
    model = LogisticRegression(C=10, solver="liblinear", dual=True, random_state=0)
    return np.column_stack(
        [
            model.fit(X, tag).predict_proba(X_new)[:, 1]
            if np.ptp(tag)
            else np.full(X_new.shape[0], tag[0])
            for tag in given.T
        ]
    )


def _out_of_fold(X: Matrix, given: Array) -> Array:
    chances = np.empty(given.shape)
    for seen, held in KFold(5, shuffle=True, random_state=0).split(given):
        chances[held] = _logistic(X[seen], given[seen], X[held])
    return chances


def _chosen(chances: Array, given: Array, cut: float) -> Array:
    has_one_label = (given.sum(axis=1) == 1).all()
    return chances == chances.max(axis=1, keepdims=True) if has_one_label else chances >= cut


def _split(table: pd.DataFrame, fold: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    is_test = np.random.default_rng(0).permutation(len(table)) % 5 == fold
    return table[~is_test], table[is_test]


def _lists(tags: Array, names: list[str]) -> list[list[str]]:
    return [[names[tag] for tag in np.flatnonzero(row)] for row in tags]


def _f1(found, truth) -> float:
    hits = sum(len({*mine} & {*true}) for mine, true in zip(found, truth, strict=True))
    return 2 * hits / (sum(map(len, found)) + sum(map(len, truth)))


def changed_on_clean(data_dir: Path, name: str) -> float:
    """The tags that an unaided audit drops or adds, as a percentage of the given ones."""
    X, tags = load_set(data_dir, name)
    return 100 * (dense(tagsift.audit(tagsift.Dataset(X, tags)).kept) != tags).sum() / tags.sum()


PARTS: dict[str, Callable[[Path, str, int], dict[str, float]]] = {
    "gain": gains,
    "cleanlab": cleanlab,
    "encoder": with_encoder,
    "intervals": intervals,
    "picked": picked_answers,
    "tagger": tagger,
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--parts", nargs="+", choices=[*PARTS, "clean"], default=[*PARTS, "clean"]
    )
    arguments.add_argument("--draws", type=int, default=10, help="of the random rows")
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    for part in (part for part in options.parts if part in PARTS):
        rows = {}
        for name in TEXT_SETS:
            with prior_without(options.data, name):
                rows[name] = PARTS[part](options.data, name, options.draws)
        table = pd.DataFrame(rows).T
        print_table(
            pd.concat([table, table.agg(["mean", "min"]).set_axis(["Mean", "Worst"])]),
            part,
            digits=4,
        )
    if "clean" in options.parts:
        changed = {name: [changed_on_clean(options.data, name)] for name in CLEAN_SETS}
        print_table(pd.DataFrame(changed, ["Tags changed, %"]), "No noise added", digits=1)


if __name__ == "__main__":
    main()
