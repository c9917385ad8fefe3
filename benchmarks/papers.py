"""PARTICLE and MILI-PML on the first seven cases, as means over five folds."""

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from benchmarks.cases import CASES, Case, load_case, parser
from tagsift import MILI, BinaryRelevance, Particle, identifiability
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
    baseline, mili = BinaryRelevance().fit(X, candidates), MILI(random_state=0).fit(X, candidates)
    condition = identifiability(X, candidates, truth, random_state=0)
    return {
        "AP, BinaryRelevance": baseline.score(case.X[test], case.truth[test]),
        "AP, MILI": mili.score(case.X[test], case.truth[test]),
        "F1, keeping all": cleaning_scores(truth, candidates, candidates)["kept_f1"],
        "F1, MILI": cleaning_scores(truth, candidates, mili.credible_labels_)["kept_f1"],
        "Eq. 10 holds": condition.holds,
        "Eq. 10 margin": condition.margin,
    }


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
    particle, mili = tabulate(cases, particle_figures), tabulate(cases, mili_figures)
    for claim, figure, least in [
        ("PARTICLE-VLS, mean AP", particle["AP, VLS"], 0.72),
        ("MILI over BinaryRelevance, AP", mili["AP, MILI"] - mili["AP, BinaryRelevance"], -0.01),
        ("MILI over keeping all, F1", mili["F1, MILI"] - mili["F1, keeping all"], 0.04),
    ]:
        print(f"{claim}: {figure:.3f} (target {least}, {'met' if figure >= least else 'MISSED'})")


if __name__ == "__main__":
    main()
