"""Tf-idf of words, pairs of words, and runs of characters within words, in any script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift._state import storable
from tagsift.data.features.categories import commonest

_MOST_TERMS = 20_000
_RUN_LENGTHS = (3, 4)
# The vocabulary comes from an even sample of this much text, which bounds its memory.
_SAMPLE_CHARACTERS = 20_000_000
_MOST_SPELT_WORDS = 100_000
_CHUNK_ROWS = 5000

# Kana and Han are written without spaces, and one character says as much as a word.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"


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
        phrase_place, run_place = _places(self.phrases), _places(self.runs)
        chunks = []
        for start in track(range(0, max(len(texts), 1), _CHUNK_ROWS), "Reading text"):
            rows = [split_words(text) for text in texts[start : start + _CHUNK_ROWS]]
            halves = [
                _weigh(_count(map(_phrases, rows), phrase_place), self.phrase_idf),
                _weigh(_count_runs(rows, run_place), self.run_idf),
            ]
            chunks.append(_unit_rows(sparse.hstack(halves, "csr")))
        return sparse.vstack(chunks, "csr")


def fit_ngrams(texts: Sequence[str]) -> Ngrams:
    step = 1 + sum(map(len, texts)) // _SAMPLE_CHARACTERS
    rows = [split_words(text) for text in texts[::step]]

    phrase_rows: Counter[str] = Counter()
    for words in track(rows, "Choosing a vocabulary"):
        phrase_rows.update(set(_phrases(words)))
    phrases = commonest(phrase_rows, _MOST_TERMS)

    single_words = Counter({term: n for term, n in phrase_rows.items() if " " not in term})
    run_uses: Counter[str] = Counter()
    for word in sorted(single_words, key=lambda w: (-single_words[w], w))[:_MOST_SPELT_WORDS]:
        run_uses.update(dict.fromkeys(_runs(word), single_words[word]))
    runs = commonest(run_uses, _MOST_TERMS)
    run_rows = np.bincount(_count_runs(rows, _places(runs)).indices, minlength=len(runs))

    phrase_idf = _idf(np.array([phrase_rows[phrase] for phrase in phrases]), len(rows))
    return Ngrams(phrases, phrase_idf, runs, _idf(run_rows, len(rows)))


def split_words(text: str) -> list[str]:
    """Words in lower case. An ideograph, an emoji or a sign such as "?" is a word too.

    >>> split_words("Can't pay, 退款?")
    ["can't", 'pay', '退', '款', '?']
    """
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return _word_pattern().findall(plain)


@cache
def _word_pattern() -> re.Pattern[str]:
    # Python's \w leaves out combining marks, which are the vowels of Hindi, Thai and others.
    points = map(chr, range(0x300, 0xABFF))
    marks = "".join(point for point in points if unicodedata.category(point).startswith("M"))
    letter = rf"(?:[^\W_{_IDEOGRAPHS}]|[{marks}])"
    return re.compile(rf"{letter}{{1,40}}(?:'{letter}{{1,3}})?|[^\s.,;:'\"_\ud800-\udfff]")


def _phrases(words: list[str]) -> list[str]:
    return words + [f"{first} {second}" for first, second in pairwise(words)]


def _runs(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[i : i + n] for n in _RUN_LENGTHS for i in range(len(padded) - n + 1)]


def _places(terms: Iterable[str]) -> dict[str, int]:
    return {term: place for place, term in enumerate(terms)}


def _count(rows: Iterable[list[str]], place: dict[str, int]) -> Matrix:
    """How often each row holds each known term."""
    columns: list[int] = []
    ends = [0]
    for terms in rows:
        columns += [place[term] for term in terms if term in place]
        ends.append(len(columns))
    cells = np.ones(len(columns), np.float32), np.array(columns, "i4"), np.array(ends, "i4")
    counts = sparse.csr_array(cells, shape=(len(ends) - 1, len(place)))
    counts.sum_duplicates()
    return counts


def _count_runs(rows: list[list[str]], run_place: dict[str, int]) -> Matrix:
    """(rows x words) times (words x runs), so that each distinct word is spelt out only once."""
    word_place = _places(dict.fromkeys(word for words in rows for word in words))
    counts = _count(rows, word_place) @ _count(map(_runs, word_place), run_place)
    counts.sort_indices()
    return counts


def _idf(rows_with_term: Array, n_rows: int) -> Array:
    return (1 + np.log((1 + n_rows) / (1 + rows_with_term))).astype(np.float32)


def _weigh(counts: Matrix, idf: Array) -> Matrix:
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return _unit_rows(counts)


def _unit_rows(X: Matrix) -> Matrix:
    return normalize(X, copy=False) if X.nnz else X
