"""JSON and JSONL as text, so that single values can be replaced and all else copied."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.decoding import Text
from tagsift.data.tables.table import JsonText, text_of

# The index of a top-level value, then the keys and indices that lead into it.
JsonPath: TypeAlias = tuple[int | str, ...]
_Spans: TypeAlias = dict[Any, tuple[int, int]]

_SPACE = re.compile(r"[ \t\r\n]*")
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder(strict=False)


class Copies(list[dict[JsonPath, Any]]):
    """Stands for an item of a list: it is written once with each set of changes, or not at all."""


@dataclass
class Document:
    """The top-level values of a file: one in JSON, one a line in JSONL."""

    name: str
    text: Text
    values: list[Any]
    spans: list[tuple[int, int]]
    lines: list[int]

    @classmethod
    def parse(cls, text: Text, name: str) -> "Document":
        document = cls(name, text, [], [], [])
        content, previous, end, line = text.content, 0, 0, 1
        while (start := _skip(_SPACE, content, end)) < len(content):
            line += content.count("\n", previous, start)
            where = f"{name}, line {line}"
            try:
                value, end = _DECODER.raw_decode(content, start)
            except json.JSONDecodeError as error:
                raise InputError(
                    f"{name}, line {error.lineno}, character {error.colno}: this is not valid "
                    f"JSON ({error.msg}). Mend it there, or export the file again."
                ) from None
            except RecursionError:
                limits.check_nesting(limits.MAX_NESTING + 1, where)
            except ValueError:
                raise InputError(f"{where}: a number is too long. Put it in quotes.") from None
            if content.count("[", start, end) + content.count("{", start, end) > limits.MAX_NESTING:
                _check_nesting(value, where)
            document.values.append(value)
            document.spans.append((start, end))
            document.lines.append(line)
            previous = start
        if not document.values:
            raise InputError(f"{name} is empty. Check that it was saved whole.")
        return document

    @property
    def renderer(self) -> Callable[[Mapping[JsonPath, Any]], bytes]:
        """`render`, without the parsed values, which take most of the memory."""
        return replace(self, values=[], lines=[]).render

    def render(self, changes: Mapping[JsonPath, Any]) -> bytes:
        """The file with the value at each path replaced, or added if its key is missing."""
        content = self.text.content
        writer = _Writer(content, ascii_only=content.isascii() or self.text.encoding == "cp1252")
        spans: _Spans = dict(enumerate(self.spans))
        return self.text.encode(writer.spliced(0, len(content), spans, _tree(changes), "\n"))


@dataclass
class _New:
    value: Any


def _tree(changes: Mapping[JsonPath, Any]) -> Any:
    """The changes as nested dicts, whose leaves are `_New`, or lists of trees for `Copies`."""
    top: dict[Any, Any] = {"": {}}
    for path, value in changes.items():
        *outer, last = "", *path
        branch = top
        for key in outer:
            branch = branch.setdefault(key, {})
        branch[last] = list(map(_tree, value)) if isinstance(value, Copies) else _New(value)
    return top[""]


@dataclass
class _Writer:
    content: str
    ascii_only: bool

    def rewritten(self, start: int, end: int, tree: Any) -> str:
        if tree == {}:
            return self.content[start:end]
        if not (isinstance(tree, dict) and self.content[start] in "[{"):
            return self.respell(start, end, _built(tree))
        # Of two equal keys the last counts, as it does in reading.
        spans = {key: (first, last) for key, first, last in self.members(start)}
        text = self.spliced(start, end, spans, tree, ", ")
        inside = text[:-1].rstrip()
        added = [
            (f"{self.dump(key)}: " if text[0] == "{" else "") + self.dump(_built(tree[key]))
            for key in tree
            if key not in spans
        ]
        return inside + ", ".join([""] * bool(spans) + added) + text[len(inside) :]

    def spliced(self, start: int, end: int, spans: _Spans, tree: Any, usual_gap: str) -> str:
        """A list, an object or the whole file, with changes to the members that it has."""
        content, pieces = self.content, []
        if any(isinstance(branch, list) for branch in tree.values()):
            gap = content[spans[0][1] : spans[1][0]] if len(spans) > 1 else usual_gap
            for key, span in spans.items():
                branch = tree.get(key, {})
                copies = branch if isinstance(branch, list) else [branch]
                pieces += [self.rewritten(*span, copy) for copy in copies]
            last = spans[len(spans) - 1][1]
            return content[start : spans[0][0]] + gap.join(pieces) + content[last:end]
        for key in sorted(tree.keys() & spans.keys(), key=spans.__getitem__):
            pieces += [content[start : spans[key][0]], self.rewritten(*spans[key], tree[key])]
            start = spans[key][1]
        return "".join([*pieces, content[start:end]])

    def members(self, start: int) -> Iterator[tuple[int | str, int, int]]:
        """The key or index of each member, and the span of its value."""
        content, end, index = self.content, start + 1, 0
        while content[first := _skip(_PUNCTUATION, content, end)] not in "]}":
            key: int | str = index
            if content[start] == "{":
                key, end = _DECODER.raw_decode(content, first)
                first = _skip(_PUNCTUATION, content, end)
            end = _DECODER.raw_decode(content, first)[1]
            yield key, first, end
            index += 1

    def respell(self, start: int, end: int, value: Any) -> str:
        """`value` in the layout of the old one, whose items keep their spelling."""
        content = self.content
        if isinstance(value, str) and content[start] in "[{" and value.startswith("["):
            # In a column that mixes lists and text, a list was read, and edited, as its JSON.
            with suppress(ValueError):
                _DECODER.decode(value)
                return value
        spans = [span[1:] for span in self.members(start)] if content[start] == "[" else []
        if not (isinstance(value, list) and value and spans):
            return self.dump(value)
        spelt = {text_of(_DECODER.decode(content[a:b])): content[a:b] for a, b in spans}
        opening, closing = content[start : spans[0][0]], content[spans[-1][1] : end]
        gap = content[spans[0][1] : spans[1][0]] if spans[1:] else f",{opening[1:] or ' '}"
        items = [spelt.get(text_of(item)) or self.dump(item) for item in value]
        return opening + gap.join(items) + closing

    def dump(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=self.ascii_only)


def _built(branch: Any) -> Any:
    if isinstance(branch, _New):
        return json.loads(branch.value) if isinstance(branch.value, JsonText) else branch.value
    return {key: _built(inner) for key, inner in branch.items()}


def _skip(pattern: re.Pattern[str], content: str, start: int) -> int:
    return pattern.match(content, start).end()  # type: ignore[union-attr]


def _check_nesting(value: Any, where: str) -> None:
    level, depth = [value], 0
    while level := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        limits.check_nesting(depth, where)
        groups = (item.values() if isinstance(item, dict) else item for item in level)
        level = [
            inner
            for group in groups
            if not {list, dict}.isdisjoint(map(type, group))
            for inner in group
        ]
