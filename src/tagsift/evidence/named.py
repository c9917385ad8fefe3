"""A text that uses the words of a tag's name speaks for the tag."""

import re

import numpy as np

from tagsift._arrays import Array
from tagsift.evidence.base import RowFacts
from tagsift.judge import Pairs

_WORD = re.compile(r"[^\W_]+")
_STEM = 5  # letters, so that "tutorials" names "tutorial"


class Named:
    """The share of the words of the tag's name that the row's text has."""

    name = "named"

    def measure(self, pairs: Pairs, facts: RowFacts) -> Array | None:
        if facts.texts is None:
            return None
        texts = np.array(
            [_spaced(text) if isinstance(text, str) else "" for text in facts.texts], object
        )
        shares, by_tag = np.zeros(len(pairs)), np.argsort(pairs.tags, kind="stable")
        tags, firsts = np.unique(pairs.tags[by_tag], return_index=True)
        for tag, of_tag in zip(tags.tolist(), np.split(by_tag, firsts[1:]), strict=False):
            stems, own_texts = _stems(facts.tag_names[tag]), texts[pairs.rows[of_tag]].tolist()
            for stem in stems:
                shares[of_tag] += np.array([stem in text for text in own_texts]) / len(stems)
        return shares

    def explain(self, value: float, tag: str) -> str:
        if value == 0:
            return f"the text does not name {tag}"
        return f"the text {'names' if value > 0.99 else 'has part of the name'} {tag}"


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _stems(name: str) -> list[str]:
    """What to look for in a spaced text. A tag that is only a number is a code, not a word."""
    words = [] if name.isdigit() else _spaced(name).split()
    return [_stem(word) for word in [word for word in words if len(word) > 3] or words]


def _stem(word: str) -> str:
    if word >= "\u0e00":  # From Thai on, most scripts put no space between words.
        return word
    return f" {word[:_STEM]}" if len(word) > 3 else f" {word} "
