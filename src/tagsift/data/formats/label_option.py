"""What ``--labels`` says: a file, or how many columns at which end are labels."""

from collections.abc import Callable

from tagsift._errors import InputError
from tagsift.data.formats.files import InputFile
from tagsift.data.options import Count, ReadOptions


def label_file(options: ReadOptions) -> InputFile | None:
    return None if options.label_path is None else InputFile.read(options.label_path)


def read_names(file: InputFile) -> list[str]:
    """The names in a file that has one on each line."""
    return [name for line in file.text().lines if (name := line.strip())]


def counted_columns(
    count: Count, n_columns: int, is_binary: Callable[[int], bool], where: str
) -> list[int]:
    """The label columns. MEKA counts from the start and Mulan from the end, so look at both."""
    if not 0 < count.size < n_columns:
        raise InputError(
            f"{where} has {n_columns:,} columns, so {count.size:,} cannot be the labels. "
            "Give their number with --labels."
        )
    ends = {"first": range(count.size), "last": range(n_columns - count.size, n_columns)}
    if count.end is not None:
        return list(ends[count.end])
    possible = [columns for columns in ends.values() if all(map(is_binary, columns))]
    if len(possible) == 1:
        return list(possible[0])
    which = "both the first and the last" if possible else "neither the first nor the last"
    raise InputError(
        f"{where}: {which} {count.size} columns have two values each, as labels do. "
        f"Say which with --labels first:{count.size} or --labels last:{count.size}."
    )
