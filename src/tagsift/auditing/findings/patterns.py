"""The mistakes that recur, with the words that mark them and examples, for a labelling guide."""

import re
from collections import Counter
from collections.abc import Sequence
from math import log, sqrt

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from tagsift._parts import in_random_share
from tagsift.auditing.findings.confusions import largest_confusions
from tagsift.auditing.findings.sentences import about_pattern
from tagsift.auditing.findings.summary import Pattern
from tagsift.auditing.source import DataSource
from tagsift.auditing.wording import row_texts
from tagsift.judge import Drawn, Judgement

_MOST_PATTERNS, _EXAMPLES, _MOST_WORDS = 10, 3, 5
_USUAL_ROWS, _LONGEST_TEXT = 500, 1000
_WORD = re.compile(r"[^\W\d_]{3,}\b(?!['\u2019]t)")  # not the "don" of "don't"
# A word marks a pattern if so many rows have it, so many standard errors more than is usual.
_FEWEST_USES, _LEAST_EXCESS = 4, 5.0
_COLUMNS = ["tag", "should_be", "rows", "measured", "words"]


def find_patterns(source: DataSource, judgement: Judgement) -> tuple[list[Pattern], pd.DataFrame]:
    """The summary's list, and the table, which has the examples' texts too."""
    confusions = largest_confusions(judgement, _MOST_PATTERNS)
    examples = [f"example_{number + 1}" for number in range(_EXAMPLES)]
    columns = [*_COLUMNS, "sentence", *examples]
    if not confusions:
        return [], pd.DataFrame(columns=columns)
    share = _USUAL_ROWS / source.n_rows
    drawn = judgement.pairs.map(lambda pairs: pairs.index[in_random_share(pairs.index, share)])
    usual = np.concatenate(list(drawn.collect("Drawing rows to compare with")))
    index = np.unique(np.concatenate([usual, *(each.likeliest for each in confusions)]))
    data = source.rows_at(index)
    texts, has_text = row_texts(data, _LONGEST_TEXT), "text" in data.kinds.values()
    words = [set(_WORD.findall(text.lower() * has_text)) - ENGLISH_STOP_WORDS for text in texts]
    usual_uses = Counter(word for at in index.searchsorted(usual) for word in words[at])

    names, patterns, lines = [*source.tag_names, None], [], []
    for each in confusions:
        rows = index.searchsorted(each.likeliest).tolist()
        # Copies of one text are one example, and one use of its words.
        distinct = [
            at for at, repeats in zip(rows, _repeats(texts, rows), strict=True) if not repeats
        ]
        shown = list(dict.fromkeys([*distinct, *rows]))[:_EXAMPLES]
        pattern = Pattern(
            tag=names[each.tag],
            should_be=names[each.should_be],
            rows=round(each.rows),
            measured=bool((judgement.checked.row_drawn == Drawn.AT_RANDOM).any()),
            words=_marking([words[at] for at in distinct], usual_uses, len(usual)),
            example_rows=data.row_numbers[shown].tolist(),
        )
        patterns.append(pattern)
        cells = {"words": ", ".join(pattern["words"]), "sentence": about_pattern(pattern)}
        shown_texts = [texts[at] or f"id {data.ids[at]}" for at in shown]
        lines.append({**pattern, **cells, **dict(zip(examples, shown_texts, strict=False))})
    return patterns, pd.DataFrame(lines, columns=columns).fillna("")


def _repeats(texts: Sequence[str], rows: list[int]) -> list[bool]:
    return pd.Series([texts[at] for at in rows]).duplicated().tolist()


def _marking(rows: list[set[str]], usual_uses: Counter[str], n_usual: int) -> list[str]:
    """The words that these `rows` have far more often than usual, the most telling first."""
    strengths = {}
    for word, uses in Counter(word for row in rows for word in row).items():
        expected = len(rows) * (usual_uses[word] + 1) / (n_usual + 2)
        variance = expected * (1 - expected / len(rows))
        if uses >= _FEWEST_USES and uses - expected > _LEAST_EXCESS * sqrt(variance):
            strengths[word] = uses * log(uses / expected)
    return sorted(strengths, key=lambda word: (-strengths[word], word))[:_MOST_WORDS]
