"""From bytes to text, in a way that can be undone exactly."""

import codecs
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tagsift._errors import InputError

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_REMEDY = "Save it as UTF-8 (in Excel: CSV UTF-8)."


@dataclass(frozen=True)
class Text:
    """The content of a text file, and how it was stored."""

    content: str
    encoding: str
    mark: bytes = b""

    def encode(self, content: str) -> bytes:
        return self.mark + content.encode(self.encoding, "replace")

    @cached_property
    def lines(self) -> list[str]:
        """With their endings. `str.splitlines` would also break at a form feed inside a value."""
        return LINE.findall(self.content)

    def with_lines(self, changes: Mapping[int, str]) -> bytes:
        """The file, with the lines at these indices replaced."""
        return self.encode("".join(changes.get(at, line) for at, line in enumerate(self.lines)))

    @property
    def notes(self) -> list[str]:
        if self.encoding != "cp1252":
            return []
        return [f"Read as Windows-1252, since it is not UTF-8. Wrong letters? {_REMEDY}"]


def decode(content: bytes, name: str) -> Text:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, and refuse what looks like anything else."""
    mark = _mark(content)
    encoding = _MARKS[mark] if mark else _unmarked_encoding(content[:2000])
    body = content[len(mark) :]
    try:
        return Text(body.decode(encoding), encoding, mark)
    except UnicodeDecodeError as error:
        if not mark and encoding == "utf-8" and _is_windows_1252(body):
            return Text(body.decode("cp1252"), "cp1252")
        line = body[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{name}, line {line}: the encoding is not UTF-8, UTF-16 or Windows-1252 throughout. "
            + _REMEDY
        ) from None


def decode_leniently(content: bytes) -> Text:
    """Read any bytes. In a file of numbers, an odd letter in a name or a comment does no harm."""
    mark = _mark(content)
    body = content[len(mark) :]
    for encoding in (_MARKS.get(mark, "utf-8"), "cp1252"):
        with suppress(UnicodeDecodeError):
            return Text(body.decode(encoding), encoding, mark)
    return Text(body.decode("latin-1"), "latin-1", mark)


def _mark(content: bytes) -> bytes:
    return next((mark for mark in _MARKS if content.startswith(mark)), b"")


def _unmarked_encoding(start: bytes) -> str:
    """UTF-16 gives itself away: every other byte of its Latin letters and separators is zero."""
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) <= len(start) // 20 or min(even, odd) > max(even, odd) // 2:
        return "utf-8"
    return "utf-16-be" if even > odd else "utf-16-le"


def _is_windows_1252(content: bytes) -> bool:
    """Western text has an accent here and there; other scripts have whole words of such bytes."""
    if re.search(rb"[\x81\x8d\x8f\x90\x9d]", content):
        return False
    runs = re.findall(rb"[\x80-\xff]+", content)
    in_words = sum(len(run) for run in runs if len(run) > 3)
    valid_utf8 = sum(run.decode("utf-8", "ignore").encode("utf-8") == run for run in runs)
    return in_words < sum(map(len, runs)) / 4 and valid_utf8 < len(runs) / 10
