"""Cross-validate one method on one data set."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from tagsift._arrays import Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift._progress import track
from tagsift.data.dataset import Dataset
from tagsift.experiments.measures import CLEANING, MEASURES, METRICS, by_fold, estimate
from tagsift.experiments.protocol import (
    DEFAULT_FOLDS,
    NO_TRUTH,
    Resampling,
    draw_problems,
    one_level,
)
from tagsift.experiments.scoring import score_fold
from tagsift.experiments.tuning import checked_grid, declared_grid, describe_choice
from tagsift.methods.fit_inputs import read_verified
from tagsift.methods.fitting import in_standard_form
from tagsift.methods.registry import DEFAULT_METHOD, as_estimator


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. Printing it gives a table.

    Attributes
    ----------
    folds : list of dict
        Every measure in each fold, one repeat after another.
    scored_against : {"truth", "candidates"}
    chosen : list of dict
        The parameters that tuning chose in each fold.
    """

    folds: list[dict[str, float]]
    scored_against: str
    chosen: list[dict[str, object]] = field(default_factory=list)

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        """``{"mean", "std"}`` of each measure of prediction, on the test rows."""
        return self._summary(METRICS)

    @property
    def cleaning(self) -> dict[str, dict[str, float]]:
        """The same for the cleaning of the training rows. Empty without truth or verdicts."""
        return self._summary(CLEANING)

    @property
    def seconds(self) -> dict[str, float]:
        """``{"mean", "std"}`` of the time to fit and predict one fold."""
        return self._summary(["seconds"])["seconds"]

    def __str__(self) -> str:
        against = "the true tags" if self.scored_against == "truth" else "the noisy tags (no truth)"
        over = f"Mean ± deviation over {len(self.folds)} folds" if self.folds[1:] else "One split"
        lines = [f"{over}, scored against {against}."]
        for name, value in self._summary([*METRICS, *CLEANING, "seconds"]).items():
            title, higher_is_better = MEASURES[name]
            figure = "{mean:.3f} ± {std:.3f}".format(**value).removesuffix(" ± nan")
            if math.isnan(value["mean"]):
                figure = "undefined"
            better = "higher" if higher_is_better else "lower"
            lines.append(f"{title:<26}{figure:>16}  ({better} is better)")
        choices = Counter(describe_choice(point) for point in self.chosen if point)
        lines += [f"Tuning chose {text} in {n} of the folds." for text, n in choices.most_common()]
        return "\n".join(lines)

    def _summary(self, names: Iterable[str]) -> dict[str, dict[str, float]]:
        taken = [name for name in names if name in self.folds[0]]
        return {name: estimate(by_fold(self.folds, name))._asdict() for name in taken}


def evaluate(
    data: Dataset,
    method: str | BaseEstimator = DEFAULT_METHOD,
    *,
    folds: int | ArrayLike = DEFAULT_FOLDS,
    candidates: int | None = None,
    noise: str | None = None,
    repeats: int = 1,
    tune: bool | Mapping[str, Iterable[object]] = False,
    verified: Matrix | None = None,
    random_state: int | None = 0,
) -> Evaluation:
    """Cross-validate a method: train on candidate tags, and score against the true ones.

    Features of a table are fitted anew on each fold's training rows. Data without truth is
    scored against its noisy tags, with a warning.

    Parameters
    ----------
    data : Dataset
    method : str or estimator, default="sift"
        A method's name, or any scikit-learn multi-label classifier, which is cloned.
    folds : int or array of shape (n_rows,), default=5
        The number of shuffled folds, or each row's fold: a whole number (-1 is always trained
        on), or ``"train"`` and ``"test"``. Data loaded with ``split=`` brings its own.
    candidates : int, optional
        First add random false tags until each row has this many. They are added to the truth
        or, if `data` has none, to its tags, which are then taken as true.
    noise : str, optional
        Add them in another way: ``"flip:0.2"``, ``"extra:2"`` or ``"features:2"``, as
        `add_false_tags` does.
    repeats : int, default=1
        Run this many times, each with the next seed.
    tune : bool or dict, default=False
        In each fold, choose parameters from the method's ``tuning_grid``, or from this grid, by
        three-fold average precision on the candidates of the training rows.
    verified : array or sparse matrix of shape (n_rows, n_labels), optional
        +1 for a confirmed tag and -1 for a rejected one. Only those of training rows are used,
        and they do not count in the measures of cleaning.
    random_state : int or None, default=0
        Seeds the folds, the false tags, and a method that has no seed of its own.

    Returns
    -------
    Evaluation
        With ``metrics`` and ``cleaning`` (each a name to ``{"mean", "std"}``), ``seconds``,
        ``folds``, ``chosen`` and ``scored_against``.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, tags = make_multilabel_classification(n_labels=1, random_state=0)
    >>> result = evaluate(Dataset(X, tags), "br", candidates=3)
    >>> result.scored_against, sorted(result.metrics["average_precision"])
    ('truth', ['mean', 'std'])
    """
    if not isinstance(data, Dataset):
        raise InputError(
            f"evaluate takes a Dataset first, not {type(data).__name__}. "
            "Make one with tagsift.load(file) or tagsift.Dataset(X, candidates, truth)."
        )
    data, estimator = in_standard_form(data), as_estimator(method, random_state)
    if verified is not None:
        verified = read_verified(verified, data.candidates.shape, data.label_names)
    resampling = Resampling(folds, repeats, random_state)
    problems = draw_problems("", data, one_level(candidates, noise), resampling)
    if tune is True:
        grid = declared_grid(estimator, type(estimator).__name__)
    else:
        grid = checked_grid(estimator, tune or {})
    if problems[0].data.truth is None:
        warnings.warn(f"The result is {NO_TRUTH}", TagsiftWarning, stacklevel=2)

    measures, chosen = [], []
    splits = [(each, each.fold == number) for each in problems for number in range(each.n_folds)]
    for problem, is_test in track(splits, "Cross-validating"):
        seeded = as_estimator(method, problem.seed)
        result = score_fold(
            seeded, problem.data, is_test, verified=verified, grid=grid, seed=problem.seed
        )
        measures.append(result.measures)
        chosen.append(result.chosen)
    return Evaluation(measures, problems[0].scored_against, chosen)
