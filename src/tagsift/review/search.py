"""Finding rows by id, number, text, tag or labeller, with case and accents ignored."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift.data.dataset import Dataset
from tagsift.judge import Pairs
from tagsift.review.contents import searchable_columns

_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not write as a plain letter with an accent.
_LETTERS = dict(zip("ßæœøłđ\u0131ς", ["ss", "ae", "oe", *"oldi\u03c3"], strict=True))
_LETTERS |= dict.fromkeys("\u2018\u2019\u02bc", "'") | dict.fromkeys("\u201c\u201d\u201e«»", '"')
_ROW_NUMBER = re.compile(r"(?:row\s*|#)?(\d{1,15})", re.ASCII)
_WORD_OR_PHRASE = re.compile(r'"([^"]+)"|([^\s"]+)')


def fold(text: str) -> str:
    """Lower case, with no accents and with straight quotes.

    Examples
    --------
    >>> fold("Crème brûlée à Łódź")
    'creme brulee a lodz'
    """
    if text.isascii():
        return text.lower()
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    for letter, plain in _LETTERS.items():
        text = text.replace(letter, plain)
    return text


class Found(NamedTuple):
    rows: Array  # a bool for each row
    is_exact: bool  # whether the query is the id or the number of these rows


class Search:
    """The scans run in Arrow, which lets other threads go on meanwhile."""

    def __init__(self, data: Dataset) -> None:
        self._numbers = data.row_numbers
        self._texts = _folded(map("\n".join, zip(data.ids, *searchable_columns(data), strict=True)))
        self._ids, self._tags = _folded(data.ids), _folded(data.label_names)
        self._votes, self._by_row = {}, None
        if data.annotations is not None:
            self._by_row = data.annotations.sort_values("row", kind="stable")
            tags = {name: tag for tag, name in enumerate(data.label_names)}
            votes = data.annotations.assign(tag=data.annotations["tag"].map(tags).fillna(-1))
            for labeller, own in votes.groupby("labeller"):
                self._votes[str(labeller)] = own["row"].to_numpy(), own["tag"].to_numpy(int)
        self.labellers = list(self._votes)
        self._labellers = _folded(self.labellers)

    def rows(self, query: str, pairs: Pairs) -> Found:
        """An id or a row's number means that row alone. Otherwise a row must have every word."""
        text = fold(query.strip())
        if not text:
            return Found(np.ones(len(self._numbers), bool), is_exact=False)
        named = _mask(pc.equal(self._ids, text.encode(errors="replace")))
        if number := _ROW_NUMBER.fullmatch(text):
            named |= self._numbers == int(number[1])
        if named.any():
            return Found(named, is_exact=True)
        rows = np.ones(len(self._numbers), bool)
        for word in {phrase or word for phrase, word in _WORD_OR_PHRASE.findall(text)}:
            has_word = _holding(self._texts, word)
            if (is_named := _holding(self._tags, word)).any():
                has_word[pairs.rows[is_named[pairs.tags] & (pairs.given | pairs.kept)]] = True
            for labeller in np.flatnonzero(
                _mask(pc.equal(self._labellers, word.encode(errors="replace")))
            ):
                has_word |= self.labelled_by(self.labellers[labeller])
            rows &= has_word
        return Found(rows, is_exact=False)

    def tags(self, query: str) -> Array:
        """A bool for each tag: whether its name holds `query`."""
        return _holding(self._tags, fold(query.strip()))

    def labellers_of(self, row: int) -> list[tuple[str, str]]:
        """Each labeller of the row, with each tag that they gave it."""
        if self._by_row is None:
            return []
        own = self._by_row.iloc[slice(*self._by_row["row"].searchsorted([row, row + 1]))]
        return list(zip(map(str, own["labeller"]), own["tag"], strict=True))

    def labelled_by(self, labeller: str, tag: int | None = None) -> Array:
        """A bool for each row: whether the labeller saw it, or gave it `tag`."""
        found = np.zeros(len(self._numbers), bool)
        if labeller in self._votes:
            rows, tags = self._votes[labeller]
            found[rows if tag is None else rows[tags == tag]] = True
        return found


def _folded(texts: Iterable[str]) -> pa.Array:
    return pa.array([fold(text).encode(errors="replace") for text in texts], pa.large_binary())


def _holding(texts: pa.Array, word: str) -> Array:
    # Arrow's regular expressions find a word several times faster than its plain search.
    pattern = "".join(f"\\x{byte:02x}" for byte in word.encode(errors="replace"))
    return _mask(pc.match_substring_regex(texts, pattern))


def _mask(values: pa.Array) -> Array:
    return values.to_numpy(zero_copy_only=False, writable=True)
