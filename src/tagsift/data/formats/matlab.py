"""MATLAB files of every version."""

import io
import warnings
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift.data import limits
from tagsift.data.dataset import Dataset
from tagsift.data.formats.files import InputFile
from tagsift.data.formats.matlab_binary import BinaryMat
from tagsift.data.formats.stored import Stored
from tagsift.data.formats.variables import Container, read_variables
from tagsift.data.messages import naming_damage
from tagsift.data.options import ReadOptions

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def read_matlab(file: InputFile, options: ReadOptions) -> Dataset:
    content, where = file.content, str(file)
    container: Container
    with naming_damage(where, "a MATLAB file"):
        if _HDF5_SIGNATURE in (content[:8], content[512:520]):
            from tagsift.data.formats.matlab_hdf5 import Hdf5Mat

            container, description = Hdf5Mat(content, where), "MATLAB 7.3"
        elif 0 in content[:4]:
            container, description = _Version4(content, where), "MATLAB 4"
        else:
            container, description = BinaryMat(content, where), "MATLAB"
        stored = container.read()
    return read_variables(file, container, stored, description, options)


class _Version4:
    """A plain list of matrices, which SciPy reads in Python and writes back whole."""

    def __init__(self, content: bytes, where: str) -> None:
        self._content, self._where = content, where

    def read(self) -> Stored:
        stored: Stored = {}
        for name, value in self._load().items():
            if sparse.issparse(value):
                limits.check_feature_count(max(value.shape), self._where)
            if value.dtype.kind == "U":
                stored[name] = np.char.rstrip(value).tolist()
            elif value.dtype.kind in "iuf" and 0 not in value.shape:
                stored[name] = value.astype(value.dtype.newbyteorder("="))
        return stored

    def replace(self, changes: Mapping[str, Matrix]) -> bytes:
        from scipy.io import savemat

        copy = io.BytesIO()
        savemat(copy, self._load() | dict(changes), format="4")
        return copy.getvalue()

    def _load(self) -> Stored:
        from scipy.io import loadmat

        with warnings.catch_warnings(action="error"):
            return loadmat(io.BytesIO(self._content), spmatrix=False)
