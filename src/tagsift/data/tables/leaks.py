"""Columns that were made from the tags. As features, they would vouch for every wrong tag."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array
from tagsift.data.features import ColumnKind
from tagsift.data.tables import names
from tagsift.data.tables.spelling import Spelling
from tagsift.data.tables.table import Column, Table
from tagsift.data.tables.tag_index import TagIndex
from tagsift.data.tables.words import YES, answer_of, are_sentences
from tagsift.data.tags import tag_key

_SAMPLE_ROWS = 2000
# A pattern counts if chance would break it this often, and the data breaks it 200 times less.
_FEWEST_MISSES_BY_CHANCE, _TOLERANCE = 20, 1 / 200
_SMALLEST_GROUP = 5
_SCORE = "pred(?:icted|iction)?|prob(?:a|ability)?|scores?|conf(?:idence)?"
_GUESS = re.compile(rf"^(?:{_SCORE})_|_(?:{_SCORE})$")


def find_leaks(
    table: Table, kinds: dict[str, ColumnKind], tag_index: TagIndex, given: sparse.csr_array
) -> list[str]:
    """The columns in `kinds` that restate the `given` tags, or hold a model's guesses at them."""
    keys = set(map(tag_key, [*tag_index.names, *tag_index.indices]))
    plain = set(map(names.plain, tag_index.names[:1000]))
    # A column for each tag, such as "sport" or "sport_score".
    stems = {title: _GUESS.sub("", names.plain(title)) for title in kinds}
    leaks = [t for t in kinds if stems[t] in plain and not stems[t].isdecimal()]
    leaks = [t for t in leaks if stems[t] != names.plain(t) or table[t].answers()]
    leaks = leaks if len(leaks) > 1 else []

    rows = np.random.default_rng(0).permutation(len(table))[:_SAMPLE_ROWS]
    columns = [table[title] for title in kinds if not _is_embedding(table[title], len(keys))]
    # Copies of a row agree on everything, which proves nothing.
    levels = np.array([np.zeros(len(rows)), *(column.take(rows).levels() for column in columns)])
    rows = rows if len(columns) < 2 else rows[~pd.DataFrame(levels.T[:, :50]).duplicated()]
    sample, given = [column.take(rows) for column in columns], given[rows]
    tags = [tuple(own) for own in np.split(given.indices, given.indptr[1:-1])]
    tag_sets = pd.factorize(pd.Series(tags))[0]
    rows_by_tag = {tuple(own) for own in given.T.tolil().rows if len(own) > 2}
    named = [[tag_index.names[tag] for tag in own] for own in tags]
    main_text = max((c for c in sample if kinds[c.title] == "text"), key=_richness, default=None)

    def restates(column: Column) -> bool:
        kind, is_main = kinds[column.title], column == main_text
        is_words = kind in ("text", "category")
        if is_words and (_lists_tags(column, keys) or _quotes_tags(column.cells(), named, is_main)):
            return True
        if column.answers() and len(rows) >= 2 * _FEWEST_MISSES_BY_CHANCE:
            cells, codes = column.distinct()
            is_yes = np.array([answer_of(cell) in YES for cell in cells])[codes]
            if tuple(np.flatnonzero(is_yes)) in rows_by_tag:
                return True
        return not is_main and (
            _determines(tag_sets, column.levels())
            or (is_words and any(_determines(tag_sets, p) for p in _parts(column)))
            or (kind == "category" and _determines(column.levels(), tag_sets))
        )

    return leaks + [column.title for column in sample if restates(column)]


def _richness(text: Column) -> tuple[bool, bool, int]:
    cells = text.distinct()[0]
    return len(cells) > len(text.values) / 2, text.title in names.TEXT, len("".join(cells))


def _is_embedding(column: Column, n_tags: int) -> bool:
    return column.is_list and len(column.values.flatten()) > n_tags * len(column.values)


def _is_beyond_chance(n_misses: float, by_chance: float) -> bool:
    return by_chance >= _FEWEST_MISSES_BY_CHANCE and n_misses <= _TOLERANCE * by_chance


def _determines(cause: Array, effect: Array) -> bool:
    """Whether rows that agree in `cause` agree in `effect`. The rows are in random order."""
    is_grouped = np.bincount(cause)[cause] >= _SMALLEST_GROUP
    if is_grouped.mean() < 1 / 3:
        return False
    cause, effect = cause[is_grouped], effect[is_grouped]
    order = np.argsort(cause, kind="stable")
    differs = (np.diff(effect[order]) != 0)[np.diff(cause[order]) == 0]
    return _is_beyond_chance(differs.sum(), np.mean(np.diff(effect) != 0) * len(differs))


def _parts(column: Column) -> Iterator[Array]:
    """The levels of the cells' words in any order, as in "3;7", and of each first or last word."""
    cells, codes = column.distinct()
    words = [re.findall(r"[^\W_]+", cell[:200]) for cell in cells]
    for part in (slice(None), slice(0, 1), slice(1, 2), slice(2, 3), slice(-1, None)):
        yield pd.factorize(pd.Series([frozenset(own[part]) for own in words]))[0][codes]


def _lists_tags(column: Column, keys: set[str]) -> bool:
    """Whether the cells are lists of the same tags, be they the rows' own or not."""
    cells = [cell[:1000] for cell in column.sample(100)]
    if column.title in names.TEXT or len(cells) < 20 or are_sentences(cells):
        return False
    tags = list(map(tag_key, chain(*Spelling.infer(cells, keys).read_all(cells))))
    return sum(tag in keys for tag in tags) > 0.8 * len(tags) and len(keys.intersection(tags)) > 1


def _quotes_tags(cells: list[str], tags: list[list[str]], is_main_text: bool) -> bool:
    """Whether every row's cell names its tags.

    Prose may do so too, as when keywords gave the tags. In the main text, only a tag that is set
    apart from the words around it counts, as in "Category: sport" or "[sport] Late goal".
    """

    def is_named(tag: str, cell: str, apart: bool) -> bool:
        words = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", tag) or [tag]))
        # Only punctuation or the cell's edge may stand on either side.
        pattern = rf"(?<![^\W_])(?<![^\W_] ){words}(?! ?[^\W_])" if apart else words
        return re.search(pattern, cell, re.IGNORECASE) is not None

    pairs = [(cell, own) for cell, own in zip(cells, tags, strict=True) if cell and own][:400]
    shuffled = [(pairs[at - 1][0], own) for at, (_, own) in enumerate(pairs)]

    def holds(enough: Callable[[Iterable[bool]], bool], apart: bool) -> bool:
        misses = (
            sum(not enough(is_named(tag, cell, apart) for tag in own) for cell, own in rows)
            for rows in (pairs[:20], pairs, shuffled)  # The first rows rule most columns out.
        )
        return next(misses) < 2 and _is_beyond_chance(*misses)

    return holds(all, True) if is_main_text else holds(any, True) or holds(all, False)
