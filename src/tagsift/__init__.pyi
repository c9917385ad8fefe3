# The public names. `__init__.py` reads this file, and imports each name on first use.
from . import metrics as metrics
from ._errors import InputError as InputError
from ._errors import TagsiftWarning as TagsiftWarning
from .auditing import Audit as Audit
from .auditing import audit as audit
from .auditing import train as train
from .data.dataset import Dataset as Dataset
from .data.loading import load as load
from .data.noise import add_false_tags as add_false_tags
from .experiments.cross_validation import evaluate as evaluate
from .methods.binary_relevance import BinaryRelevance as BinaryRelevance
from .methods.clr import CLR as CLR
from .methods.drama import DRAMA as DRAMA
from .methods.fpml import FPML as FPML
from .methods.identifiability import identifiability as identifiability
from .methods.lenfn import LENFN as LENFN
from .methods.lift import LIFT as LIFT
from .methods.mili import MILI as MILI
from .methods.ml_knn import MLKNN as MLKNN
from .methods.muser import MUSER as MUSER
from .methods.nlr import NLR as NLR
from .methods.particle import Particle as Particle
from .methods.plr import PLR as PLR
from .methods.pml_fp import PMLFP as PMLFP
from .methods.pml_lc import PMLLC as PMLLC
from .methods.pml_lrs import PMLLRS as PMLLRS
from .methods.pml_ma import PMLMA as PMLMA
from .methods.pml_ni import PMLNI as PMLNI
from .methods.schirn import Schirn as Schirn
from .methods.sift import Sift as Sift
from .storage import load_model as load_model
from .storage import save_model as save_model

__version__: str
