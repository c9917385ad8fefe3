"""A linear scikit-learn classifier that was given as a parameter, as its name and settings.

Its fitted copies are plain weights in the model's state, so predictions never use it.
"""

import warnings
from importlib import import_module

from sklearn.base import BaseEstimator

from tagsift._errors import TagsiftWarning

LINEAR_LEARNERS = {
    "LinearSVC": "sklearn.svm",
    "LogisticRegression": "sklearn.linear_model",
    "LogisticRegressionCV": "sklearn.linear_model",
    "Perceptron": "sklearn.linear_model",
    "RidgeClassifier": "sklearn.linear_model",
    "RidgeClassifierCV": "sklearn.linear_model",
    "SGDClassifier": "sklearn.linear_model",
    "SVC": "sklearn.svm",
}


def is_linear_learner(value: object) -> bool:
    name = type(value).__name__
    listed = name in LINEAR_LEARNERS and type(value) is _learner_class(name)
    return listed and getattr(value, "kernel", "linear") == "linear"


def chosen_settings(learner: BaseEstimator) -> dict[str, object]:
    """Defaults are left out, because they and their names change between versions."""
    defaults = type(learner)().get_params()
    return {
        name: value
        for name, value in learner.get_params().items()
        if repr(value) != repr(defaults[name])
    }


def build_learner(name: str, settings: dict[str, object]) -> BaseEstimator:
    learner = _learner_class(name)()
    known = learner.get_params()
    if unknown := [key for key in settings if key not in known]:
        warnings.warn(
            f"This scikit-learn's {name} has no parameter {', '.join(unknown)}. "
            "The model predicts as before, but would be fitted again without it.",
            TagsiftWarning,
            stacklevel=2,
        )
    return learner.set_params(**{key: settings[key] for key in settings if key in known})


def _learner_class(name: str) -> type[BaseEstimator]:
    return getattr(import_module(LINEAR_LEARNERS[name]), name)
