"""Tf-idf of words, pairs of words, and runs of characters within words, in any script.

Terms are counted as integers, and only the distinct ones are spelt out. That is several times
faster than scikit-learn's CountVectorizer, which gives the same counts.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.preprocessing import normalize

from tagsift._arrays import Array
from tagsift._progress import track
from tagsift._state import storable

_MOST_TERMS = 20_000
# The vocabulary comes from an even sample of this much text, which bounds its memory.
_SAMPLE_CHARACTERS = 20_000_000
_CHUNK_ROWS = 20_000
_CODE_POINT_BITS = 21
_TEXT = pa.large_string()

# Kana and Han are written without spaces, and one character says as much as a word.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# What `_word_pattern` comes to for ASCII in lower case, where this is twice as fast.
_ASCII_WORD = re.compile(r"[a-z0-9]{1,40}(?:'[a-z0-9]{1,3})?|[^\s.,;:'\"_]")


@storable("ngrams")
@dataclass(frozen=True)
class Ngrams:
    """Two vocabularies, and the inverse document frequency of each term."""

    phrases: list[str]
    phrase_idf: Array
    runs: list[str]
    run_idf: Array

    def __post_init__(self) -> None:
        shapes = (len(self.phrases),), (len(self.runs),)
        if (self.phrase_idf.shape, self.run_idf.shape) != shapes:
            raise ValueError("each term needs one weight")

    def transform(self, texts: Sequence[str]) -> sparse.csr_array:
        """Float32 rows of length 1, half of it from each vocabulary."""
        chunks = []
        for start in track(range(0, max(len(texts), 1), _CHUNK_ROWS), "Reading text"):
            words, phrases = _count_phrases(texts[start : start + _CHUNK_ROWS])
            run_counts = words.counts @ _count_runs(words.terms).of(self.runs)
            chunks.append(self.weigh(phrases.of(self.phrases), run_counts))
        return sparse.vstack(chunks, "csr")

    def share_of_known_runs(self, texts: Sequence[str]) -> Array:
        if not len(texts):
            return np.zeros(0)
        words = _count_phrases(texts)[0]
        runs = _count_runs(words.terms)
        known, total = (
            words.counts @ each.sum(axis=1) for each in (runs.of(self.runs), runs.counts)
        )
        return known / np.maximum(total, 1)

    def weigh(self, phrases: sparse.csr_array, runs: sparse.csr_array) -> sparse.csr_array:
        """The features of rows that have these counts."""
        halves = [_tf_idf(phrases, self.phrase_idf), _tf_idf(runs, self.run_idf)]
        return _unit_rows(sparse.hstack(halves, "csr"))


class _Counts(NamedTuple):
    """Distinct terms, and how often each row has each."""

    terms: pa.Array
    counts: sparse.csr_array

    def of(self, vocabulary: list[str]) -> sparse.csr_array:
        """The counts, with a column for each term of `vocabulary`."""
        columns = pc.index_in(self.terms, pa.array(vocabulary, _TEXT)).fill_null(-1).to_numpy()
        known = np.flatnonzero(columns >= 0)
        return self.counts @ _tally(known, columns[known], (len(self.terms), len(vocabulary)))

    def commonest(self, uses: Array, spare: int | None = None) -> list[str]:
        """The most used terms, sorted. If none is used twice, the first `spare` terms serve."""
        chosen = np.flatnonzero(uses > 1) if (uses > 1).any() else np.arange(len(uses))[:spare]
        table = pa.table({"uses": uses[chosen], "term": self.terms.take(chosen)})
        ranked = table.sort_by([("uses", "descending"), ("term", "ascending")])
        return sorted(ranked["term"][:_MOST_TERMS].to_pylist()) or [""]


def fit_ngrams(texts: Sequence[str]) -> tuple[Ngrams, sparse.csr_array]:
    """The vocabularies, and the features of `texts`."""
    step = 1 + sum(map(len, texts)) // _SAMPLE_CHARACTERS
    if step == 1:
        return _fit_sample(texts)
    # The sample's counts are freed before all the texts are read.
    ngrams = _fit_sample(texts[::step])[0]
    return ngrams, ngrams.transform(texts)


def _fit_sample(texts: Sequence[str]) -> tuple[Ngrams, sparse.csr_array]:
    words, phrases = _count_phrases(track(texts, "Reading text"))
    phrase_terms = phrases.commonest(_rows_with_term(phrases.counts), spare=len(words.terms))
    phrase_counts = phrases.of(phrase_terms)

    # (rows x words) times (words x runs), so that each distinct word is spelt out only once.
    runs = _count_runs(words.terms)
    run_terms = runs.commonest(_rows_with_term(words.counts) @ runs.counts.astype(bool))
    run_counts = words.counts @ runs.of(run_terms)

    ngrams = Ngrams(phrase_terms, _idf(phrase_counts), run_terms, _idf(run_counts))
    return ngrams, ngrams.weigh(phrase_counts, run_counts)


def split_words(text: str) -> list[str]:
    """Words in lower case. An ideograph, an emoji or a sign such as "?" is a word too.

    >>> split_words("Can't pay, 退款?")
    ["can't", 'pay', '退', '款', '?']
    """
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return _word_pattern().findall(plain)


@cache
def _word_pattern() -> re.Pattern[str]:
    # Python's \w leaves out combining marks, which are the vowels of Hindi, Thai and others.
    points = map(chr, range(0x300, 0xABFF))
    marks = "".join(point for point in points if unicodedata.category(point).startswith("M"))
    letter = rf"(?:[^\W_{_IDEOGRAPHS}]|[{marks}])"
    return re.compile(rf"{letter}{{1,40}}(?:'{letter}{{1,3}})?|[^\s.,;:'\"_\ud800-\udfff]")


def _count_phrases(texts: Iterable[str]) -> tuple[_Counts, _Counts]:
    """The counts of the words, and those of the words followed by the pairs of words."""
    lists = pa.array(list(map(split_words, texts)), pa.large_list(_TEXT))
    rows, encoded = pc.list_parent_indices(lists).to_numpy(), lists.values.dictionary_encode()
    codes, words = encoded.indices.to_numpy().astype(np.int64), encoded.dictionary
    word_counts = _tally(rows, codes, (len(lists), len(words)))

    firsts = np.flatnonzero(rows[:-1] == rows[1:])
    pair_codes, distinct = pd.factorize(codes[firsts] * len(words) + codes[firsts + 1])
    left, right = map(words.take, np.divmod(distinct, len(words)))
    pairs = pc.binary_join_element_wise(left, right, pa.scalar(" ", _TEXT))
    pair_counts = _tally(rows[firsts], pair_codes, (len(lists), len(pairs)))
    counts = sparse.hstack([word_counts, pair_counts], "csr")
    return _Counts(words, word_counts), _Counts(pa.concat_arrays([words, pairs]), counts)


def _count_runs(words: pa.Array) -> _Counts:
    """The runs of three and four characters in each word, with a space at each of its ends."""
    text = "".join(f" {word} " for word in words.to_pylist())
    points = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)
    owners = np.repeat(np.arange(len(words)), pc.utf8_length(words).to_numpy() + 2)
    # The code of the run at each place is made from that of the shorter run and one more character.
    codes, runs, counts = points[:-1] << _CODE_POINT_BITS | points[1:], list[str](), []
    for size in (3, 4):
        codes = pd.factorize(codes[:-1] << _CODE_POINT_BITS | points[size - 1 :])[0]
        starts = np.flatnonzero(owners[: len(codes)] == owners[size - 1 :])
        columns, distinct = pd.factorize(codes[starts])
        examples = np.empty(len(distinct), int)
        examples[columns] = starts
        runs += [text[start : start + size] for start in examples.tolist()]
        counts.append(_tally(owners[starts], columns, (len(words), len(distinct))))
    return _Counts(pa.array(runs, _TEXT), sparse.hstack(counts, "csr"))


def _tally(rows: Array, columns: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each (row, column) occurs."""
    cells = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), cells), shape)


def _rows_with_term(counts: sparse.csr_array) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _idf(counts: sparse.csr_array) -> Array:
    return (1 + np.log((1 + counts.shape[0]) / (1 + _rows_with_term(counts)))).astype(np.float32)


def _tf_idf(counts: sparse.csr_array, idf: Array) -> sparse.csr_array:
    counts = counts.tocsc().tocsr()  # Sorts the indices, faster than `sort_indices` does.
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return _unit_rows(counts)


def _unit_rows(X: sparse.csr_array) -> sparse.csr_array:
    return normalize(X, copy=False) if X.nnz else X
