"""Find the wrong and the missing tags in your data, repair it, and train a tagger."""

import lazy_loader

__version__ = "0.3.0"

# Names load on first use, so that the command line starts without scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
