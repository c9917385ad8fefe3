"""PARTICLE and MILI-PML on the first seven cases, as means over five folds."""

import warnings

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from benchmarks.cases import CASES, Case, load_case, parser
from tagsift import MILI, BinaryRelevance, Particle
from tagsift.metrics import cleaning_scores


def particle_figures(case: Case, train: np.ndarray, test: np.ndarray) -> dict[str, float]:
    models = {
        "AP, VLS": Particle(mode="vls"),
        "AP, MAP": Particle(mode="map"),
        "AP, VLS, Libsvm": Particle(estimator=SVC(kernel="linear")),
        "AP, VLS, alpha = 0": Particle(alpha=0),
    }
    figures = {}
    for name, model in models.items():
        model.fit(case.X[train], case.candidates[train])
        figures[name] = model.score(case.X[test], case.truth[test])
    return figures | {
        "Credible tags a row": models["AP, VLS"].credible_labels_.sum(axis=1).mean(),
        "True tags a row": case.truth[train].sum(axis=1).mean(),
    }


def mili_figures(case: Case, train: np.ndarray, test: np.ndarray) -> dict[str, float]:
    X, candidates, truth = case.X[train], case.candidates[train], case.truth[train]
    models = {
        "BinaryRelevance": BinaryRelevance(),
        "pointwise": MILI(random_state=0),
        # At epsilon = 0 this rule keeps nearly everything, and above it the rounds may cycle.
        "paper": MILI(rule="paper", epsilon=0.01, max_iter=8, random_state=0),
    }
    precision, f1 = {}, {}
    for name, model in models.items():
        with warnings.catch_warnings(action="ignore"):
            model.fit(X, candidates)
        kept = getattr(model, "credible_labels_", candidates)
        precision[f"AP, {name}"] = model.score(case.X[test], case.truth[test])
        f1[f"F1, {name}"] = cleaning_scores(truth, candidates, kept)["kept_f1"]
    return precision | f1


def mili_claims(cases: dict[str, Case]) -> list[tuple[str, float, float]]:
    """Print MILI's table. Return each claim with its figure and its target."""
    mean, emotions, yeast = tabulate(cases, mili_figures), cases["emotions-3"], cases["yeast-9"]
    literal = [
        MILI(rule="paper", random_state=0)
        .fit(emotions.X[train], emotions.candidates[train])
        .score(emotions.X[test], emotions.truth[test])
        for train, test in emotions.splits()
    ]
    noisy, clean = (
        [MILI(random_state=seed).fit(yeast.X, tags).credible_labels_ for seed in range(3)]
        for tags in (yeast.candidates, yeast.truth)
    )
    return [
        (
            "MILI over BinaryRelevance, AP",
            mean["AP, pointwise"] - mean["AP, BinaryRelevance"],
            -0.01,
        ),
        ("MILI over keeping all, F1", mean["F1, pointwise"] - mean["F1, BinaryRelevance"], 0.04),
        ("The paper's rule at its defaults, AP on emotions-3", np.mean(literal), 0.75),
        ("Tags of yeast-9 that survive", min(kept.any(axis=0).sum() for kept in noisy), 14),
        ("Share of clean yeast kept", min(map(np.sum, clean)) / yeast.truth.sum(), 0.95),
    ]


def tabulate(cases: dict[str, Case], figures_of) -> pd.Series:
    """Print a Markdown table with a row for each case, and return its last row, the mean."""
    table = pd.DataFrame(
        {
            name: pd.DataFrame(figures_of(case, *split) for split in case.splits()).mean()
            for name, case in cases.items()
        }
    )
    table["mean"] = table.mean(axis=1)
    print("| Case |", " | ".join(table.index), "|")
    print("|---" * (len(table) + 1) + "|")
    for name, figures in table.items():
        print(f"| {name} |", " | ".join(f"{figure:.3f}" for figure in figures), "|")
    print()
    return table["mean"]


def main() -> None:
    data = parser(__doc__).parse_args().data
    cases = {name: load_case(data, name) for name in CASES[:7]}
    particle = ("PARTICLE-VLS, mean AP", tabulate(cases, particle_figures)["AP, VLS"], 0.72)
    for claim, figure, least in [particle, *mili_claims(cases)]:
        print(f"{claim}: {figure:.3f} (target {least}, {'met' if figure >= least else 'MISSED'})")


if __name__ == "__main__":
    main()
