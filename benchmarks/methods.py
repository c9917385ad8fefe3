"""The leaderboard: every method, on real and on synthetic wrong tags, cleaning and predicting.

Each set is cut to the same limits, so that the slowest method can take part. Each finished cell is
stored under --out, so the same command resumes a run that was stopped.
"""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.cases import load_set, parser
from benchmarks.prior import prior_without
from benchmarks.real_sets import REAL_SETS, load_real
from tagsift import Dataset, Sift
from tagsift._files import staged_folder
from tagsift.cli._terminal import plain_failures, tell
from tagsift.data.noise import Noise
from tagsift.experiments.cells import Cell, Contender, Problem, Results
from tagsift.experiments.protocol import with_false_tags
from tagsift.experiments.reporting import outputs
from tagsift.experiments.reporting.comparison import Comparison
from tagsift.experiments.reporting.tables import Figure, Table
from tagsift.experiments.running.grid import Runner
from tagsift.judge import prior
from tagsift.methods.registry import DEFAULT_METHOD, METHODS

CLEAN_SETS = ["scene", "yeast", "enron"]
NOISES = [Noise("flip", 0.2), Noise("features", 2)]
CONTENDERS = {name: Contender(name) for name in METHODS}
CONTENDERS["mili-paper"] = Contender("mili", {"rule": "paper"})
# +1 where higher is better.
FIGURES = {"AUC": 1, "Errors": -1, "AP": 1}


class SiftWithPrior(Sift):
    """Sift's own prior was fitted on the real sets, so each is judged under one that was not."""

    def __init__(self, *, weights=None, random_state=None, n_jobs=None):
        super().__init__(random_state=random_state, n_jobs=n_jobs)
        self.weights = weights

    def fit(self, X, y):
        with patch.object(prior, "WEIGHTS", self.weights):
            return super().fit(X, y)


def held_out(cell: Cell, folder: Path) -> Cell:
    """The cell to run in place of `cell`, so that no method has seen its set's reference."""
    if cell.contender.method != "sift" or cell.problem.name not in REAL_SETS:
        return cell
    with prior_without(folder, cell.problem.name):
        weights = {term: np.round(each, 2).tolist() for term, each in prior.WEIGHTS.items()}
    parameters = {"weights": weights}
    return Cell(
        cell.problem, Contender("benchmarks.methods:SiftWithPrior", parameters, name="sift")
    )


def draw(folder: Path, name: str, limits: tuple[int, int, int], seed: int) -> Problem:
    """A random sample of a set, of which a fifth is held out and plays no part in the cuts."""
    n_rows, n_features, n_tags = limits
    if name in REAL_SETS:
        X, candidates, truth, _, texts, _ = load_real(folder, name)
    else:
        (X, truth), texts = load_set(folder, name), None
        candidates = truth
    rows = np.random.default_rng(seed).permutation(len(truth))[:n_rows]
    is_test = np.arange(len(rows)) % 5 == 0
    train = rows[~is_test]

    if texts is None:
        X = X[rows][:, _commonest(X[train], n_features)]
    else:
        words = TfidfVectorizer(
            sublinear_tf=True, min_df=2, ngram_range=(1, 2), max_features=n_features
        )
        words.fit(texts[row] for row in train)
        X = sparse.csr_array(words.transform(texts[row] for row in rows))
    kept = np.ix_(rows, _commonest(candidates[train], n_tags))
    data = Dataset(X, candidates[kept], truth[kept])
    return Problem(name, data, np.where(is_test, 0, -1), 1, seed, repeat=seed)


def _commonest(matrix, count: int) -> np.ndarray:
    return np.sort(np.argsort(-(matrix != 0).sum(axis=0), kind="stable")[:count])


def with_noise(problem: Problem) -> list[Problem]:
    if problem.name in REAL_SETS:
        return [problem]
    return [
        replace(problem, data=with_false_tags(problem.data, noise, problem.seed), level=noise)
        for noise in NOISES
    ]


def figures(results: Results) -> pd.DataFrame:
    """A line for each set and method: means over the repeats, NaN unless all have the figure."""
    lines = []
    for (problem, contender), outcome in results.items():
        train = problem.fold != 0
        wrong = 1 - problem.data.truth[train][problem.data.candidates[train] > 0].mean()
        fold = pd.Series(outcome.folds[0] if outcome.folds else {}, dtype=float)
        kept, dropped = fold.reindex(["kept_recall", "dropped_recall"])
        lines.append(
            {
                "noise": "real" if problem.level is None else problem.level.kind,
                "set": problem.label,
                "method": contender.label,
                "wrong": wrong,
                "AUC": fold.get("confidence_auc", np.nan),
                "Errors": 1 - (1 - wrong) * kept - wrong * dropped,
                "AP": fold.get("average_precision", np.nan),
                "seconds": fold.get("cpu_seconds", np.nan),
            }
        )
    groups = pd.DataFrame(lines).groupby(["noise", "set", "method"], sort=False)
    return groups.agg(lambda values: values.mean(skipna=False)).reset_index()


