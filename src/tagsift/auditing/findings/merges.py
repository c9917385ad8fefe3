"""Propose merges of tags that may be one tag under two names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array
from tagsift.data.similar_spellings import Proposal, similar_spellings, words_of
from tagsift.data.vocabulary import Vocabulary

_FEWEST_SHARED_ROWS, _LEAST_OVERLAP = 10, 0.8
_MOST_CHANCE = 0.05
_SMALL_WORDS = {"a", "an", "and", "&", "for", "in", "of", "on", "the", "to"}
# A name such as "Impact: High" or "Data > Location" has its own place in a designed scheme.
_IN_A_SCHEME = re.compile("[:>=]")


def propose_merges(
    names: Sequence[str], uses: Array, together: sparse.csr_array, vocabulary: Vocabulary
) -> pd.DataFrame:
    """A table of ``tag``, ``into``, the tag's ``uses`` and ``why``, with the surest lines first.

    `uses` counts each tag's rows, and ``together[a, b]`` the rows with both tags. A tag is merged
    at most once, and never into a rarer one, so `read_merges` takes any choice of the lines.
    A tag to which the vocabulary gives a meaning is never merged.
    """
    counts = {name: int(n) for name, n in zip(names, uses, strict=True) if n}
    defined = {*vocabulary.descriptions, *vocabulary.parents, *vocabulary.parents.values()}
    spelt = [proposal for proposal in similar_spellings(counts) if proposal.tag not in defined]
    proposals = {proposal.tag: proposal for proposal in spelt}
    remaining = {tag: n for tag, n in counts.items() if tag not in proposals}
    with_variants = Counter(counts)
    for tag, into, _ in spelt:
        with_variants[into] += with_variants[tag]
    same_rows = _same_rows(names, np.array([with_variants[name] for name in names]), together)
    for *pair, why in [*_initials(remaining, names, together), *same_rows]:
        tag, into = sorted(pair, key=lambda name: (counts[name], len(name), name))
        if tag not in defined and not proposals.keys() & pair:
            proposals[tag] = Proposal(tag, into, why)
    lines = [(tag, into, counts[tag], why) for tag, into, why in proposals.values()]
    return pd.DataFrame(lines, columns=["tag", "into", "uses", "why"])


def _initials(
    uses: dict[str, int], names: Sequence[str], together: sparse.csr_array
) -> Iterator[Proposal]:
    """Tags that are the initials of another.

    Initials also agree by chance. So either the two tags share a row, or the full name is the usual
    one of those that fit, and random letters would seldom be any tag's initials.
    """
    full_names = defaultdict(list)
    for tag in uses:
        if len(words := words_of(tag)) > 1 and all(word[:1].isalpha() for word in words):
            main = [word for word in words if word not in _SMALL_WORDS]
            for initials in {"".join(word[0] for word in each) for each in (words, main)}:
                full_names[initials].append(tag)
    index, n_of_length = {name: at for at, name in enumerate(names)}, Counter(map(len, full_names))
    for tag in sorted(uses, key=lambda tag: -uses[tag]):
        letters = "".join(words_of(tag))
        if letters not in full_names and len(letters) > 3:
            letters = letters.removesuffix("s")
        if len(letters) > 1 and (fitting := full_names.get(letters)):
            full = max(fitting, key=lambda name: (together[index[tag], index[name]], uses[name]))
            is_usual = 2 * uses[full] > sum(uses[name] for name in fitting)
            chance = n_of_length[len(letters)] / 26 ** len(letters)
            if together[index[tag], index[full]] or (is_usual and chance < _MOST_CHANCE):
                yield Proposal(tag, full, "One is the initials of the other.")


def _same_rows(names: Sequence[str], uses: Array, together: sparse.csr_array) -> Iterator[Proposal]:
    """Synonyms are given to the same rows. But so are some tags that are only related."""
    both = sparse.triu(together, k=1, format="coo")
    overlap = both.data / (uses[both.row] + uses[both.col] - both.data)
    alike = (both.data >= _FEWEST_SHARED_ROWS) & (overlap >= _LEAST_OVERLAP)
    for at in sorted(alike.nonzero()[0], key=lambda at: -overlap[at]):
        one, other = names[both.row[at]], names[both.col[at]]
        are_siblings = re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other)
        if not (are_siblings or _IN_A_SCHEME.search(one + other)):
            shared = f"{overlap[at]:.0%} of the rows with either tag have both"
            yield Proposal(one, other, f"{shared}, but they may be only related.")
