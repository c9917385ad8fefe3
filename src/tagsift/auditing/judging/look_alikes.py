"""Tags that may be one tag under two names. The work is linear in the number of tags."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from tagsift.auditing.judging.counts import Counts

# Shorter names, such as cat and car, differ by a letter all the time.
_SHORTEST_MISSPELT = 6
# A slip is rare beside the right spelling.
_RARER_BY = 5
_FEWEST_SHARED_ROWS, _LEAST_OVERLAP = 10, 0.8
_SAME_ROWS = "on the same rows"


def look_alikes(counts: Counts, label_names: Sequence[str]) -> list[dict[str, Any]]:
    """Pairs of a ``tag`` and a commoner one that it might be merged ``into``, with ``why``."""
    uses = counts.verdicts.sum(axis=1)
    reasons: dict[tuple[int, ...], str] = {}
    for *pair, why in [*_by_name(label_names, uses.tolist()), *_by_rows(counts)]:
        reasons.setdefault(tuple(sorted(pair, key=lambda tag: (uses[tag], -tag))), why)
    pairs: list[dict[str, Any]] = [
        {"tag": label_names[tag], "into": label_names[into], "uses": int(uses[tag]), "why": why}
        for (tag, into), why in reasons.items()
    ]
    # Tags that go together are often just related, so like names come first.
    return sorted(pairs, key=lambda pair: (pair["why"] == _SAME_ROWS, -pair["uses"]))


def _by_name(names: Sequence[str], uses: list[int]) -> Iterator[tuple[int, int, str]]:
    """Names that share a key are alike. One letter left out of each finds most slips."""
    same, slips = defaultdict(list), defaultdict(list)
    initials: dict[str, int] = {}
    for tag in sorted(np.flatnonzero(uses).tolist(), key=lambda tag: -uses[tag]):
        words = _words(names[tag])
        whole = "".join(words)
        same[whole or names[tag]].append(tag)
        if len(words) > 2:
            initials.setdefault("".join(word[0] for word in words), tag)
        if len(whole) >= _SHORTEST_MISSPELT - 1 and not re.search(r"\d", whole):
            for key in {whole, *(whole[:at] + whole[at + 1 :] for at in range(1, len(whole)))}:
                slips[key].append(tag)
    for key, tags in same.items():
        yield from ((tag, tags[0], "the same words") for tag in tags[1:])
        if key in initials:
            yield tags[0], initials[key], "its initials"
    for commonest, *others in slips.values():
        for tag in others:
            is_long = len(names[commonest]) >= _SHORTEST_MISSPELT
            if is_long and uses[tag] * _RARER_BY <= uses[commonest]:
                yield tag, commonest, "one letter apart"


def _words(name: str) -> list[str]:
    """Without case, accents, separators or a plural's s. C, C# and C++ stay apart."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    words = filter(None, re.split(r"[\s_/]+|(?<!\d)[-.](?!\d)|(?<=[^\W\d])-", letters))
    return [word.removesuffix("s") if len(word) > 3 else word for word in words]


def _by_rows(counts: Counts) -> Iterator[tuple[int, int, str]]:
    """Synonyms are given to, or suggested for, the same rows."""
    both, alone = counts.kept_beside.tocoo(), counts.kept_beside.diagonal()
    overlap = both.data / (alone[both.row] + alone[both.col] - both.data)
    alike = (both.row < both.col) & (both.data >= _FEWEST_SHARED_ROWS) & (overlap >= _LEAST_OVERLAP)
    return zip(both.row[alike], both.col[alike], repeat(_SAME_ROWS))
