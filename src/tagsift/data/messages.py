"""What every reader's messages share: pieces of a file in quotes, and word of a damaged one."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tagsift._errors import InputError, TagsiftWarning


def shown(text: str) -> str:
    """A piece of a file, short enough for a message."""
    text = text.rstrip("\r\n")
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def quoted(names: Iterable[object], most: int = 6) -> str:
    """The first few of some names or cells, for a message."""
    texts = list(map(str, names))
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(shown, texts[:most])) + more


def warn(message: str) -> None:
    warnings.warn(message, TagsiftWarning, stacklevel=3)


def no_such_file(path: Path, option: str = "") -> InputError:
    # `Path` has made one slash of the two in an address.
    if address := re.fullmatch(r"([A-Za-z][\w+]+):/+(.*)", path.as_posix()):
        return InputError(
            f"{option}{address[1]}://{address[2]}: only local paths are read. "
            "Copy or mount the data first."
        )
    return InputError(f"{option}{path}: there is no such file. Check its name and folder.")


@contextmanager
def naming_damage(where: str, kind: str) -> Iterator[None]:
    """A file can be damaged in more ways than its parser has errors for. All get one message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:120]
        is_readable = reason and not isinstance(error, LookupError | TypeError | AttributeError)
        detail = f" ({reason})" if is_readable else ""
        raise InputError(
            f"{where} cannot be read as {kind}: it is cut short or damaged, or of another "
            f"format{detail}. Download or save it again."
        ) from error
