"""Which variables of a MATLAB or NumPy file are the features, the candidates and the truth."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data.formats.numbers import stored_values
from tagsift.data.formats.stored import Stored, is_within
from tagsift.data.options import ReadOptions

_TAGS = r"(labels?|targets?|tags?|y|l)"
# Matched in order against a name in lower case, without its punctuation and its part of a split.
_ROLES = {
    "other": r".*(idx|index|indices|indexes|folds?|mask|splits?)",
    "features": r"(noisy|clean)?(data|x|fea|feats?|features?|ft|inputs?|instances?|samples?|views?)"
    r"(mat|matrix|all|[0-9]+)?",
    "candidates": rf".*(partial|candidate|nois[ey]).*|(p|cand){_TAGS}|{_TAGS}(p|cand)|pml{_TAGS}?",
    "truth": rf".*(truth|true|clean|real).*|(gt|gnd|gold){_TAGS}?|{_TAGS}(gt|gnd|gold)",
    "labels": rf"{_TAGS}(mat|matrix)?|(data|all){_TAGS}|class(es)?|outputs?",
}
_PARTS = {
    "train": r"training|train|trn|tra|tr|app",
    "validation": r"validation|valid|val|dev",
    "test": r"testing|test|tst|te|ts|gen",
}


class Split(NamedTuple):
    """The variables of the whole data set, or of one part of a stored split."""

    name: str
    features: list[str]
    candidates: str = ""
    truth: str = ""

    @property
    def variables(self) -> list[str]:
        return [*self.features, *filter(None, [self.candidates, self.truth])]


def leaf(name: str) -> str:
    """A variable's own name in lower case, without its struct or its index in a cell."""
    return re.sub(r"\{\d+\}", "", name).rpartition(".")[2].lower()


def find_parts(stored: Stored, options: ReadOptions, where: str, notes: list[str]) -> list[Split]:
    """The parts to join, training rows first."""
    ignored = {name for given in options.ignore for name in _named(given, stored, where)}
    matrices = {n: v for n, v in stored.items() if not isinstance(v, list) and n not in ignored}
    given = {"candidates": options.tags, "truth": options.truth}
    chosen = {
        name: role
        for role, names in given.items()
        for given_name in names
        for name in _named(given_name, matrices, where)
    }
    by_part: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, values in matrices.items():
        part, role = _describe(re.sub(r"\{\d+\}", "", name))
        if name in chosen:
            role = chosen[name]
        elif given.get(role) or (role == "labels" and options.truth and options.tags):
            role = "other"
        elif min(values.shape) > 1:
            role = role or "unknown"
        elif values.shape == (1, 1) or (role != "features" and not _is_binary(values)):
            # Such as noise_rates or classes: named like tags, but only a list of numbers.
            role = "other"
        by_part[part][role].append(name)

    if by_part["test"]["features"] and not by_part["train"]["features"]:
        by_part["train"] = by_part.pop("", by_part["train"])
    whole = by_part[""]
    is_whole = whole["features"] and (whole["candidates"] or whole["labels"] or whole["truth"])
    split = [] if is_whole else [part for part in _PARTS if by_part[part]["features"]]
    parts = [_assign(part, by_part[part], matrices, options, where) for part in split or [""]]
    if not parts[0].candidates and options.trained is None:
        raise InputError(f"{where} has features but no matrix of 0/1 tags. Name it with --tags.")
    parts = _joinable(parts, options, notes)
    roles = {
        "Features": [" beside ".join(map(repr, part.features)) for part in parts],
        "Tags": [repr(part.candidates) for part in parts if part.candidates],
        "Truth": [repr(part.truth) for part in parts if part.truth],
    }
    found = " ".join(f"{role}: {', '.join(names)}." for role, names in roles.items() if names)
    notes.insert(0, f"{found} Change with --tags, --truth and --ignore.")
    return parts


def _named(given: str, stored: Stored, where: str) -> list[str]:
    found = [name for name in stored if is_within(name, given)]
    found = found or [name for name in stored if leaf(name) == given.lower()]
    if not found:
        raise InputError(f"{where} has no variable {given!r}. It has {inventory(stored, stored)}.")
    return found


