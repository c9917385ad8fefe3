"""From bytes to text, in a way that can be undone exactly."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import chardet

from tagsift._errors import InputError

LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_BYTE_ORDER_MARK = "\ufeff"
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@dataclass(frozen=True)
class Text:
    """The content of a text file, and how it was stored."""

    content: str
    encoding: str
    mark: str = ""

    def encode(self, content: str) -> bytes:
        try:
            return (self.mark + content).encode(self.encoding)
        except UnicodeEncodeError:  # A new tag has a letter that the code page lacks.
            return content.encode("utf-8-sig", "replace")

    @cached_property
    def lines(self) -> list[str]:
        """With their endings. `str.splitlines` would also break at a form feed inside a value."""
        return LINE.findall(self.content)

    def with_lines(self, changes: Mapping[int, str]) -> bytes:
        """The file, with the lines at these indices replaced."""
        return self.encode("".join(changes.get(at, line) for at, line in enumerate(self.lines)))


def decode(content: bytes, name: str | None = None) -> Text:
    """Given the file's `name`, bytes that are no text are refused. Otherwise they are replaced."""
    detected = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    # Python would drop the mark, and write the text back in this machine's byte order.
    encoding = (detected["encoding"] or "utf-8").removesuffix("-sig").replace("ascii", "utf-8")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if content.startswith(b"\xff") else "-be"
    text = content.decode(encoding, "replace")
    if name and (at := _first_fault(content, text, encoding)) is not None:
        line = text.count("\n", 0, at) + 1
        raise InputError(
            f"{name}, line {line}: the encoding is not UTF-8, UTF-16 or Windows-1252 throughout. "
            "Save it as UTF-8 (in Excel: CSV UTF-8)."
        )
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    return Text(text.removeprefix(mark), encoding, mark)


def _first_fault(content: bytes, text: str, encoding: str) -> int | None:
    if "\ufffd" in text and text.encode(encoding, "replace") != content:
        return text.index("\ufffd")
    # Almost any bytes pass as Windows-1252, but its languages have no words of accents alone.
    runs = list(re.finditer(r"[^\0-\x7f]+", text)) if encoding == "cp1252" else []
    garbled = [run.start() for run in runs if re.match(r".{4}|[\xc2\xc3\xe2].", run[0])]
    return garbled[0] if len(garbled) > len(runs) / 3 else None
