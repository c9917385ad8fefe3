"""Checksums of the data and of the code that a cell's result depends on."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tagsift import __version__
from tagsift.experiments.cells import Cell, Problem

_LIBRARIES = ("numpy", "scipy", "sklearn")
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
            cells = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in column]
            digest.update(ascii((name, cells)).encode())
    return digest.hexdigest()


class CodeReader:
    """Identifies the code of cells. Each file is read once, as Python imports it once."""

    def __init__(self) -> None:
        self._locate = cache(_locate)
        self._read = cache(Path.read_bytes)

    def identify(self, cell: Cell, estimator: Any) -> dict[str, Any]:
        """A checksum of the source that `cell` runs, and the versions of its libraries.

        The source is the estimator's module and all that it imports, up to installed libraries.
        """
        roots = [type(estimator).__module__, "tagsift.experiments.scoring"]
        if ":" in cell.contender.method:
            roots.append(cell.contender.method.partition(":")[0])
        if cell.problem.data.featuriser is not None:
            roots.append(type(cell.problem.data.featuriser).__module__)
        own = {root.partition(".")[0] for root in roots}.difference(_LIBRARIES)

        versions = {"python": "{}.{}".format(*sys.version_info), "tagsift": __version__}
        digests, seen, waiting = {}, set(), [*roots, *_LIBRARIES]
        while waiting:
            name = waiting.pop()
            package = name.partition(".")[0]
            if name in seen or package in sys.stdlib_module_names:
                continue
            seen.add(name)
            if package not in own and self._is_library(package):
                versions[package] = _version(package)
            elif path := self._locate(name):
                module = _parse(self._read(path), name, path.stem == "__init__")
                digests[name] = module.digest
                waiting += self._imported(module)
        source = hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()
        return {"source_checksum": source, "versions": dict(sorted(versions.items()))}

    def _is_library(self, package: str) -> bool:
        path = self._locate(package)
        return package in _LIBRARIES or bool(path and _INSTALL_FOLDERS.intersection(path.parts))

    def _imported(self, module: "_Module") -> Iterator[str]:
        for source, member in module.imports:
            # `from package import module` uses that module, not the rest of the package.
            yield f"{source}.{member}" if member and self._locate(f"{source}.{member}") else source


class _Module(NamedTuple):
    digest: str
    # (module, member) for `from module import member`, and (module, "") for `import module`.
    imports: list[tuple[str, str]]


def _locate(name: str) -> Path | None:
    """The file of a module, found without importing anything."""
    package, *parts = name.split(".")
    if package in _LIBRARIES:
        return None
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    if not parts:
        return Path(spec.origin) if spec.origin and spec.has_location else None
    for folder in spec.submodule_search_locations or []:
        stem = Path(folder, *parts)
        files = [stem.with_name(stem.name + suffix) for suffix in (*EXTENSION_SUFFIXES, ".py")]
        for path in (stem / "__init__.py", *files):
            if path.is_file():
                return path
    return None


@cache
def _parse(content: bytes, name: str, is_package: bool) -> _Module:
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # A compiled extension.
        return _Module(hashlib.sha256(content).hexdigest(), [])
    # Comments and layout are not in the tree. With docstrings gone too, rewording costs no rerun.
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False):
            del node.body[0]
    imports = _imports(tree, name if is_package else name.rpartition(".")[0], is_package)
    return _Module(hashlib.sha256(ast.dump(tree).encode()).hexdigest(), list(imports))


def _imports(node: ast.AST, package: str, is_package: bool) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Import):
        yield from ((alias.name, "") for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        if node.level > (package.count(".") + 1 if package else 0):
            return
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from ((module, alias.name) for alias in node.names)
    # In a package's __init__, imports for type checkers stand for names that load on first use.
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING" and not is_package:
        for child in node.orelse:
            yield from _imports(child, package, is_package)
    elif not isinstance(node, ast.expr):
        for descendant in ast.iter_child_nodes(node):
            yield from _imports(descendant, package, is_package)


@cache
def _version(package: str) -> str:
    try:
        return metadata.version("scikit-learn" if package == "sklearn" else package)
    except metadata.PackageNotFoundError:
        providers = metadata.packages_distributions().get(package, [])
        return " ".join(sorted(map(metadata.version, providers)))
