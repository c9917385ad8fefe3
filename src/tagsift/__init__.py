"""Find the wrong tags in over-tagged data, and learn from the rest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tagsift.methods.registry import CLASSES as _CLASSES

if TYPE_CHECKING:
    from tagsift import metrics as metrics
    from tagsift._errors import InputError as InputError
    from tagsift._errors import TagsiftWarning as TagsiftWarning
    from tagsift.auditing import Audit as Audit
    from tagsift.auditing import audit as audit
    from tagsift.auditing import train as train
    from tagsift.data.dataset import Dataset as Dataset
    from tagsift.data.loading import load as load
    from tagsift.data.noise import add_false_tags as add_false_tags
    from tagsift.experiments.cross_validation import evaluate as evaluate
    from tagsift.methods.binary_relevance import BinaryRelevance as BinaryRelevance
    from tagsift.methods.clr import CLR as CLR
    from tagsift.methods.drama import DRAMA as DRAMA
    from tagsift.methods.fpml import FPML as FPML
    from tagsift.methods.identifiability import identifiability as identifiability
    from tagsift.methods.lenfn import LENFN as LENFN
    from tagsift.methods.lift import LIFT as LIFT
    from tagsift.methods.mili import MILI as MILI
    from tagsift.methods.ml_knn import MLKNN as MLKNN
    from tagsift.methods.muser import MUSER as MUSER
    from tagsift.methods.nlr import NLR as NLR
    from tagsift.methods.particle import Particle as Particle
    from tagsift.methods.plr import PLR as PLR
    from tagsift.methods.pml_fp import PMLFP as PMLFP
    from tagsift.methods.pml_lc import PMLLC as PMLLC
    from tagsift.methods.pml_lrs import PMLLRS as PMLLRS
    from tagsift.methods.pml_ma import PMLMA as PMLMA
    from tagsift.methods.pml_ni import PMLNI as PMLNI
    from tagsift.methods.schirn import Schirn as Schirn
    from tagsift.methods.sift import Sift as Sift
    from tagsift.storage import load_model as load_model
    from tagsift.storage import save_model as save_model

__version__ = "0.2.0"

# Names load on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "Dataset": "data.dataset",
    "load": "data.loading",
    "add_false_tags": "data.noise",
    "audit": "auditing",
    "Audit": "auditing",
    "train": "auditing",
    "evaluate": "experiments.cross_validation",
    "identifiability": "methods.identifiability",
    "save_model": "storage",
    "load_model": "storage",
    "InputError": "_errors",
    "TagsiftWarning": "_errors",
    **{name: f"methods.{method.module}" for name, method in _CLASSES.items()},
}

__all__ = [*sorted(_HOMES), "metrics"]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("tagsift.metrics")
    if name in _HOMES:
        return getattr(import_module(f"tagsift.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'tagsift' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
