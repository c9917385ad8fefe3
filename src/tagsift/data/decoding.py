"""From bytes to text, in a way that can be undone exactly."""

import codecs
import re
from collections.abc import Mapping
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


def decode(content: bytes, name: str | None = None) -> Text:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252. A file's `name` serves to refuse anything else.

    Without one, any bytes are read: in a file of numbers, an odd letter in a comment does no harm.
    """
    mark = next(filter(content.startswith, _MARKS), b"")
    encoding, body = _MARKS.get(mark) or _unmarked_encoding(content[:2000]), content[len(mark) :]
    try:
        return Text(body.decode(encoding), encoding, mark)
    except UnicodeDecodeError as error:
        is_cp1252 = not re.search(rb"[\x81\x8d\x8f\x90\x9d]", body)
        if name is None or (is_cp1252 and not mark and encoding == "utf-8" and _is_western(body)):
            encoding = "cp1252" if is_cp1252 else "latin-1"
            return Text(body.decode(encoding), encoding, mark)
        line = body[: error.start].decode(encoding, "replace").count("\n") + 1
        problem = "the encoding is not UTF-8, UTF-16 or Windows-1252 throughout"
        raise InputError(f"{name}, line {line}: {problem}. {_REMEDY}") from None


def _unmarked_encoding(start: bytes) -> str:
    """UTF-16 gives itself away: every other byte of its Latin letters and separators is zero."""
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) <= len(start) // 20 or min(even, odd) > max(even, odd) // 2:
        return "utf-8"
    return "utf-16-be" if even > odd else "utf-16-le"


def _is_western(content: bytes) -> bool:
    """Western text has an accent here and there; other scripts have whole words of such bytes."""
    runs = re.findall(rb"[\x80-\xff]+", content)
    in_words = sum(len(run) for run in runs if len(run) > 3)
    valid_utf8 = sum(run.decode("utf-8", "ignore").encode("utf-8") == run for run in runs)
    return in_words < sum(map(len, runs)) / 4 and valid_utf8 < len(runs) / 10
