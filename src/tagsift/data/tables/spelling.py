"""A list of tags in one cell, as a person, a database or a ``repr`` spells it."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations

from tagsift.data.tables.brackets import BROKEN_LIST, Item, bracketed_items
from tagsift.data.tags import tag_key

# In order of precedence. A "#" that starts or ends a word belongs to it: "#news", "C#".
_SEPARATORS = {
    "\n": r"[\r\n]",
    "\t": r"\t",
    ";": "[;\uff1b\u061b]",
    ";#": ";#",  # SharePoint
    "|": r"\|",
    ",": "[,\uff0c\u3001\u060c]",
    "#": r"(?<=[^\s,;|])#(?=[^\s,;|#])|(?<=\s)#(?=\s)",
}
# These are more often inside a tag, so they separate only where the pieces clearly recombine.
_WEAK_SEPARATORS = {
    "/": "/",
    "+": r"(?<=\s)\+(?=\s)|(?<=\w)\+(?=\w)",
    **{
        mark: re.escape(mark)
        for mark in ("::", "^", "\u00b7", "\u2022", " & ", " - ", " and ", " ")
    },
}
_ANGLES = "><"

_SAMPLE = 1000


class MalformedListError(ValueError):
    """A cell starts as a list of quoted tags, and is none."""


@dataclass(frozen=True)
class Spelling:
    """How the lists of one column are written.

    >>> Spelling.infer(["Food, drink; Sport", "Sport"]).tags("Food, drink; Sport")
    ['Food, drink', 'Sport']
    """

    separators: tuple[str, ...] = ()
    # Most cells are in brackets, so "[a]" is a list of one tag and not a tag in brackets.
    bracketed: bool = False

    @classmethod
    def infer(cls, cells: Collection[str], known: Collection[str] = ()) -> "Spelling":
        """The reading of these distinct cells that needs the fewest tags besides the `known`."""
        cells = sorted({cell.strip() for cell in cells} - {""})
        bare = [cell for cell in cells if bracketed_items(cell) is None]
        bracketed = len(bare) < len(cells) / 2 or not bare
        if bare and any(_ANGLES in cell for cell in bare) and all(map(_is_angled, bare)):
            return cls((_ANGLES,), bracketed)
        holding = {name: list(filter(_finder(name), bare)) for name in _SEPARATORS}
        present = [name for name, found in holding.items() if found]
        trial = {cell[:2000] for group in (bare, *holding.values()) for cell in _spread(group)}
        known = set(map(tag_key, known))

        def vocabulary(separators: tuple[str, ...]) -> set[str]:
            return {tag_key(item.tag) for cell in trial for item in _items(cell, separators)}

        whole = vocabulary(())
        if known and whole <= known:
            return cls((), bracketed)
        if not present:
            weak = [name for name in _WEAK_SEPARATORS if any(map(_finder(name), whole))]
            weak = [name for name in weak if _recombine(name, whole, known)]
            return cls(tuple(weak)[:1], bracketed)
        # The main separator leaves the least text to account for. Others may join it, as when
        # several people typed the column, if that leaves fewer tags.
        main = min(
            present, key=lambda name: (_letters(vocabulary((name,)) | known), -len(holding[name]))
        )
        readings = [
            chosen
            for size in range(len(present))
            for chosen in combinations(present, size + 1)
            if main in chosen
        ]
        best = min(readings, key=lambda separators: len(vocabulary(separators) | known))
        # "red, large; blue, small": what is in every tag of a list is a part of the tags.
        if len(best) == 2 and all(map(_finder(best[1]), vocabulary(best[:1]))):
            best = best[:1]
        return cls(best, bracketed)

    def items(self, cell: str) -> list[Item]:
        listed = bracketed_items(cell)
        if listed is None and BROKEN_LIST.match(cell.lstrip()):
            raise MalformedListError
        if listed is not None and (self.bracketed or not _is_one_bare_word(cell, listed)):
            return listed
        return _items(cell, self.separators)

    def tags(self, cell: str) -> list[str]:
        return [item.tag for item in self.items(cell)]

    def edit(self, cell: str, dropped: Collection[str], added: list[str], model: str) -> str:
        """`cell` with other tags. `model` shows the style where `cell` has too few to show it."""
        items = self.items(cell)
        kept = [cell[item.start : item.end] for item in items if item.tag not in dropped]
        if not (kept or added):
            return _emptied(cell, items)
        shown = self.items(model)
        frame, inside = (cell, items) if items else (model, shown)
        if not inside:
            return as_json(added)
        opening, closing = frame[: inside[0].start], frame[inside[-1].end :]
        if len(inside) < 2 and len(shown) > 1 and model[: shown[0].start] == opening:
            frame, inside = model, shown
        gap = frame[inside[0].end : inside[1].start] if inside[1:] else self._usual_gap(opening)
        first = frame[inside[0].start : inside[0].end]
        spelt = kept + [_spell_like(first, tag) for tag in added]
        if opening.strip() == "(":
            closing = ",)" if len(spelt) == 1 and first[0] == "'" else ")"
        return opening + gap.join(spelt) + closing

    def _usual_gap(self, opening: str) -> str:
        in_brackets = opening.strip() and opening.strip()[-1] in "[{("
        return ", " if in_brackets or not self.separators else self.separators[0]


def as_json(tags: list[str]) -> str:
    """The one spelling that is read alike whatever else the column holds."""
    return json.dumps(tags, ensure_ascii=False)


def _letters(tags: set[str]) -> int:
    return sum(map(str.isalnum, "".join(tags)))


def _spread(cells: list[str]) -> list[str]:
    return cells[:: len(cells) // _SAMPLE + 1]


@cache
def _finder(separator: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile((_SEPARATORS | _WEAK_SEPARATORS)[separator]).search


def _recombine(separator: str, cells: set[str], known: set[str]) -> bool:
    """Whether cells such as "haze primary" and "haze road" are lists of words, and not phrases."""
    pieces = {item.tag for cell in cells for item in _items(cell, (separator,))}
    if separator == " " and pieces != cells and all(piece[0] == "#" for piece in pieces):
        return True
    if known:
        return len(pieces - known) < len(cells - known)
    if _keep_their_places([item.tag for item in _items(cell, (separator,))] for cell in cells):
        return False
    stand_alone = len(pieces & cells) > len(pieces) / 2
    return len(pieces) < len(cells) * (1 if stand_alone else 0.6)


def _keep_their_places(lists: Iterable[list[str]]) -> bool:
    """The parts of "web/bug" and "ios/docs" recur too, but one that is first is never second."""
    places = {place for pieces in lists for place in enumerate(pieces)}
    return len(places) == len({piece for _, piece in places})


def _is_angled(cell: str) -> bool:
    return re.fullmatch(r"(?:<[^<>]+>)++", cell) is not None


@cache
def _item_pattern(separators: tuple[str, ...]) -> re.Pattern[str]:
    if separators == (_ANGLES,):
        return re.compile(r"(?<=<)[^<>]+(?=>)|(?P<quoted>(?!))")
    stop = "|".join((_SEPARATORS | _WEAK_SEPARATORS)[name] for name in separators) or "(?!)"
    # A separator inside quotes, or inside brackets as in "Food (hot, cold)", is part of the tag.
    quoted = rf'(?P<quoted>"(?:[^"]|"")++")(?=[ ]*+(?:{stop}|\Z)|{stop})'
    bare = rf"(?=\S)(?:\w++|(?<=[\w ])\(\w[^()]*+\)|(?!{stop}).)++"
    return re.compile(f"{quoted}|(?P<separator>{stop})|{bare}", re.DOTALL)


def _items(cell: str, separators: tuple[str, ...]) -> list[Item]:
    """The tags of a cell that is not in brackets."""
    if separators == (_ANGLES,) and not _is_angled(cell.strip()):
        separators = ()
    items = []
    for match in _item_pattern(separators).finditer(cell):
        written = match[0].rstrip()
        tag = written[1:-1].replace('""', '"').strip() if match["quoted"] else written
        if tag and match.lastgroup != "separator":
            items.append(Item(tag, match.start(), match.start() + len(written)))
    return items


def _is_one_bare_word(cell: str, items: list[Item]) -> bool:
    return len(items) == 1 and cell.strip()[1:-1].strip() == items[0].tag


def _spell_like(written: str, tag: str) -> str:
    if written.endswith(("'", "')")) and written.index("'") < len(written) - 2:
        return repr(tag)
    if written[0] == '"' or re.search(r'[,;|"{}\[\]]', tag):
        return json.dumps(tag, ensure_ascii=False)
    return tag


def _emptied(cell: str, items: list[Item]) -> str:
    opening = cell[: items[0].start].strip() if items else ""
    if not (opening and opening[-1] in "[{("):
        return ""
    if opening == "{" and cell[items[0].start] == "'":
        return "set()"
    return opening + cell[items[-1].end :].strip().lstrip(", \n")
