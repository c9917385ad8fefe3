"""Signs that a table was misread, looked for in the result. Each names the option that mends it."""

import re

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift.data.dataset import Dataset
from tagsift.data.messages import quoted, shown, warn
from tagsift.data.options import ReadOptions
from tagsift.data.tables.items import OFTEN
from tagsift.data.tables.notations import Indicator, Lists
from tagsift.data.tables.tag_columns import TagColumns
from tagsift.data.tags import tag_key

# With fewer rows or tags than these, any pattern may be chance.
_FEWEST_ROWS, _FEWEST_TAGS, _FEWEST_USES = 20, 8, 10
_SAMPLE_ROWS = 1500
# In standard errors: what chance explains, and what it clearly does not.
_CHANCE, _CLEAR = 3, 5


def check_reading(data: Dataset, where: str, columns: TagColumns, options: ReadOptions) -> None:
    """Stop where a tag may be a feature, and warn where the ids or the tags look unlike any."""
    ids = list(filter(None, data.ids[:100_000]))
    if len(ids) >= _FEWEST_ROWS and (n_ids := len(set(ids))) < OFTEN * len(ids):
        warn(
            f"{where}: {len(ids):,} rows have only {n_ids:,} ids, and each is read by itself. If "
            "the lines of an id are one item, give --id with --labeller, or --ignore the columns "
            "in which they differ. If not, name the rows' own id with --id."
        )
    if options.labels is not None:
        return
    names, titles = data.label_names, list(columns.notations)
    notation, given = columns.notations[titles[0]], sparse.csr_array(data.candidates)
    # A prefix that all the columns share, such as "tag_", leaves no doubt.
    if isinstance(notation, Indicator) and not options.tags and notation.declared == (titles[0],):
        title_of = {tag_key(title): title for title in titles}
        if odd := [title_of[tag_key(names[tag])] for tag in _unrelated_tags(data.X, given)]:
            raise InputError(
                f"{where}: {quoted(odd)} may be a feature and not a tag: unlike the other "
                "yes-or-no columns, it is unrelated to the rest of the row. Name the columns that "
                f"are tags with --tags, or give --ignore {','.join(odd)!r}."
            )
    if not isinstance(notation, Lists):
        return
    are_numbers = all(re.fullmatch(r"[-+]?[\d.,]+", name) for name in names)
    if titles[1:] and len(names) < _FEWEST_TAGS and (are_numbers or len(names) < len(titles)):
        warn(
            f"{where}: the tags are {quoted(names)}, which look like the answers in "
            f"{quoted(titles)} and not like tags. Give --tags one column for each tag, with 0 for "
            "no and 1 for yes."
        )
    counts = np.bincount(given.indices, minlength=len(names))
    n_once, n_used = np.count_nonzero(counts == 1), np.count_nonzero(counts)
    usual_share = 0.6 if np.mean(np.diff(given.indptr) > 1) < 0.1 else 0.9
    if options.separator is None and n_once > max(usual_share * n_used, _FEWEST_ROWS - 1):
        warn(
            f"{where}: {n_once:,} of its {n_used:,} tags occur only once, such as "
            f"{shown(names[np.argmax(counts == 1)])}. If a cell lists several, say what stands "
            "between them with --separator. If these are not the tags, name those with --tags."
        )


def _unrelated_tags(X: Matrix, given: sparse.csr_array) -> Array:
    """The tags that depend neither on the features nor on the other tags, where most others do."""
    rows = np.random.default_rng(0).permutation(given.shape[0])[:_SAMPLE_ROWS]
    used = np.flatnonzero(given[rows].sum(axis=0) >= _FEWEST_USES)
    if not (2 < len(used) < len(rows) / 10 and X.shape[1]):
        return used[:0]
    Y = given[rows][:, used].toarray().astype(float)
    # A tag is often a row's only one, or follows from others. A feature does neither.
    has_no_other = given[rows].sum(axis=1)[:, None] == Y
    centred, other_centred = Y - Y.mean(axis=0), has_no_other - has_no_other.mean(axis=0)
    spread = np.sqrt((centred**2).sum(axis=0) * (other_centred**2).mean(axis=0))
    is_independent = np.abs((centred * other_centred).sum(axis=0)) <= _CHANCE * spread
    precision = np.linalg.inv(centred.T @ centred + np.eye(len(used)))
    residuals = centred @ precision / precision.diagonal()  # of each tag, regressed on the others
    is_independent &= residuals.var(axis=0) > centred.var(axis=0) / 2
    if not is_independent.any():
        return used[:0]
    X = X[rows]
    if not sparse.issparse(X):
        X = (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-9)
    similarity = dense(X @ X.T).astype(float)
    similarity -= similarity.mean(axis=0)
    similarity -= similarity.mean(axis=1, keepdims=True)
    np.fill_diagonal(similarity, 0)

    def dependence(values: Array) -> Array:
        """How far similar rows have similar values: Moran's I, in standard errors."""
        variance = 2 * (values**2 * (similarity**2 @ values**2)).sum(axis=0)
        return (values * (similarity @ values)).sum(axis=0) / np.sqrt(variance + 1e-12)

    # What one of the weaker tags would show, were it as frequent.
    found = dependence(centred)
    expected = np.quantile(found / Y.var(axis=0), 0.25) * Y.var(axis=0)
    is_weak = (expected > _CLEAR) & (found < expected / 2) & (dependence(residuals) < _CHANCE)
    return used[is_independent & is_weak]
