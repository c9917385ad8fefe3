"""Tf-idf of words, pairs of words, and runs of characters within words, in any script."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift._state import storable
from tagsift.data.features.categories import commonest

_MOST_TERMS = 20_000
# The vocabulary comes from an even sample of this much text, which bounds its memory.
_SAMPLE_CHARACTERS = 20_000_000
_CHUNK_ROWS = 20_000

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

    def transform(self, texts: Sequence[str]) -> Matrix:
        """Float32 CSR rows of length 1, half of it from each vocabulary."""
        chunks = []
        for start in track(range(0, max(len(texts), 1), _CHUNK_ROWS), "Reading text"):
            rows = [split_words(text) for text in texts[start : start + _CHUNK_ROWS]]
            words, word_counts = _count(rows, iter)
            phrase_counts = word_counts @ _count(words, str.split, self.phrases)[1]
            phrase_counts += _count(rows, _pairs, self.phrases)[1]
            spellings = _count(words, "char_wb", self.runs)[1]
            chunks.append(self.weigh(phrase_counts, word_counts @ spellings))
        return sparse.vstack(chunks, "csr")

    def weigh(self, phrase_counts: Matrix, run_counts: Matrix) -> Matrix:
        halves = [_tf_idf(phrase_counts, self.phrase_idf), _tf_idf(run_counts, self.run_idf)]
        return _unit_rows(sparse.hstack(halves, "csr"))


def fit_ngrams(texts: Sequence[str]) -> tuple[Ngrams, Matrix]:
    """The vocabularies, and the features of `texts`."""
    step = 1 + sum(map(len, texts)) // _SAMPLE_CHARACTERS
    if step == 1:
        return _fit_sample(texts)
    # The sample's counts are freed before all the texts are read.
    ngrams = _fit_sample(texts[::step])[0]
    return ngrams, ngrams.transform(texts)


def _fit_sample(texts: Sequence[str]) -> tuple[Ngrams, Matrix]:
    rows = [split_words(text) for text in track(texts, "Reading text")]
    words, word_counts = _count(rows, iter)
    pairs, pair_counts = _count(rows, _pairs, min_rows=2)
    counts = sparse.hstack([word_counts, pair_counts], "csr")
    phrases, phrase_counts = _keep_commonest(words + pairs, counts, _rows_with_term(counts))

    # (rows x words) times (words x runs), so that each distinct word is spelt out only once.
    runs, spellings = _count(words, "char_wb")
    uses = _rows_with_term(word_counts) @ spellings.astype(bool)
    runs, spellings = _keep_commonest(runs, spellings, uses)
    run_counts = word_counts @ spellings

    ngrams = Ngrams(phrases, _idf(phrase_counts), runs, _idf(run_counts))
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


def _pairs(words: list[str]) -> Iterator[str]:
    return map(" ".join, pairwise(words))


def _count(
    documents: list, analyzer: Callable | str, terms: list[str] | None = None, min_rows: int = 1
) -> tuple[list[str], Matrix]:
    """The terms, and how often each document has each. "char_wb" takes runs of 3 and 4."""
    vectoriser = CountVectorizer(analyzer=analyzer, vocabulary=terms, dtype=np.float32)
    if analyzer == "char_wb":
        vectoriser.set_params(ngram_range=(3, 4), lowercase=False)
    if terms is not None:
        return terms, sparse.csr_array(vectoriser.transform(documents))
    try:
        counts = vectoriser.set_params(min_df=min_rows).fit_transform(documents)
    except ValueError:  # There is no term.
        return [""], sparse.csr_array((len(documents), 1), dtype=np.float32)
    return vectoriser.get_feature_names_out().tolist(), sparse.csr_array(counts)


def _keep_commonest(terms: list[str], counts: Matrix, uses: Array) -> tuple[list[str], Matrix]:
    kept = commonest(dict(zip(terms, uses.tolist(), strict=True)), _MOST_TERMS)
    column = {term: index for index, term in enumerate(terms)}
    return kept, counts[:, [column[term] for term in kept]]


def _rows_with_term(counts: Matrix) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _idf(counts: Matrix) -> Array:
    return (1 + np.log((1 + counts.shape[0]) / (1 + _rows_with_term(counts)))).astype(np.float32)


def _tf_idf(counts: Matrix, idf: Array) -> Matrix:
    counts.sort_indices()
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return _unit_rows(counts)


def _unit_rows(X: Matrix) -> Matrix:
    return normalize(X, copy=False) if X.nnz else X