def leaderboard(lines: pd.DataFrame) -> Table:
    """A line a method, by its mean rank in AP.

    Sets differ in difficulty, so a mean over those that a method happened to finish would flatter
    it. It gets no mean for a kind of noise unless it finished all of those sets.
    """
    ranks = lines.groupby("set")["AP"].rank(ascending=False, na_option="bottom")
    order = ranks.groupby(lines["method"]).mean().sort_values(kind="stable")
    groups = lines.groupby(["noise", "method"], sort=False)[list(FIGURES)]
    means, kinds = groups.agg(lambda values: values.mean(skipna=False)), lines["noise"].unique()
    header = [f"{kind} {figure}" for kind in kinds for figure in FIGURES]
    table = Table("Leaderboard", ["Method", "AP rank", *header, "CPU s"])
    for method, rank in order.items():
        row = [method, f"{rank:.1f}"]
        for kind in kinds:
            own = means.loc[kind, method]
            for figure, sign in FIGURES.items():
                best = (sign * means.loc[kind][figure]).max()
                if np.isnan(own[figure]):
                    row.append("unfinished" if np.isnan(own["AP"]) else "")
                else:
                    row.append(Figure(own[figure], best=sign * own[figure] == best))
        table.rows.append([*row, f"{lines.seconds[lines.method == method].mean():.1f}"])
    wrong = lines.groupby("noise", sort=False)["wrong"].mean()
    unjudged = [Figure(share) if name == "Errors" else "" for share in wrong for name in FIGURES]
    table.rows.append(["keeping every tag", "", *unjudged, ""])
    return table


def against_the_best(lines: pd.DataFrame, method: str = DEFAULT_METHOD) -> Table:
    """On each set, `method` beside whichever rival did best there."""
    header = [title for figure in FIGURES for title in (f"{figure}, {method}", "Best rival")]
    table = Table(f"{method} and the best rival on each set", ["Set", *header])
    for name, group in lines.set_index("method").groupby("set", sort=False):
        row = [name]
        for figure, sign in FIGURES.items():
            own, rivals = group[figure][method], group[figure].drop(method).dropna()
            if rivals.empty:
                row += [Figure(own), ""]
                continue
            rival = (sign * rivals).idxmax()
            row += [Figure(own, best=sign * own >= sign * rivals[rival])]
            row += [f"{Figure(rivals[rival])} {rival}"]
        table.rows.append(row)
    return table


def main() -> None:
    sets = [*REAL_SETS, *CLEAN_SETS]
    arguments = parser(__doc__)
    add = arguments.add_argument
    add("--out", type=Path, default=Path("out/methods"))
    add("--methods", nargs="+", choices=CONTENDERS, default=CONTENDERS, metavar="METHOD")
    add("--sets", nargs="+", choices=sets, default=sets, metavar="SET")
    add("--rows", type=int, default=2000, help="the most rows of a set")
    add("--features", type=int, default=1000, help="the most features: the commonest")
    add("--tags", type=int, default=30, help="the most tags: the commonest")
    add("--repeats", type=int, default=1, help="samples of each set")
    add("--time-limit", type=float, default=600, help="seconds for each fit")
    add("--jobs", type=int, help="cells at once; default: one a core")
    options = arguments.parse_args()

    runner = Runner(options.out / outputs.CELLS, options.time_limit, options.jobs, log=tell)
    outputs.claim_folder(options.out, [])
    limits = options.rows, options.features, options.tags
    problems = [
        problem
        for seed in range(options.repeats)
        for name in options.sets
        for problem in with_noise(draw(options.data, name, limits, seed))
    ]
    methods = dict.fromkeys(options.methods)
    cells = [Cell(problem, CONTENDERS[name]) for name in methods for problem in problems]
    outcomes = runner.run(held_out(cell, options.data) for cell in cells)
    results = dict(zip(cells, outcomes.values(), strict=True))

    lines, comparison = figures(results), Comparison(results, options.time_limit)
    tables = {"leaderboard": leaderboard(lines)}
    if DEFAULT_METHOD in options.methods:
        tables["best_rivals"] = against_the_best(lines)
    with staged_folder(options.out) as stage:
        comparison.write(stage)
        for name, table in tables.items():
            table.write(stage / outputs.TABLES, name)
    print(*(table.markdown() for table in tables.values()), comparison.caveats(), sep="\n\n")


if __name__ == "__main__":
    with plain_failures():
        main()
