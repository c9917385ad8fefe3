"""A list of tags in one cell, as a person, a database or a ``repr`` spells it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import combinations, groupby, pairwise

from tagsift.data.tables.brackets import BROKEN_LIST, Item, bracketed_items
from tagsift.data.tags import tag_key

# In order of precedence. A "#" that starts or ends a word belongs to it: "#news", "C#".
_SEPARATORS = {
    "\n": r"[\r\n]",
    "\t": r"\t",
    ";": "[;\uff1b\u061b]",
    ";#": ";#",  # SharePoint
    "|": "[|\uff5c\u2502\u4e28]",
    ",": "[,\uff0c\u3001\uff64\u060c]",
    "#": r"(?<=[^\s,;|])[#\uff03](?=[^\s,;|#])|(?<=\s)#(?=\s)",
}
# These are more often inside a tag, so they separate only where the pieces clearly recombine.
_WEAK_SEPARATORS = ("::", " & ", " - ", " and ", *"/+:^~*&@=!%$\\\u00b7\u2022\u30fb -_")
# A URI may hold any mark, so only the start of the next one ends it.
_SCHEME = r"[A-Za-z][\w+.-]{0,30}://"
URIS, ANGLES, ANGLED_URIS = " ://", "><", "> <"
_ANGLED = re.compile(r"(?:<[^<>]+>[\s,;|]*+)++")
_PATTERNS = _SEPARATORS | {
    "+": r"(?<=\s)[+\uff0b](?=\s)|(?<=\w)[+\uff0b](?=\w)",
    " ": "[ \u3000]",
    URIS: rf"[\s,;|]{{1,9}}+(?={_SCHEME}|\Z)",
}
_NAMED = {"none": (), "": (), "space": (" ",), "tab": ("\t",), "newline": ("\n",)}
_NAMED |= {"\\t": ("\t",), "\\n": ("\n",), "comma": (",",), "semicolon": (";",)}

_SAMPLE = 1000
_MOST_PIECES, _FEWEST_USES = 10, 3


class MalformedError(ValueError):
    """A cell is not written as its column's are. The message goes on from the cell's text."""


@dataclass(frozen=True)
class Spelling:
    """How the lists of one column are written.

    >>> Spelling.infer(["Food, drink; Sport", "Sport"]).tags("Food, drink; Sport")
    ['Food, drink', 'Sport']
    """

    separators: tuple[str, ...] = ()
    # Most cells are in brackets, so "[a]" is a list of one tag and not a tag in brackets.
    bracketed: bool = False
    # A separator in round brackets, as in "Food (hot, cold)", is part of the tag.
    nests: bool = True
    # The keys of tags that the user listed, which no separator cuts.
    whole: frozenset[str] = frozenset()
    # The separator, if the user stated it.
    stated: str | None = None
    # The keys of further tags that hold a separator: known ones, and those that the cells show.
    joined: frozenset[str] = frozenset()

    @classmethod
    def infer(
        cls,
        cells: Collection[str],
        known: Collection[str] = (),
        separator: str | None = None,
        whole: Collection[str] = (),
    ) -> "Spelling":
        """The reading of these cells that needs the fewest tags besides the `known`."""
        whole, known = frozenset(map(tag_key, whole)), set(map(tag_key, known))
        counts = Counter(cells)
        cells = sorted({cell.strip() for cell in cells} - {""})
        cells = [cell for cell in cells if tag_key(cell) not in whole] if whole else cells
        bare = [cell for cell in cells if bracketed_items(cell) is None]
        bracketed = len(bare) < len(cells) / 2 or not (bare or whole)
        if separator is None:
            separators = _find_separators(bare, known | whole)
        else:
            separators = _NAMED.get(separator.lower(), (separator,))
        nests = True
        if trial := _spread([cell for cell in bare if "(" in cell]):
            trial += _spread(bare)
            nests = min([True, False], key=lambda nests: len(_vocabulary(trial, separators, nests)))
        joined = set()
        # Semicolons, bars and line breaks are chosen because no tag holds them.
        if separator is None and len(separators) == 1 and separators[0] in (",", *_WEAK_SEPARATORS):
            joined = set(filter(_finder(separators[0]), known))
            if not whole and any(re.search(r"[^\W\d]", cell) for cell in _spread(bare)):
                lists = {cell: _items(cell, separators, nests) for cell in bare}
                joined |= _inseparable(lists, counts, known)
        return cls(separators, bracketed, nests, whole, separator, frozenset(joined))

    def items(self, cell: str) -> list[Item]:
        if self.whole and tag_key(cell) in self.whole:
            return [Item(cell.strip(), len(cell) - len(cell.lstrip()), len(cell.rstrip()))]
        listed = bracketed_items(cell)
        is_plain = self.stated is not None and self.separators and not self.bracketed
        if listed is None and BROKEN_LIST.match(cell.lstrip()) and not is_plain:
            raise MalformedError(
                'is not a flat list of tags. Write it as ["a", "b"] or as a, b; or name another '
                "column with --tags."
            )
        is_one_bare_word = listed and [one.tag for one in listed] == [cell.strip()[1:-1].strip()]
        if listed is None or (is_one_bare_word and not self.bracketed):
            listed = _items(cell, self.separators, self.nests)
        return self._rejoined(cell, listed) if self.whole or self.joined else listed

    def _rejoined(self, cell: str, pieces: list[Item]) -> list[Item]:
        """Neighbours that spell a listed tag are that tag. The longest run wins."""
        items, first = [], 0
        while first < len(pieces):
            item, start = pieces[first], pieces[first].start
            for last in reversed(range(first + 1, min(first + _MOST_PIECES, len(pieces)))):
                key = tag_key(run := cell[start : pieces[last].end])
                if key in self.whole or key in self.joined:
                    item, first = Item(run, start, pieces[last].end), last
                    break
            items.append(item)
            first += 1
        return items

    def tags(self, cell: str) -> list[str]:
        return [item.tag for item in self.items(cell)]

    def read_all(self, cells: list[str]) -> list[list[str]]:
        """The tags of each cell, or nothing if any is malformed."""
        with suppress(MalformedError):
            return list(map(self.tags, cells))
        return []

    @property
    def marks(self) -> list[str]:
        """The separators that a person would name."""
        return [mark for mark in self.separators if mark not in (URIS, ANGLES, ANGLED_URIS)]

    def edit(self, cell: str, tags: list[str], model: str) -> str:
        """`cell` with other tags. `model` shows the style where `cell` has too few to show it."""
        items = self.items(cell)
        if not tags:
            return _emptied(cell, items)
        written = {item.tag: cell[item.start : item.end] for item in items}
        shown = self.items(model)
        frame, inside = (cell, items) if items else (model, shown)
        if not inside:
            return json.dumps(tags, ensure_ascii=False)
        opening, closing = frame[: inside[0].start], frame[inside[-1].end :]
        if len(inside) < 2 and len(shown) > 1 and model[: shown[0].start] == opening:
            frame, inside = model, shown
        gap = frame[inside[0].end : inside[1].start] if inside[1:] else self._usual_gap(opening)
        first = frame[inside[0].start : inside[0].end]
        spelt = [written.get(tag) or self._spell_like(first, tag, opening) for tag in tags]
        if opening.strip() == "(":
            closing = ",)" if len(spelt) == 1 and first[0] == "'" else ")"
        return opening + gap.join(spelt) + closing

    def _usual_gap(self, opening: str) -> str:
        if opening.strip().endswith(tuple("[{(")) or not self.separators:
            return ", "
        return " " if self.separators == (URIS,) else self.separators[0]

    def _spell_like(self, written: str, tag: str, opening: str) -> str:
        if written.endswith(("'", "')")) and written.index("'") < len(written) - 2:
            return repr(tag)
        is_safe = "://" in tag or not re.search(r'[,;|"{}\[\]]', tag)
        is_safe |= not opening and self.read_all([tag]) == [[tag]]
        return tag if is_safe and written[0] != '"' else json.dumps(tag, ensure_ascii=False)


def _find_separators(cells: list[str], known: set[str]) -> tuple[str, ...]:
    if cells and all(map(_ANGLED.fullmatch, cells)):
        if any("://" in cell for cell in cells):
            return (ANGLED_URIS,)
        if any(cell.count("<") > 1 for cell in cells):
            return (ANGLES,)
    words = (word for cell in _spread(cells) for word in cell.split())
    if cells and all(re.match(rf"[,;|]?(?:{_SCHEME}|\Z)", word) for word in words):
        return (URIS,)
    has_uris = any("://" in cell for cell in cells)
    holding = {name: list(filter(_finder(name), cells)) for name in _SEPARATORS}
    present = [name for name, found in holding.items() if found and not (has_uris and name == "#")]
    trial = {cell[:2000] for group in (cells, *holding.values()) for cell in _spread(group)}
    whole = _vocabulary(trial, ())
    if known and whole <= known:
        return ()
    if not present:
        weak = [name for name in _WEAK_SEPARATORS if any(map(_finder(name), whole))]
        weak = [name for name in weak if not (has_uris and name in "/::=&%-_~")]
        weak = [name for name in weak if _recombine(name, whole, known)]
        return tuple(sorted(weak, key=lambda name: len(_vocabulary(whole, (name,)) | known))[:1])
    # The main separator leaves the least text to account for. Others may join it, as when
    # several people typed the column, if that leaves fewer tags.
    texts = {name: "".join(_vocabulary(trial, (name,)) | known) for name in present}
    main = min(present, key=lambda name: (sum(map(str.isalnum, texts[name])), -len(holding[name])))
    subsets = (one for size in range(len(present)) for one in combinations(present, size + 1))
    readings = [subset for subset in subsets if main in subset]
    best = min(readings, key=lambda separators: len(_vocabulary(trial, separators) | known))
    # "red, large; blue, small": what is in every tag of a list is a part of the tags.
    if len(best) == 2 and all(map(_finder(best[1]), _vocabulary(trial, best[:1]))):
        return best[:1]
    return best


def _vocabulary(cells: Iterable[str], separators: tuple[str, ...], nests: bool = True) -> set[str]:
    return {tag_key(item.tag) for cell in cells for item in _items(cell[:2000], separators, nests)}


def _spread(cells: list[str]) -> list[str]:
    return cells[:: len(cells) // _SAMPLE + 1]


def _pattern(separator: str) -> str:
    """An ASCII mark also stands for its full-width form."""
    wide = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}
    either = f"(?:{re.escape(separator)}|{re.escape(separator.translate(wide))})"
    return _PATTERNS.get(separator, either)


@cache
def _finder(separator: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(_pattern(separator)).search


def _recombine(separator: str, cells: set[str], known: set[str]) -> bool:
    """Whether cells such as "haze primary" and "haze road" are lists of words, and not phrases."""
    pieces = _vocabulary(cells, (separator,))
    are_tokens = all(p[0] == "#" or p.isdecimal() or p.startswith("__label__") for p in pieces)
    if separator == " " and pieces != cells and are_tokens:
        return True
    joins_words = separator in ("-", "_")
    if known and not joins_words:
        return len(pieces - known) < len(cells - known)
    # The parts of "web/bug" and "very good" recur too, but one that is first is never second.
    lists = [items for cell in cells if len(items := _items(cell, (separator,))) > 1]
    places = {(at, item.tag) for items in lists for at, item in enumerate(items)}
    if len(places) == len({tag for _, tag in places}) and not (lists and pieces <= cells):
        return False
    stand_alone = len(pieces & cells) > len(pieces) / 2
    are_few = len(pieces) < len(cells) * (0.8 if len(cells) >= 20 else 0.6)
    if joins_words:
        return stand_alone and are_few
    return are_few or (stand_alone and len(pieces) < len(cells))


def _inseparable(lists: dict[str, list[Item]], counts: Counter[str], known: set[str]) -> set[str]:
    """Runs such as "Food, drink" whose pieces only ever occur together and in that order."""
    uses, pairs = Counter[str](), Counter[tuple[str, str]]()
    for cell, items in lists.items():
        for item in items:
            uses[tag_key(item.tag)] += counts[cell]
        for first, second in pairwise(items):
            # A program writes "a,b", and no word starts as a number or a hashtag does.
            is_prose = cell[first.end : second.start] != "," and second.tag[0].isalpha()
            pairs[tag_key(first.tag), tag_key(second.tag)] += counts[cell] * is_prose
    tied = {(a, b) for (a, b), n in pairs.items() if uses[a] == n == uses[b] and a not in known}
    if len(tied) < len(pairs):
        # In sorted lists, any two tags that go together may stand side by side.
        is_sorted = all(a <= b for a, b in pairs)
        tied = {pair for pair in tied if pairs[pair] >= _FEWEST_USES and not is_sorted}
    elif len(uses) < (4 if min(pairs.values(), default=0) >= _FEWEST_USES else 12) * len(tied):
        return set()  # The mark separates nothing else, but there are too few other tags to tell.
    firsts, runs = {first for first, _ in tied}, set()
    for cell, items in lists.items() if tied else ():
        for is_tied, run in groupby(pairwise(items), lambda pair: tag_key(pair[0].tag) in firsts):
            if is_tied and (linked := list(run)):
                runs.add(tag_key(cell[linked[0][0].start : linked[-1][1].end]))
    return runs


@cache
def _item_pattern(separators: tuple[str, ...], nests: bool) -> re.Pattern[str]:
    if separators in [(ANGLES,), (ANGLED_URIS,)]:
        return re.compile(r"(?<=<)[^<>]+(?=>)|(?P<quoted>(?!))")
    stop = "|".join(map(_pattern, separators)) or "(?!)"
    quoted = rf'(?P<quoted>"(?:[^"]|"")++")(?=[ ]*+(?:{stop}|\Z)|{stop})'
    nested = r"(?<=[\w ])\(\w[^()]*+\)|" if nests else ""
    # Taking a whole word at once is quicker, unless the separator could be in it.
    word = "" if any(re.match(r"\w", mark) for mark in separators) else r"\w++|"
    bare = rf"(?=\S)(?:{word}{nested}(?!{stop}).)++"
    return re.compile(f"{quoted}|(?P<separator>{stop})|{bare}", re.DOTALL)


def _items(cell: str, separators: tuple[str, ...], nests: bool = True) -> list[Item]:
    """The tags of a cell that is not in brackets."""
    if separators in [(ANGLES,), (ANGLED_URIS,)] and not _ANGLED.fullmatch(cell.strip()):
        separators = ()
    items = []
    for match in _item_pattern(separators, nests).finditer(cell):
        written = match[0].rstrip()
        tag = written[1:-1].replace('""', '"').strip() if match["quoted"] else written
        if tag and match.lastgroup != "separator":
            items.append(Item(tag, match.start(), match.start() + len(written)))
    return items


def _emptied(cell: str, items: list[Item]) -> str:
    opening = cell[: items[0].start].strip() if items else ""
    if not (opening and opening[-1] in "[{("):
        return ""
    if opening == "{" and cell[items[0].start] == "'":
        return "set()"
    return opening + cell[items[-1].end :].strip().lstrip(", \n")
