"""Tags that are probably one name spelt in several ways. The work is linear in their number."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

# A stop or a dash matters between digits and at either end: 2.50 is not 250, nor A- an A.
_SEPARATORS = re.compile(r"(?<=[^0-9])[\s_./-]+(?=[^\s_./-])|(?<=[0-9])[\s_./-]+(?=[^\s0-9_./-])")
# An e after a hiss goes too, so that "box" meets "boxes", and "cache" meets "caches".
_PLURAL = re.compile(r"(?<=[a-z]{2}[^s])s$|(?<=ss|ch|sh|[aeiou]x)es?$")
_BRITISH = re.compile(r"(?<=[a-z]{3}[iy])s(?=(?:e|er|ed|ing|ation)$)|(?<=[a-z]{3}o)u(?=r)")
_VERB_ENDING = re.compile(r"(?<=[a-z]{3})(?:([a-z])\1?)(?:ing|ed|e)?$")
# One letter often separates two shorter words, and longer ones are not typed by hand.
_TYPO_LENGTHS = range(5, 40)
# Shorter words count only swapped or doubled letters: fastai is not fastapi, nor beach bench.
_ANY_LETTER_FROM = 8


class Proposal(NamedTuple):
    tag: str
    into: str
    why: str


def similar_spellings(uses: Mapping[str, int], times_rarer: int = 3) -> list[Proposal]:
    """Each tag that is a variant of a commoner one, once, with the surest kinds of variant first.

    A typing mistake or another form of a word counts only if it is `times_rarer` than the word.

    >>> for proposal in similar_spellings({"billing": 9, "Biling": 1, "C": 5, "C#": 1}):
    ...     print(*proposal, sep=" | ")
    Biling | billing | It looks like a typing mistake.
    """
    singular = cache(_singular)
    word_uses = Counter[str]()
    for tag, n in uses.items():
        for word in words_of(tag):
            word_uses[singular(word)] += n
    meant = dict(_typos(word_uses, times_rarer))

    def corrected(word: str) -> str:
        return meant.get(singular(word), singular(word))

    def rank(tag: str) -> tuple[int, int, bool, str]:
        words = {*map(singular, words_of(tag))}
        return -uses[tag], -min(word_uses[word] for word in words), any(map(meant.get, words)), tag

    def keeps_no_typo(tag: str, into: str) -> bool:
        return not any(singular(word) in meant for word in {*words_of(into)} - {*words_of(tag)})

    def is_rare_form(tag: str, into: str) -> bool:
        differing = {*words_of(tag)} ^ {*words_of(into)}
        is_inflected = any(word.endswith(("ing", "ings", "ed")) for word in differing)
        return is_inflected and times_rarer * uses[tag] <= uses[into]

    signs: list[tuple[str, Callable[[str], str], Callable[[str, str], bool] | None]] = [
        ("Only case, accents or separators differ.", str, None),
        ("One is the plural of the other.", singular, None),
        ("One is the British spelling of the other.", lambda w: _american(singular(w)), None),
        ("It looks like a typing mistake.", corrected, keeps_no_typo),
        ("It is a rare form of the same word.", lambda word: _stem(singular(word)), is_rare_form),
    ]
    ranked, proposals = sorted(uses, key=rank), dict[str, Proposal]()
    for why, normalise, holds in signs:
        commonest: dict[str, str] = {}
        for tag in ranked:
            if tag not in proposals:
                into = commonest.setdefault("".join(map(normalise, words_of(tag))), tag)
                if into != tag and (holds is None or holds(tag, into)):
                    proposals[tag] = Proposal(tag, into, why)
    return list(proposals.values())


@lru_cache(maxsize=2**17)
def words_of(tag: str) -> tuple[str, ...]:
    """A tag's words, in lower case and without accents.

    >>> words_of("Café-Bar_2.0")
    ('cafe', 'bar', '2.0')
    """
    letters = unicodedata.normalize("NFKD", tag.casefold().strip())
    return tuple(_SEPARATORS.split(re.sub(r"[\u0300-\u036f']", "", letters)))


def _singular(word: str) -> str:
    return _PLURAL.sub("", re.sub(r"(?<=[a-z]{2})ies$", "ys", word))


def _american(word: str) -> str:
    return _BRITISH.sub(lambda letter: "z" * (letter[0] == "s"), word)


def _stem(word: str) -> str:
    return _VERB_ENDING.sub(r"\1", word)


def _typos(word_uses: Mapping[str, int], times_rarer: int) -> Iterator[tuple[str, str]]:
    """Each rare word that is one slip away from a much commoner word, with the commonest such.

    As in SymSpell, words meet at what they share when a letter is left out, so that no word is
    compared with all the others. The first letter is taken to be right, and the second not to be
    replaced: micro is not macro.
    """
    words = [word for word in word_uses if len(word) in _TYPO_LENGTHS and word.isalpha()]
    # By what is left, and by the place of the letter that is left out or 0 for any.
    shortened: dict[tuple[str, int], list[str]] = defaultdict(list)
    for word in words:
        if len(word) >= _ANY_LETTER_FROM and word_uses[word] >= times_rarer:
            for at in range(1, len(word)):
                shortened[word[:at] + word[at + 1 :], at].append(word)
                shortened[word[:at] + word[at + 1 :], 0].append(word)
    for word in words:
        near = list(shortened.get((word, 0), ()))
        for at in range(1, len(word)):
            start, letter, end = word[:at], word[at], word[at + 1 :]
            near += [start + end[:1] + letter + end[1:], start + letter + letter + end]
            if at > 1:
                near += shortened.get((start + end, at), ())
            if letter == start[-1] or len(word) > _ANY_LETTER_FROM:
                near.append(start + end)
        # Of two words that are used as often, only one can be the mistake.
        own, least = (word_uses[word], word), times_rarer * max(word_uses[word], 1)
        likely = [other for other in near if word_uses.get(other, 0) >= least]
        if likely := [other for other in likely if (word_uses[other], other) > own]:
            yield word, max(likely, key=word_uses.__getitem__)