@lru_cache(maxsize=256)
def _describe(name: str) -> tuple[str, str]:
    """The part of a split and the role that a name suggests."""
    own = re.sub(r"[^a-z0-9]", "", leaf(name))
    if own in ("xt", "yt"):
        return "test", _role(own[0])
    for part, words in _PARTS.items():
        for word in words.split("|"):
            # Short ones occur by chance, as in "true_labels" and "candidate".
            rests = [own.removeprefix(word), own.removesuffix(word)]
            if len(word) < 4 and _role(own) and not re.search(rf"^{word}_|_{word}$", leaf(name)):
                continue
            for rest in rests:
                if rest != own and (role := _role(rest or "data")):
                    return part, role
    for part, words in _PARTS.items():
        if re.search(rf"(^|\.)({words})(_?(set|data))?\.", name.lower()):
            return part, _role(own)
    return "", _role(own)


def _role(name: str) -> str:
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name)), "")


def _assign(
    name: str, roles: dict[str, list[str]], matrices: Stored, options: ReadOptions, where: str
) -> Split:
    binary = [n for n in roles["unknown"] if _is_binary(matrices[n])]
    graded = [n for n in roles["unknown"] if not _is_binary(matrices[n])]
    named_tags = roles["candidates"] + roles["labels"] + roles["truth"]
    features = roles["features"] or graded
    if not features and (named_tags or options.trained):
        features, binary = binary, []
    if not features and len(binary) < 2:
        raise InputError(
            f"{where} has no matrix of features. It has {inventory(matrices, matrices)}. "
            "Save the features as X and the tags as Y."
        )
    candidates, truth = roles["candidates"], roles["truth"]
    if candidates:
        truth = truth or roles["labels"]
    else:
        # An unknown matrix of the labels' shape may be their noisy twin.
        shapes = [sorted(matrices[n].shape) for n in named_tags]
        twins = [n for n in binary if not shapes or sorted(matrices[n].shape) in shapes]
        candidates = roles["labels"] + twins
        if not candidates:
            candidates, truth = truth, []
    views = {name.rstrip("_{0123456789}") for name in features}
    for what, names, is_ambiguous, remedy in [
        ("features", features, len(views) > 1, "Leave out the others with --ignore"),
        ("tags", candidates, len(candidates) > 1, "Choose with --tags, and --truth"),
        ("true tags", truth, len(truth) > 1, "Choose with --truth"),
    ]:
        if is_ambiguous:
            choices = inventory(matrices, names)
            raise InputError(f"{where}: the {what} could be any of {choices}. {remedy}.")
    features = sorted(features, key=lambda n: (len(n), n))
    return Split(name, features, "".join(candidates), "".join(truth))


def _joinable(parts: list[Split], options: ReadOptions, notes: list[str]) -> list[Split]:
    """Some splits have candidates for training and only truth for testing, or the reverse."""
    if options.trained is None:
        noisy = [bool(p.truth) or _describe(p.candidates)[1] == "candidates" for p in parts]
        for part, is_noisy in zip(parts[1:], noisy[1:], strict=True):
            if not part.candidates or (noisy[0] and not is_noisy):
                notes.append(f"The {part.name} rows have no candidate tags, and are left out.")
                parts.remove(part)
    if not all(part.candidates for part in parts):
        return [Split(part.name, part.features) for part in parts]
    return parts if all(p.truth for p in parts) else [p._replace(truth="") for p in parts]


def _is_binary(values: Matrix) -> bool:
    cells = stored_values(values)
    return bool(np.all((cells == 0) | (cells == 1) | (cells == -1)))


def inventory(stored: Stored, names: Iterable[str]) -> str:
    """The first few of some variables with their shapes, for a message."""
    shapes = {name: getattr(stored[name], "shape", None) for name in names}
    entries = [f"{name!r} ({s[0]} x {s[1]})" if s else repr(name) for name, s in shapes.items()]
    return ", ".join(entries[:12] + ["..."] * (len(entries) > 12)) or "no matrix of numbers"
