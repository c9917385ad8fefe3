"""Other projects' parsers fail on a damaged file in more ways than can be listed."""

from collections.abc import Iterator
from contextlib import contextmanager

from tagsift._errors import InputError


@contextmanager
def naming_damage(name: str, kind: str) -> Iterator[None]:
    """Turn any failure of the enclosed parser into one message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:120]
        raise InputError(
            f"{name} cannot be read as {kind}: it is damaged, cut short or of another format "
            f"({reason}). Save it again."
        ) from error
