"""Every method by its ``--method`` name. A method's module is imported when first used."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from tagsift._errors import InputError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@dataclass(frozen=True)
class Method:
    """Where an estimator lives, and the parameters that its name fixes."""

    module: str
    class_name: str
    parameters: Mapping[str, object] = field(default_factory=dict)

    def load(self) -> "type[BaseEstimator]":
        return getattr(import_module(f"tagsift.methods.{self.module}"), self.class_name)


DEFAULT_METHOD = "sift"

METHODS = {
    "sift": Method("sift", "Sift"),
    "mili": Method("mili", "MILI"),
    "particle-vls": Method("particle", "Particle", {"mode": "vls"}),
    "particle-map": Method("particle", "Particle", {"mode": "map"}),
    "br": Method("binary_relevance", "BinaryRelevance"),
    "pml-lc": Method("pml_lc", "PMLLC"),
    "pml-fp": Method("pml_fp", "PMLFP"),
    "fpml": Method("fpml", "FPML"),
    "pml-lrs": Method("pml_lrs", "PMLLRS"),
    "drama": Method("drama", "DRAMA"),
    "muser": Method("muser", "MUSER"),
    "pml-ni": Method("pml_ni", "PMLNI"),
    "nlr": Method("nlr", "NLR"),
    "schirn": Method("schirn", "Schirn"),
    "pml-lenfn": Method("lenfn", "LENFN"),
    "pml-plr": Method("plr", "PLR"),
    "pml-ma": Method("pml_ma", "PMLMA"),
    "ml-knn": Method("ml_knn", "MLKNN"),
    "clr": Method("clr", "CLR"),
    "lift": Method("lift", "LIFT"),
}

CLASSES = {method.class_name: method for method in METHODS.values()}


def make_method(
    name: str,
    parameters: Mapping[str, object] | None = None,
    *,
    seed: int | None = None,
    jobs: int | None = None,
) -> "BaseEstimator":
    """Build an unfitted estimator from a method's name or a user's ``module:Class``.

    `seed` and `jobs` reach the estimators that take ``random_state`` and ``n_jobs``.
    """
    estimator = _instantiate(name)
    known = estimator.get_params()
    for parameter in parameters or {}:
        if parameter not in known:
            raise InputError(
                f"{name} has no parameter {parameter!r}. It has: {', '.join(sorted(known))}."
            )
    common = {"random_state": seed, "n_jobs": jobs}
    wanted = {key: value for key, value in common.items() if key in known and value is not None}
    return estimator.set_params(**{**wanted, **(parameters or {})})


def as_estimator(method: "str | BaseEstimator", seed: int | None) -> "BaseEstimator":
    """An unfitted estimator from a name or an estimator. `seed` reaches each part that has none."""
    from sklearn.base import clone  # `--help` reads this module, and must not wait for that.

    if isinstance(method, str):
        return make_method(method, seed=seed)
    if isinstance(method, type) or not hasattr(method, "get_params"):
        raise InputError(f"method={method!r}: give a name, or an estimator such as tagsift.Sift().")
    unseeded = [
        name
        for name, value in method.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(method).set_params(**dict.fromkeys(unseeded, seed))


def _instantiate(name: str) -> "BaseEstimator":
    if method := METHODS.get(name.lower()):
        return method.load()(**method.parameters)
    module, _, class_name = name.partition(":")
    if not (module and class_name):
        raise InputError(
            f"There is no method {name!r}. Choose one of {', '.join(METHODS)}, "
            "or name your own estimator as module:Class."
        )
    try:
        estimator = getattr(import_module(module), class_name)()
    except (ImportError, AttributeError, TypeError) as error:
        raise InputError(
            f"Cannot build {name}: {error}. The module must be importable from here, "
            "and the class must work with no arguments."
        ) from error
    if not hasattr(estimator, "get_params"):
        raise InputError(f"{name} is not a scikit-learn estimator: derive it from BaseEstimator.")
    return estimator
