"""JSON and JSONL as text, so that single values can be replaced and all else copied."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.decoding import Text
from tagsift.data.tables.table import text_of

# The index of a top-level value, then the keys and indices that lead into it.
JsonPath: TypeAlias = tuple[int | str, ...]
_Spans: TypeAlias = dict[int | str, tuple[int, int]]
_Changes: TypeAlias = Mapping[JsonPath, object]

_VALUE = re.compile(r"[^ \t\r\n]")
_MEMBER = re.compile(r"[^ \t\r\n,:]")
_DECODER = json.JSONDecoder(strict=False)


class Copies(list[_Changes]):
    """Stands for an item of a list: it is written once with each set of changes, or not at all."""


class JsonText(str):
    """A new value that is JSON: a format that can nest stores what it spells, not the text."""


def parse_cell(cell: str) -> Any:
    """What a cell spells in JSON, or as pandas prints it. None if it is no list or object."""
    for read in (json.loads, ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(cell)
    return None


def spell_cell(value: object, like: str) -> str:
    """`value` in the notation of the cell `like`."""
    if like.lstrip("[{ ").startswith("'"):
        return repr(value)
    separators = (",", ":") if '":' in like and '": ' not in like else None
    return JsonText(json.dumps(value, ensure_ascii=False, separators=separators, default=str))


def parse(text: Text, name: str) -> tuple["Document", list[Any]]:
    """Also the top-level values of the file: one in JSON, one a line in JSONL."""
    content, values, spans, lines = text.content, [], [], []
    start, end, line = 0, 0, 1
    while found := _VALUE.search(content, end):
        line += content.count("\n", start, start := found.start())
        try:
            value, end = _DECODER.raw_decode(content, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {error.lineno}, character {error.colno}: this is not valid JSON "
                f"({error.msg}). Mend it there, or export the file again."
            ) from None
        except RecursionError:
            limits.check_nesting(limits.MAX_NESTING + 1, f"{name}, line {line}")
        except ValueError:
            raise InputError(f"{name}, line {line}: a number is too long. Quote it.") from None
        if content.count("[", start, end) + content.count("{", start, end) > limits.MAX_NESTING:
            limits.check_nesting(_depth(value), f"{name}, line {line}")
        values.append(value)
        spans.append((start, end))
        lines.append(line)
    if not values:
        raise InputError(f"{name} is empty. Check that it was saved whole.")
    is_ascii = content.isascii() or text.encoding == "cp1252"
    return Document(name, text, spans, lines, is_ascii), values


def _depth(value: object) -> int:
    level, depth = [value], 0
    while level := [item for item in level if isinstance(item, list | dict)]:
        groups = (item.values() if isinstance(item, dict) else item for item in level)
        nested = (group for group in groups if not {list, dict}.isdisjoint(map(type, group)))
        level, depth = [inner for group in nested for inner in group], depth + 1
    return depth


@dataclass
class Document:
    """A file's text, with the span and the line of each top-level value."""

    name: str
    text: Text
    spans: list[tuple[int, int]]
    lines: list[int]
    is_ascii: bool

    def render(self, changes: _Changes) -> bytes:
        """The file with the value at each path replaced, or added if its key is missing."""
        end, inner = len(self.text.content), _by_first_step(changes)
        return self.text.encode(self._spliced(0, end, dict(enumerate(self.spans)), inner, "\n"))

    def _rewritten(self, start: int, end: int, changes: _Changes) -> str:
        """One value, with `changes` whose paths start from it."""
        if not changes:
            return self.text.content[start:end]
        if () in changes or self.text.content[start] not in "[{":
            return self._respelt(start, end, _built(changes))
        spans, inner = self._members(start), _by_first_step(changes)
        text = self._spliced(start, end, spans, inner, ", ")
        added = [
            (f"{self._dump(key)}: " if text[0] == "{" else "") + self._dump(_built(inner[key]))
            for key in inner
            if key not in spans
        ]
        inside = text[:-1].rstrip()
        return inside + ", ".join([""] * bool(spans) + added) + text[len(inside) :]

    def _spliced(
        self, start: int, end: int, spans: _Spans, inner: Mapping[int | str, _Changes], gap: str
    ) -> str:
        """A list, an object or the whole file, with changes to the members that it has."""
        content, pieces = self.text.content, []
        copies = {key: new for key, own in inner.items() if isinstance(new := own.get(()), Copies)}
        if copies:
            for key, span in spans.items():
                pieces += [self._rewritten(*span, c) for c in copies.get(key, [inner.get(key, {})])]
            gap = content[spans[0][1] : spans[1][0]] if len(spans) > 1 else gap
            last = spans[len(spans) - 1][1]
            return content[start : spans[0][0]] + gap.join(pieces) + content[last:end]
        for key in sorted(inner.keys() & spans.keys(), key=spans.__getitem__):
            pieces += [content[start : spans[key][0]], self._rewritten(*spans[key], inner[key])]
            start = spans[key][1]
        return "".join([*pieces, content[start:end]])

    def _members(self, start: int) -> _Spans:
        """Each member's span, by index or key. Of two equal keys the last counts, as in reading."""
        content, end, found = self.text.content, start + 1, []
        while (first := _MEMBER.search(content, end)) and first[0] not in "]}":
            value, end = _DECODER.raw_decode(content, first.start())
            found.append((value if isinstance(value, str) else "", (first.start(), end)))
        if content[start] == "[":
            return {index: span for index, (_, span) in enumerate(found)}
        return {key: span for (key, _), (_, span) in zip(found[::2], found[1::2], strict=True)}

    def _respelt(self, start: int, end: int, value: object) -> str:
        """`value` in the layout of the old one, whose items keep their spelling."""
        content = self.text.content
        if isinstance(value, str) and content[start] in "[{" and value.startswith("["):
            # In a column that mixes lists and text, a list was read, and edited, as its JSON.
            with suppress(ValueError):
                _DECODER.decode(value)
                return value
        spans = list(self._members(start).values()) if content[start] == "[" else []
        if not (isinstance(value, list) and value and spans):
            return self._dump(value)
        spelt = {text_of(_DECODER.decode(content[a:b])): content[a:b] for a, b in spans}
        opening, closing = content[start : spans[0][0]], content[spans[-1][1] : end]
        gap = content[spans[0][1] : spans[1][0]] if spans[1:] else f",{opening[1:] or ' '}"
        items = [spelt.get(text_of(item)) or self._dump(item) for item in value]
        return opening + gap.join(items) + closing

    def _dump(self, value: object) -> str:
        return json.dumps(value, ensure_ascii=self.is_ascii)


def _by_first_step(changes: _Changes) -> dict[int | str, dict[JsonPath, object]]:
    inner: dict[int | str, dict[JsonPath, object]] = {}
    for path, value in changes.items():
        inner.setdefault(path[0], {})[path[1:]] = value
    return inner


def _built(changes: _Changes) -> object:
    """The value that `changes` make from nothing."""
    if () not in changes:
        return {key: _built(inner) for key, inner in _by_first_step(changes).items()}
    return json.loads(value) if isinstance(value := changes[()], JsonText) else value
