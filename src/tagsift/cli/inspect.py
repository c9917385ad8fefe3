"""``tagsift inspect``."""

from typing import Any

from tagsift.cli import _options as options
from tagsift.cli._reading import Reading, reads_data
from tagsift.cli._terminal import print_json

_MOST_SHOWN = 20
_BAR_WIDTH = 30


@reads_data()
def inspect(file: options.DataFile, json: options.Json = False, *, reading: Reading) -> None:
    """Show how a file is read, and what tags it has."""
    from tagsift.data.loading import load
    from tagsift.data.summary import RARE_BELOW, summarise

    data = load(file, **reading)
    summary = summarise(data)
    if json:
        print_json(summary)
        return
    print(f"{file}: {summary['format']}")
    print(*_sizes(summary), sep="\n")
    _section("How it was read", summary["notes"])
    _section("Rows with each tag", _bars(summary["tag_counts"]))
    if rare := [_printable(name) for name in summary["rare_tags"]]:
        heading = f"Rare tags, in fewer than {RARE_BELOW} rows: too few to judge"
        _section(heading, [", ".join(_first(rare))])
    similar = [" / ".join(map(_printable, group)) for group in summary["similar_tags"]]
    _section("Similar spellings, read as different tags", _first(similar))


def _sizes(summary: dict[str, Any]) -> list[str]:
    truth = summary["truth_per_row"]
    sizes = {
        "Rows": f"{summary['rows']:,}",
        "Features": f"{summary['features']:,}" + (", sparse" if summary["sparse"] else ""),
        "Tags": f"{summary['labels']:,}",
        "Tags a row": f"{summary['candidates_per_row']:.3f}",
        "True tags a row": "not known" if truth is None else f"{truth:.3f}",
        "Rows with no tag": f"{summary['rows_without_tags']:,}",
    }
    return [f"  {name:<18}{value}" for name, value in sizes.items()]


def _bars(counts: dict[str, int]) -> list[str]:
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    most = max([1, *counts.values()])
    lines = [
        f"{count:>{len(f'{most:,}')},} {'#' * round(_BAR_WIDTH * count / most):<{_BAR_WIDTH}} "
        + _printable(name)
        for name, count in ranked
    ]
    return _first(lines)


def _first(items: list[str]) -> list[str]:
    more = len(items) - _MOST_SHOWN
    return items if more <= 1 else [*items[:_MOST_SHOWN], f"and {more:,} more (see --json)"]


def _printable(name: str) -> str:
    """A tag may hold characters that would steer the terminal."""
    return name if name.isprintable() else repr(name)


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{heading}", *lines, sep="\n  ")
