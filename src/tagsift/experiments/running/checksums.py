"""What a cell's result rests on: checksums of data and of a user's code, and versions."""

import ast
import hashlib
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy import sparse

from tagsift import __version__
from tagsift.experiments.cells import Contender, Problem

_ALWAYS = ("python", "tagsift", "numpy", "scipy", "sklearn")
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


def data_checksum(problem: Problem) -> str:
    """Covers the features, the tags, the truth, the votes and the folds."""
    data, digest = problem.data, hashlib.sha256()
    for matrix in (data.X, data.candidates, data.truth, data.votes, data.voters, problem.fold):
        digest.update(repr(None if matrix is None else (matrix.shape, matrix.dtype.str)).encode())
        if sparse.issparse(matrix):
            rows = sparse.csr_array(matrix).sorted_indices()
            for part in (rows.data, rows.indices.astype(np.int64), rows.indptr.astype(np.int64)):
                digest.update(part.data)
        elif matrix is not None:
            digest.update(np.ascontiguousarray(matrix).data)
    if data.records is not None:
        # Each fold featurises these again, and may use what X has lost.
        for name, column in data.records.items():
            values = [each.tolist() if isinstance(each, np.ndarray) else each for each in column]
            digest.update(ascii((name, values)).encode())
    if data.annotations is not None:
        digest.update(ascii(data.annotations.to_numpy().tolist()).encode())
    return digest.hexdigest()


def loaded_code(contender: Contender) -> tuple[list[str], list[str]]:
    """The libraries, and the user's own modules, that this process may have run `contender` with.

    A built-in method is known by tagsift's version.
    """
    if contender.is_built_in:
        return list(_ALWAYS), []
    own = contender.method.partition(":")[0].partition(".")[0]
    libraries, modules = set(_ALWAYS), []
    for name, module in sys.modules.copy().items():
        package, spec = name.partition(".")[0], getattr(module, "__spec__", None)
        is_known = package in _ALWAYS or package in sys.stdlib_module_names
        if is_known or spec is None or spec.name != name or not spec.has_location:
            continue
        if package != own and _INSTALL_FOLDERS.intersection(Path(spec.origin).parts):
            libraries.add(package)
        elif package == own or not Path(spec.origin).is_relative_to(sysconfig.get_path("stdlib")):
            modules.append(name)
    return sorted(filter(version_of, libraries)), sorted(modules)


@cache
def version_of(library: str) -> str:
    """Empty if it is not known."""
    if library in ("python", "tagsift"):
        return __version__ if library == "tagsift" else "{}.{}".format(*sys.version_info)
    with suppress(metadata.PackageNotFoundError):
        return metadata.version("scikit-learn" if library == "sklearn" else library)
    return ""


def source_checksum(module: str) -> str:
    """Empty if the module is not found. Rewording comments and docstrings changes nothing."""
    try:
        content = Path(getattr(find_spec(module), "origin", "")).read_bytes()
    except (ImportError, OSError, TypeError, ValueError):
        return ""
    # A compiled extension does not parse, and counts as it is.
    with suppress(SyntaxError, ValueError):
        tree = ast.parse(content)
        for node in ast.walk(tree):
            if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False):
                del node.body[0]
        content = ast.dump(tree).encode()
    return hashlib.sha256(content).hexdigest()
