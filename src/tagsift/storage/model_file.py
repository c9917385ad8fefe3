"""Saves and loads any estimator of the registry: its parameters and its fitted attributes."""

import os
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path

from scipy import sparse
from sklearn.base import BaseEstimator

# These register the storable classes of the featuriser.
import tagsift.data.features
import tagsift.data.merging
import tagsift.migrations.encoder  # noqa: F401
from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._files import staged_file
from tagsift._progress import showing_progress
from tagsift.methods.registry import CLASSES
from tagsift.migrations.model import VERSION, StoredModel, upgrade
from tagsift.storage import learners
from tagsift.storage.container import DOCUMENT, Container, write_container
from tagsift.storage.values import UnstorableError, build, decode, decode_each, encode, encode_each

FORMAT = "tagsift-model"

_ZIP_SIGNATURE = b"PK\x03\x04"
_OTHER_WAY = "From Python, joblib.dump can keep such a model, for your own use only."


def save_model(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, with its tag names and its featuriser, to one file.

    Parameters
    ----------
    model : estimator
        One of tagsift's own, fitted. Its base learner, if it was given one, must be linear.
        Results for the training rows that are Dask arrays, such as ``confidence_``, are left out.
    path : str or path
        Replaced only once the new file is whole.

    Raises
    ------
    InputError
        If the model cannot be stored as plain arrays and JSON.

    Examples
    --------
    >>> import tagsift, tempfile
    >>> model = tagsift.BinaryRelevance().fit([[0], [1], [8], [9]], [["low"]] * 2 + [["high"]] * 2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tagsift.save_model(model, f"{folder}/m.tagsift")
    ...     tagsift.load_model(f"{folder}/m.tagsift").predict_tags([[10]])
    [['high']]
    """
    arrays: dict[str, Array] = {}
    parameters = _encode_parameters(model, arrays)
    if not hasattr(model, "label_names_"):
        raise InputError(f"This {type(model).__name__} is not fitted. Call fit before saving it.")
    state = {name: value for name, value in vars(model).items() if _is_fitted_name(model, name)}
    state = {name: value for name, value in state.items() if not hasattr(value, "__dask_graph__")}
    try:
        document = {
            "format": FORMAT,
            "version": VERSION,
            "estimator": type(model).__name__,
            "parameters": parameters,
            "state": encode_each(dict(sorted(state.items())), arrays),
        }
    except UnstorableError as error:
        raise InputError(
            f"This {type(model).__name__} cannot be saved: it holds a {error}, "
            f"and a model file holds only plain arrays and JSON. {_OTHER_WAY}"
        ) from None
    with staged_file(Path(path)) as staged:
        write_container(staged, document, arrays)


def check_storable(model: BaseEstimator) -> None:
    """Raise now what `save_model` would raise after fitting `model`."""
    _encode_parameters(model, {})


def load_model(path: str | os.PathLike[str]) -> BaseEstimator:
    """Read an estimator that `save_model` or a command wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    estimator
        Fitted. Give it to `load` as ``model=`` to read new rows as its training rows were read.

    Raises
    ------
    InputError
        If the file is cut short, damaged, not a model, or from a newer tagsift.
    """
    path = Path(path)
    foreign = InputError(
        f"{path} is not a tagsift model. Give the file that tagsift train or audit wrote."
    )
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Give the model that tagsift train or audit wrote.")
    with path.open("rb") as stream:
        if not _ZIP_SIGNATURE.startswith(stream.read(len(_ZIP_SIGNATURE))):
            raise foreign
        try:
            with zipfile.ZipFile(stream) as archive:
                if DOCUMENT in archive.namelist():
                    container = Container(archive, path)
                    document = container.read_document()
                    if isinstance(document, dict) and document.get("format") == FORMAT:
                        return _restore(document, container)
        except _NewerError as error:
            raise InputError(
                f"{path} was written by a newer tagsift: {error}. Upgrade tagsift to read it."
            ) from None
        # Any part of the file may be wrong, and so fail in any way.
        except Exception as error:
            detail = " ".join(str(error).split())[:120] or type(error).__name__
            cause = "" if isinstance(error, zipfile.BadZipFile) else f" ({detail})"
            raise InputError(
                f"{path} is cut short or damaged{cause}. Copy it again, or train the model again."
            ) from error
    raise foreign


class _NewerError(Exception):
    """The file may be sound, but this release cannot tell."""


def _encode_parameters(model: BaseEstimator, arrays: dict[str, Array]) -> dict[str, object]:
    name = type(model).__name__
    if name not in CLASSES or type(model) is not CLASSES[name].load():
        raise InputError(
            f"A {name} cannot be saved: a model file holds no code, so it can hold only "
            f"tagsift's own methods. {_OTHER_WAY}"
        )
    encoded: dict[str, object] = {}
    for key, value in model.get_params(deep=False).items():
        try:
            if learners.is_linear_learner(value):
                settings = encode_each(learners.chosen_settings(value), arrays)
                encoded[key] = {"learner": [type(value).__name__, settings]}
            else:
                encoded[key] = encode(value, arrays)
        except UnstorableError as error:
            remedy = "Use a plain value, such as a whole number for a seed"
            if hasattr(value, "fit") and not learners.is_linear_learner(value):
                remedy = "Use a linear learner, such as LogisticRegression or LinearSVC"
            raise InputError(
                f"This {name} cannot be saved: its {key} holds a {error}, and a model file "
                f"holds only plain arrays and JSON. {remedy}. {_OTHER_WAY}"
            ) from None
    return encoded


def _is_fitted_name(model: BaseEstimator, name: str) -> bool:
    """As scikit-learn spells them. A name on the class is a method, which no file may replace."""
    return name.endswith("_") and not name.startswith("__") and not hasattr(type(model), name)


def _restore(document: Mapping[str, object], container: Container) -> BaseEstimator:
    version = document["version"]
    if type(version) is not int or version < 1:
        raise ValueError("its version is not a version")
    if version > VERSION:
        raise _NewerError(f"its format is version {version}, and this one reads up to {VERSION}")
    match document:
        case {"estimator": str(name), "parameters": dict(given), "state": dict(state)}:
            parameters = {key: _decode_parameter(value, container) for key, value in given.items()}
            stored = StoredModel(name, parameters, decode_each(state, container))
        case _:
            raise ValueError("it lacks its estimator, its parameters or its state")
    upgrade(stored, version)
    if stored.estimator not in CLASSES:
        raise _NewerError(f"this one has no method {stored.estimator[:40]!r}")
    # Importing the method registers the storable classes of its state.
    estimator_class = CLASSES[stored.estimator].load()
    model = estimator_class(**{key: build(value) for key, value in stored.parameters.items()})
    state = {key: build(value) for key, value in stored.state.items()}
    if not all(_is_fitted_name(model, key) for key in state):
        raise ValueError("it holds more than fitted attributes")
    vars(model).update(state)
    container.check_lengths(model.n_features_in_)
    _check_consistent(model)
    return model


def _decode_parameter(value: object, container: Container) -> object:
    match value:
        case {"learner": [name, settings]}:
            return learners.build_learner(name, decode_each(settings, container))
    return decode(value, container)


def _check_consistent(model: BaseEstimator) -> None:
    """Use the model once, so that parts that do not fit together fail here and not later."""
    names = model.label_names_
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError("its tag names are not text")
    with warnings.catch_warnings(action="ignore"), showing_progress(None):
        featuriser = getattr(model, "featuriser_", None)
        if featuriser is not None and featuriser.n_features != model.n_features_in_:
            raise ValueError("its featuriser does not fit its estimator")
        row = sparse.csr_array((1, model.n_features_in_))
        for method in ("decision_function", "predict", "predict_proba"):
            if hasattr(model, method) and getattr(model, method)(row).shape != (1, len(names)):
                raise ValueError("its tag names do not fit its estimator")
