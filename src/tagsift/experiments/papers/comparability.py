"""Why some measured figures cannot be set against the published ones."""

from tagsift.data.dataset import Dataset
from tagsift.experiments.papers.public_sets import SETS
from tagsift.experiments.papers.published import Paper, Row, particle_sets
from tagsift.experiments.protocol import tags_per_row

_BEYOND_TRUTH = (
    "The best published {} is far beyond that of a kernel ridge model trained on the true "
    "labels, so the paper's data or protocol must differ."
)
_OF_SETS = {
    ("mili", "enron"): _BEYOND_TRUTH.format("average precision at 7 candidates"),
    ("mili", "cal500"): _BEYOND_TRUTH.format("average precision"),
    ("mili", "corel5k"): _BEYOND_TRUTH.format("ranking loss"),
}
_UNCONFIRMED = "Its formulas could not be confirmed against its authors' paper or code."

INCOMPARABLE_METHODS = {"particle-map"}
OF_METHODS = {
    "particle-vls": "PARTICLE's released code makes each row its own neighbour, so that "
    "propagation does nothing. tagsift follows the paper; alpha=0 is nearer to that code.",
    "particle-map": "Its published figures are not comparable: the released code counts its "
    "likelihoods on the test rows, with their true labels. tagsift uses the training rows.",
    "clr": "Runs with C=1 and features scaled to [0, 1], as PARTICLE and LIFT do, because the "
    "paper gives them one base learner. That is a linear SVM here, and Libsvm there.",
    "mili": "tagsift's variant, which judges each candidate on its own. The published figures "
    "beside it are those of the paper's rule.",
    "mili (rule=paper)": "The paper's greedy rule, for at most ten rounds. It does not say how its "
    "information terms are estimated, and no code was found, so those choices are tagsift's.",
    "pml-lc": _UNCONFIRMED,
    "pml-fp": _UNCONFIRMED,
    "fpml": _UNCONFIRMED,
    "pml-lrs": "Its objective is known second-hand, and its defaults are unconfirmed.",
    "drama": "Its details are known only from a third party's port.",
    "muser": "Its details are known only from public code of unstated authorship.",
}


def why_not_comparable(paper: Paper, row: Row, data: Dataset) -> str:
    """Empty if nothing is known against comparing `data` with this row of the paper."""
    differences = []
    # The MILI paper prints no sizes, and takes its real sets from PARTICLE's.
    sizes = particle_sets().get(row.data)
    if sizes and (paper.name == "particle" or SETS[row.data].is_real):
        here = {
            "rows": data.X.shape[0],
            "features": data.X.shape[1],
            "labels": len(data.label_names),
        }
        differences += [
            f"{count:,} {what}, not {int(sizes[what]):,}"
            for what, count in here.items()
            if count != int(sizes[what])
        ]
    per_row = tags_per_row(data.candidates)
    if SETS[row.data].is_real and abs(per_row - row.candidates) > 0.05:
        differences.append(f"{per_row:.2f} candidates a row, not {row.candidates:g}")
    variant = f"Another variant of the set: {'; '.join(differences)}." if differences else ""
    return f"{variant} {_OF_SETS.get((paper.name, row.data), '')}".strip()
