"""Sift with each labeller's votes, beside majority vote and crowd-kit's Dawid-Skene."""

import warnings

import numpy as np
import pandas as pd

from benchmarks.cases import load_set, parser
from benchmarks.prior import prior_without
from benchmarks.real import figures
from benchmarks.real_sets import RealSet, load_real
from benchmarks.scoring import print_table
from tagsift import Sift
from tagsift._arrays import Array

# The chance of giving a true tag, and the false tags given a row.
KINDS = {"spammer": (0.2, 1.0), "over-tagger": (0.9, 1.5), "careful": (0.95, 0.02)}
ORDINARY = (0.75, 0.3)


def simulated(X: Array, truth: Array, per_row: int) -> RealSet:
    """One labeller of each kind and five ordinary ones, of whom `per_row` see each row."""
    rng = np.random.default_rng(0)
    crowd = KINDS | {f"ordinary {number}": ORDINARY for number in range(5)}
    seen = rng.random((len(truth), len(crowd))).argsort(axis=1) < per_row
    candidates, lines = np.zeros_like(truth), []
    for saw, (name, (hit, n_false)) in zip(seen.T, crowd.items(), strict=True):
        chance = np.where(truth, hit, n_false / (1 - truth).sum(axis=1).mean())
        gave = (rng.random(truth.shape) < chance) & saw[:, None]
        candidates |= gave
        lines += [(row, name, str(tag)) for row, tag in np.argwhere(gave)]
        lines += [(row, name, "") for row in np.flatnonzero(saw & ~gave.any(axis=1))]
    annotations = pd.DataFrame(lines, columns=["row", "labeller", "tag"])
    return RealSet(X, candidates, truth, list(map(str, range(truth.shape[1]))), None, annotations)


def thinned(data: RealSet, per_row: int) -> RealSet:
    """The candidates that only `per_row` of each row's labellers gave."""
    panels = data.annotations[["row", "labeller"]].drop_duplicates().sample(frac=1, random_state=0)
    annotations = data.annotations.merge(panels.groupby("row").head(per_row))
    given, candidates = annotations[annotations["tag"] != ""], np.zeros_like(data.candidates)
    candidates[given["row"], pd.Index(data.label_names).get_indexer(given["tag"])] = 1
    return data._replace(candidates=candidates, annotations=annotations)


def peers(data: RealSet) -> dict[str, Array]:
    """Each (row, tag) is a yes-or-no task for all who saw the row."""
    from crowdkit.aggregation import DawidSkene

    given, names = data.annotations.assign(label=1), pd.DataFrame({"tag": data.label_names})
    asked = given[["row", "labeller"]].drop_duplicates().merge(names, how="cross")
    votes = asked.merge(given, how="left").fillna({"label": 0}).astype({"label": int})
    numbers = votes["tag"].map({name: at for at, name in enumerate(data.label_names)})
    votes = votes.assign(task=votes["row"] * len(names) + numbers, worker=votes["labeller"])
    tasks = np.flatnonzero(data.candidates)
    return {
        "Majority vote": votes.groupby("task")["label"].mean()[tasks].to_numpy(),
        "Dawid-Skene": DawidSkene().fit_predict_proba(votes)[1][tasks].to_numpy(),
    }


def compare(data: RealSet) -> tuple[pd.Series, pd.DataFrame]:
    model = Sift(random_state=0).fit(
        data.X,
        data.candidates,
        label_names=data.label_names,
        annotations=data.annotations,
        texts=data.texts,
    )
    given = data.candidates > 0
    confidences = peers(data) | {"Sift": model.confidence_[given]}
    found = {who: figures(data.truth[given] > 0, p, p >= 0.5) for who, p in confidences.items()}
    cells = {f"{m} {who}": found[who][m] for m in ("AUC", "ECE") for who in found}
    return pd.Series(cells), model.labellers_


def main() -> None:
    data_dir, rows, named = parser(__doc__).parse_args().data, {}, {}
    warnings.simplefilter("ignore")
    for per_row in (3, 2, 1):
        for name in ("relations_crowd", "medical_crowd"):
            with prior_without(data_dir, name):
                data = thinned(load_real(data_dir, name), per_row)
                rows[f"{name}, {per_row} a row"], _ = compare(data)
    for name, per_row in [("emotions", 3), ("scene", 3), ("enron", 2), ("scene", 1)]:
        title = f"{name}, {per_row} a row (simulated)"
        rows[title], labellers = compare(simulated(*load_set(data_dir, name), per_row))
        patterns = labellers.set_index("labeller")["pattern"]
        named[title] = {
            **patterns[list(KINDS)],
            "others": ", ".join(filter(None, patterns.drop(list(KINDS)))),
        }
    print_table(pd.DataFrame(rows).T, "Crowd")
    print_table(pd.DataFrame(named).T, "Pattern found for the")


if __name__ == "__main__":
    main()
