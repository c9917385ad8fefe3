"""Bounds on what a file may hold. They are far above ordinary use, and refuse at once."""

from tagsift._errors import InputError
from tagsift._memory import machine_memory

MAX_CELL_CHARACTERS = 10_000_000
MAX_NESTING = 100
MAX_TAGS = 100_000
MAX_FEATURES = 2**24
MAX_VARIABLES = 500_000
MAX_UNPACKED_BYTES = 2 * 2**30
# Past this size, an archive may also hold no more than so many times its own size.
ALWAYS_UNPACKED_BYTES = 256 * 2**20
MAX_PACKING_RATIO = 500


def check_cell(n_characters: int, where: str) -> None:
    """Refuse a cell that is too long. `where` names the file and the place, here and below."""
    if n_characters > MAX_CELL_CHARACTERS:
        raise InputError(
            f"{where}: a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. "
            "Look for a quote that is never closed, or shorten the cell."
        )


def check_nesting(depth: int, where: str) -> None:
    """Refuse lists, objects or elements that lie too deep inside each other."""
    if depth > MAX_NESTING:
        raise InputError(
            f"{where}: the nesting is over the limit of {MAX_NESTING} levels. Flatten it."
        )


def check_tag_count(n_tags: int, where: str) -> None:
    """Refuse too many distinct tags."""
    if n_tags > MAX_TAGS:
        raise InputError(
            f"{where}: {n_tags:,} distinct tags are over the limit of {MAX_TAGS:,}. "
            "Check that these really are the tags, or remove the rarest."
        )


def check_feature_count(n_features: int, where: str) -> None:
    """Refuse too many features: every method holds a number or more for each, used or not."""
    if n_features > MAX_FEATURES:
        raise InputError(
            f"{where}: {n_features:,} features are over the limit of {MAX_FEATURES:,}. "
            "Number the features without gaps, or hash them into fewer."
        )


def check_variable_count(n_variables: int, where: str) -> None:
    """Refuse a MATLAB file with too many variables, fields and items of cells."""
    if n_variables > MAX_VARIABLES:
        raise InputError(
            f"{where}: its variables and their items are over the limit of {MAX_VARIABLES:,}. "
            "Save only the features and the tags."
        )


def unpacked_allowance(packed_bytes: int) -> int:
    """How many bytes a file of this size may unpack to."""
    by_ratio = min(MAX_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_bytes)
    # What is hardly compressed hides nothing, however large it is.
    return max(ALWAYS_UNPACKED_BYTES, by_ratio, 2 * packed_bytes)


def check_unpacked(n_bytes: int, packed_bytes: int, where: str) -> None:
    """Refuse an archive that unpacks to too much."""
    allowance = unpacked_allowance(packed_bytes)
    if n_bytes > allowance:
        raise InputError(
            f"{where}: it unpacks to more than {allowance // 2**20:,} MiB, the limit for a packed "
            "file of its size. If you trust it, unpack it, or save it without compression."
        )


def check_memory(n_bytes: int, where: str) -> None:
    """Refuse an array that would take over half of this machine's memory."""
    if n_bytes > machine_memory() // 2:
        raise InputError(
            f"{where}: it needs {n_bytes / 2**30:,.0f} GiB, over half of this machine's memory. "
            "Store it as a sparse matrix, or as a folder of Parquet files."
        )
