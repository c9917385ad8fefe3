"""The papers' data sets: their usual file names, where to get them, and finding them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tagsift._arrays import stack
from tagsift._errors import InputError
from tagsift.data.dataset import Dataset
from tagsift.data.loading import load

_MULAN = "listed at http://mulan.sourceforge.net/datasets-mlc.html"
_PALM = "said to be at https://palm.seu.edu.cn/zhangml/files/pml_{}.zip"
# Best first. A set is often kept in several formats, and the ARFF is the publisher's.
_SUFFIXES = [".arff", ".mat", ".svm", ".libsvm", ".npz", ".zip"]
_COMPRESSIONS = (".gz", ".bz2", ".xz")


class PublicSet(NamedTuple):
    where: str
    # Whether people made its false tags. Otherwise it is clean, and gets random ones.
    is_real: bool = False
    # Other names of its file, as patterns over lower-case letters and digits.
    aliases: tuple[str, ...] = ()


SETS = {
    "music_emotion": PublicSet(_PALM.format("music_emotion"), is_real=True),
    "music_style": PublicSet(_PALM.format("music_style"), is_real=True),
    "mirflickr": PublicSet(_PALM.format("mirflickr"), is_real=True, aliases=(r"mirflickr\d+",)),
    "yeastbp": PublicSet("ask the authors of fPML (Yu et al., ICDM 2018)", is_real=True),
    "image": PublicSet("ask the authors of PARTICLE"),
    "emotions": PublicSet(_MULAN),
    "scene": PublicSet(_MULAN),
    "yeast": PublicSet(_MULAN),
    "enron": PublicSet(_MULAN),
    "corel5k": PublicSet(_MULAN, aliases=("corel5ksparse",)),
    "cal500": PublicSet(_MULAN),
    "mediamill": PublicSet(_MULAN),
    "eurlex_dc": PublicSet(_MULAN, aliases=("eurlexdc(leaves)?(fold1)?",)),
    "eurlex_sm": PublicSet(_MULAN, aliases=("eurlexsmfold1",)),
    "eurlex_ed": PublicSet(_MULAN, aliases=("eurlexe[dv](fold1)?",)),
}


class Found(NamedTuple):
    data: Dataset
    paths: list[Path]


def find_sets(folder: Path, names: Iterable[str]) -> tuple[dict[str, Found], dict[str, str]]:
    """The sets that lie anywhere under `folder`, and for each of the others what to do."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give --data the folder of the data sets.")
    files = sorted(filter(_is_data_file, folder.rglob("*")), key=_preference)
    found, missing = {}, {}
    for name in names:
        choices = _choices(name, files)
        try:
            if choices:
                found[name] = Found(_read(name, choices[0]), choices[0])
                continue
            problem = "not found"
        except InputError as error:
            problem = f"not usable ({error})"
        file = f"{name}.mat" if SETS[name].is_real else f"{name}.arff (with its XML) or {name}.mat"
        missing[name] = f"{problem}; {SETS[name].where}. Save it as {file}."
    return found, missing


def _choices(name: str, files: list[Path]) -> list[list[Path]]:
    """The files, and the pairs of train and test files, that may hold a set. Best first."""
    choices = []
    for pattern in (name.replace("_", ""), *SETS[name].aliases):
        for file in files:
            if re.fullmatch(f"(pml)?{pattern}", _letters(file)):
                choices.append([file])
            elif re.fullmatch(f"{pattern}train", _letters(file)):
                wanted = (file.parent, _letters(file).removesuffix("train") + "test", _format(file))
                tests = (f for f in files if (f.parent, _letters(f), _format(f)) == wanted)
                choices += [[file, test] for test in tests]
    return sorted(choices, key=lambda paths: (_format(paths[0]) == ".npz", len(paths)))


def _read(name: str, paths: list[Path]) -> Dataset:
    data = load(paths[0]) if len(paths) == 1 else _joined(*paths)
    if SETS[name].is_real and data.truth is None:
        raise InputError(f"{paths[0]} has no true labels beside its candidates")
    return data


def _joined(train: Path, test: Path) -> Dataset:
    """The papers cross-validate over all rows, whatever split a set came in."""
    first, second = load(train), load(test)
    layouts = [(part.X.shape[1], part.label_names, part.truth is None) for part in (first, second)]
    if layouts[0] != layouts[1]:
        raise InputError(f"{train} and {test} differ in their features or labels")

    X, candidates = stack([first.X, second.X]), stack([first.candidates, second.candidates])
    truth = None if first.truth is None else stack([first.truth, second.truth])
    return Dataset(X, candidates, truth, first.label_names)


def _uncompressed(file: Path) -> Path:
    return file.with_suffix("") if file.suffix.lower() in _COMPRESSIONS else file


def _format(file: Path) -> str:
    return _uncompressed(file).suffix.lower()


def _letters(file: Path) -> str:
    return re.sub("[^a-z0-9]", "", _uncompressed(file).stem.lower())


def _is_data_file(file: Path) -> bool:
    return _format(file) in _SUFFIXES and not file.name.startswith(".") and file.is_file()


def _preference(file: Path) -> tuple[int, bool, int, Path]:
    return _SUFFIXES.index(_format(file)), file != _uncompressed(file), len(file.parts), file
