"""Tags that may be one tag under two names. The work is linear in the number of tags."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tagsift._arrays import Matrix
from tagsift.auditing.judging.counts import Counts
from tagsift.data.summary import similar_spellings

_FEWEST_SHARED_ROWS, _LEAST_OVERLAP = 10, 0.8


def look_alikes(counts: Counts, names: Sequence[str]) -> list[dict[str, Any]]:
    """Pairs of a ``tag`` and a commoner one that it might be merged ``into``, with ``why``."""
    uses = {name: int(n) for name, n in zip(names, counts.verdicts.sum(axis=1), strict=True) if n}
    # The surest sign comes first: tags that go together are often just related.
    signs = {
        "spelt alike": similar_spellings(list(uses)),
        "its initials": _initials(uses),
        "on the same rows": _on_same_rows(counts.kept_beside, names),
    }
    pairs: dict[tuple[str, str], dict[str, Any]] = {}
    for why, groups in signs.items():
        ranked = (sorted(filter(uses.get, group), key=lambda tag: -uses[tag]) for group in groups)
        found = [(tag, group[0]) for group in ranked for tag in group[1:]]
        for tag, into in sorted(found, key=lambda pair: -uses[pair[0]]):
            pairs.setdefault((tag, into), {"tag": tag, "into": into, "uses": uses[tag], "why": why})
    return list(pairs.values())


def _initials(uses: dict[str, int]) -> Iterator[list[str]]:
    short = {name.casefold(): name for name in uses}
    for name in uses:
        initials = "".join(word[0] for word in re.findall(r"[^\W_]+", name.casefold()))
        if len(initials) > 2 and initials in short:
            yield [name, short[initials]]


def _on_same_rows(together: Matrix, names: Sequence[str]) -> list[list[str]]:
    """Synonyms are given to, or suggested for, the same rows."""
    both, alone = together.tocoo(), together.diagonal()
    overlap = both.data / (alone[both.row] + alone[both.col] - both.data)
    alike = (both.row < both.col) & (both.data >= _FEWEST_SHARED_ROWS) & (overlap >= _LEAST_OVERLAP)
    return [[names[a], names[b]] for a, b in zip(both.row[alike], both.col[alike], strict=True)]
