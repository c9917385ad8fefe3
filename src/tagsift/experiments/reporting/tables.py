"""A table of results as CSV, Markdown and LaTeX. Text is escaped for each."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tagsift._spreadsheets import guard
from tagsift.experiments.measures import MEASURES, Estimate

MARKS = {1: "•", -1: "◦"}
_DIGITS = 3
_MARKDOWN = str.maketrans(
    {character: f"\\{character}" for character in "\\`*[]|"}
    | {"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "~": "&#126;", "{": "&#123;"}
)
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"•": r"$\bullet$", "◦": r"$\circ$", "†": r"\dag{}"}
)


class Figure(NamedTuple):
    """A number in a table."""

    mean: float
    std: float = math.nan
    best: bool = False
    # +1 if the first method is significantly better than this one, and -1 if worse.
    winner: int = 0

    def __str__(self) -> str:
        numbers = (self.mean,) if math.isnan(self.std) else (self.mean, self.std)
        return " ± ".join(f"{number:z.{_DIGITS}f}" for number in numbers)


Entry: TypeAlias = Figure | str


def with_best(values: Sequence[Estimate | str], measure: str) -> list[Entry]:
    """One row of figures. All that print the same as the best are marked as best."""
    means = [value.mean for value in values if isinstance(value, Estimate)]
    best = (max if MEASURES[measure].higher_is_better else min)(means, default=math.nan)
    return [
        value
        if isinstance(value, str)
        else Figure(*value, best=len(means) > 1 and _same(value.mean, best))
        for value in values
    ]


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Entry]] = field(default_factory=list)
    note: str = ""
    # Lines that sum the rows up, for the eye. The CSV leaves them out.
    footer: list[list[Entry]] = field(default_factory=list)

    def write(self, folder: Path, name: str) -> None:
        """Write ``name.csv``, ``name.md`` and ``name.tex``."""
        folder.mkdir(exist_ok=True)
        write_csv(folder / f"{name}.csv", self._csv_rows())
        write_text(folder / f"{name}.md", self.markdown())
        write_text(folder / f"{name}.tex", self.latex(name))

    def markdown(self) -> str:
        header, *rows = self._printed(escape_markdown, "**{}**", " {}")
        widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
        lines = [
            "| " + " | ".join(map(str.ljust, row, widths)) + " |"
            for row in [header, ["-" * width for width in widths], *rows]
        ]
        parts = [f"### {escape_markdown(self.title)}", "\n".join(lines), escape_markdown(self.note)]
        return "\n\n".join(filter(None, parts))

    def latex(self, label: str) -> str:
        # A mark takes no width, so that the digits of a column line up.
        printed = self._printed(_latex, r"\textbf{{{}}}", r"\rlap{{\,{}}}")
        header, *rows = (" & ".join(row) + r" \\" for row in printed)
        if self.footer:
            rows.insert(len(self.rows), r"\midrule")
        columns = "".join("r" if figures else "l" for figures in self._columns_of_figures())
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_latex(f'{self.title}. {self.note}')}}}",
            rf"\label{{tab:{label}}}",
            r"\smallskip",
            r"\setlength{\tabcolsep}{9pt}",  # so that a mark is nearest to its own figure
            r"\resizebox{\ifdim\width>\textwidth\textwidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines)

    def _printed(self, escape: Callable[[str], str], bold: str, marked: str) -> list[list[str]]:
        def show(entry: Entry) -> str:
            text = escape(str(entry))
            if not isinstance(entry, Figure):
                return text
            mark = marked.format(escape(MARKS[entry.winner])) if entry.winner else ""
            return (bold.format(text) if entry.best else text) + mark

        rows = [list(map(show, row)) for row in self.rows + self.footer]
        return [list(map(escape, self.header)), *rows]

    def _columns_of_figures(self, *, with_std: bool = False) -> list[bool]:
        def counts(entry: Entry) -> bool:
            return isinstance(entry, Figure) and not (with_std and math.isnan(entry.std))

        return [any(counts(row[at]) for row in self.rows) for at in range(len(self.header))]

    def _csv_rows(self) -> Iterable[list[float | str]]:
        """Deviations get columns of their own, so that every figure is a number."""
        widths = [1 + has_std for has_std in self._columns_of_figures(with_std=True)]
        pairs: list[Sequence[tuple[float | str, ...]]] = [
            [(name, f"{name} std") for name in self.header]
        ]
        pairs += [[(e, "") if isinstance(e, str) else e for e in row] for row in self.rows]
        for row in pairs:
            yield [part for pair, width in zip(row, widths, strict=True) for part in pair[:width]]


def escape_markdown(text: str) -> str:
    # An underscore inside a word is no emphasis.
    return re.sub(r"(?<![^\W_])_|_(?![^\W_])", r"\\_", " ".join(text.split()).translate(_MARKDOWN))


def bullets(title: str, lines: Iterable[str]) -> str:
    """A Markdown section that lists `lines`; empty if there are none."""
    items = "\n".join(f"- {escape_markdown(line)}" for line in lines)
    return items and f"### {title}\n\n{items}"


def write_csv(path: Path, rows: Iterable[Iterable[float | str]]) -> None:
    def entry(value: float | str) -> float | str:
        return guard(value) if isinstance(value, str) else "" if math.isnan(value) else value

    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        csv.writer(stream).writerows(map(entry, row) for row in rows)


def write_text(path: Path, *paragraphs: str) -> None:
    text = "\n\n".join(filter(None, paragraphs))
    path.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _same(first: float, second: float) -> bool:
    return round(first, _DIGITS) == round(second, _DIGITS)
