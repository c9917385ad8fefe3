"""Signs that a table was misread, looked for in the result. Each names the option that mends it."""

import re
import string
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array
from tagsift.data.dataset import Dataset
from tagsift.data.messages import quoted, shown, warn
from tagsift.data.options import ReadOptions
from tagsift.data.tables.items import OFTEN
from tagsift.data.tables.notations import Lists
from tagsift.data.tables.spelling import keep_their_order
from tagsift.data.tables.tag_columns import TagColumns
from tagsift.data.tables.words import MISSING, NO, YES, answer_of
from tagsift.data.tags import count_matrix

# With fewer rows or tags than these, any pattern may be chance.
_FEWEST_ROWS, _FEWEST_TAGS, _FEWEST_USES = 20, 8, 3
_NOTHING = re.compile(r"\W*(?:no(?:ne|thing)?|un(?:tagged|labell?ed)|empty|blank)(?:[\W_].*)?|\W+")


def warn_of_misreading(
    data: Dataset, where: str, columns: TagColumns, lines: Array, tags: Array, options: ReadOptions
) -> None:
    """`lines` and `tags` are the long table of the tags, in the order in which they are written."""
    given = sparse.csr_array(data.candidates)
    counts, lengths = np.bincount(given.indices, minlength=given.shape[1]), np.diff(given.indptr)
    lists = {title: one for title, one in columns.notations.items() if isinstance(one, Lists)}
    signs = list(_repeated_ids(data.ids))
    if not options.no_tag:
        alone = np.bincount(given.indices[given.indptr[:-1][lengths == 1]], minlength=len(counts))
        signs += _no_tag_marker(data.label_names, counts, alone, lengths)
    if lists and options.labels is None:
        signs += _values_as_tags(data.label_names, list(lists))
    if lists and options.labels is None and options.separator is None:
        signs += _unsplit(data.label_names, counts, lengths)
        # Semicolons, bars and line breaks are chosen because no tag holds them.
        marks = {mark for one in lists.values() for mark in one.spelling.marks}
        for mark in sorted(marks.difference(";|\t\n"))[:1]:
            signs += _cut_in_two(data.label_names, lines, tags, mark)
    for sign in signs:
        warn(f"{where}: {sign}")
    data.notes += _telling_features(data, given[:5000])


def _repeated_ids(ids: list[str]) -> Iterator[str]:
    filled = list(filter(None, ids[:100_000]))
    if len(filled) >= _FEWEST_ROWS and (n_ids := len(set(filled))) < OFTEN * len(filled):
        yield (
            f"{len(filled):,} rows have only {n_ids:,} ids, and each is read by itself. If the "
            "lines of an id are one item, give --id with --labeller, or --ignore the columns in "
            "which they differ. If not, name the rows' own id with --id."
        )


def _no_tag_marker(names: list[str], counts: Array, alone: Array, lengths: Array) -> Iterator[str]:
    """A tag that never stands beside another, far beyond chance or with a name like "none"."""
    for tag in np.flatnonzero((alone == counts) & (counts >= _FEWEST_USES)):
        name, n_others = names[tag], len(lengths) - counts[tag]
        share_alone = (alone.sum() - counts[tag] + 1) / (n_others + 1)
        is_named = name.lower().strip("()[]<>_") in MISSING or _NOTHING.fullmatch(name.lower())
        is_striking = lengths.all() and share_alone ** counts[tag] * len(names) < 1e-4
        if lengths.max() > 1 and (is_named or is_striking):
            yield (
                f"the tag {shown(name)} never stands beside another, in {counts[tag]:,} rows. "
                f"If it means that a row has no tag, give --no-tag {name!r}."
            )


def _values_as_tags(names: list[str], titles: list[str]) -> Iterator[str]:
    are_answers = set(map(answer_of, names)) <= YES | NO | MISSING and len("".join(names)) > 4
    if len(titles) > 1 and len(names) < _FEWEST_TAGS:
        are_answers |= all(re.fullmatch(r"[-+]?[\d.,]+", name) for name in names)
        are_answers |= len(names) < len(titles)
    if are_answers:
        yield (
            f"the tags are {quoted(names)}, which look like the answers in {quoted(titles)} and "
            "not like tags. Give --tags one column for each tag, with 0 for no and 1 for yes."
        )


def _unsplit(names: list[str], counts: Array, lengths: Array) -> Iterator[str]:
    """Whole cells that were taken for tags: their pieces recur, or they hardly do themselves."""
    used = [names[tag] for tag in np.flatnonzero(counts)]
    if len(used) < _FEWEST_TAGS:
        return
    is_single = np.mean(lengths > 1) < 0.1
    for mark in (" ", *string.punctuation) if is_single else ():
        lists = [[piece.strip() for piece in name.split(mark)] for name in used]
        n_pieces = len({piece for pieces in lists for piece in pieces})
        if n_pieces < 0.8 * len(used) and not keep_their_order(lists):
            example = max(used, key=lambda name: name.count(mark))
            option = "space" if mark == " " else repr(mark)
            yield (
                f"each cell is read as one tag, such as {shown(example)}, "
                f"which makes {len(used):,} tags. If it lists several, give --separator {option}, "
                f"which makes {n_pieces:,}. If not, --separator none says so."
            )
            return
    n_once = np.count_nonzero(counts == 1)
    if len(lengths) >= _FEWEST_ROWS and n_once > (0.6 if is_single else 0.9) * len(used):
        yield (
            f"{n_once:,} of its {len(used):,} tags occur only once, such as "
            f"{shown(names[np.argmax(counts == 1)])}. If a cell lists several, say what stands "
            "between them with --separator. If these are not the tags, name those with --tags."
        )


def _cut_in_two(names: list[str], lines: Array, tags: Array, mark: str) -> Iterator[str]:
    """Two tags of which one always follows the other may be the halves of one."""
    follows = np.where(lines[1:] == lines[:-1], tags[1:], -1)
    pairs = count_matrix(tags[:-1], follows, (len(names), len(names))).tocoo()
    counts = np.bincount(tags[tags >= 0], minlength=len(names))
    always = (pairs.data == counts[pairs.row]) & (pairs.data == counts[pairs.col])
    always &= (pairs.data >= _FEWEST_USES) & (pairs.data < 1 + np.count_nonzero(np.diff(lines)))
    for first, second in list(zip(pairs.row[always], pairs.col[always], strict=True))[:3]:
        yield (
            f"{shown(names[first])} and {shown(names[second])} occur only together and in that "
            f"order, so they may be one tag that was cut at {mark!r}. To keep it whole, list "
            "every tag in a file, one a line, and give that as --labels."
        )


def _telling_features(data: Dataset, given: sparse.csr_array) -> Iterator[str]:
    """A category that alone settles a row's tags was likely made from them."""
    categories = [title for title, kind in data.kinds.items() if kind == "category"]
    if data.records is None or not categories or given.shape[0] < 3 * _FEWEST_ROWS:
        return
    tag_sets = [tuple(tags) for tags in np.split(given.indices, given.indptr[1:-1])]
    for title in categories:
        levels = pd.factorize(data.records[title].iloc[:5000])[0]
        n_pairs = len(set(zip(levels, tag_sets, strict=True)))
        if n_pairs == levels.max() + 1 <= len(levels) / 2 and len(set(tag_sets)) > 2:
            yield (
                f"{title!r} alone tells every row's tags. If it was made from them, no wrong tag "
                f"can be found until you leave it out with --ignore {title!r}."
            )
