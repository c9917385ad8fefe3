"""Plots of a comparison, each saved as PNG and PDF."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tagsift.experiments.measures import Estimate
from tagsift.experiments.significance import LEVEL, Friedman, alike_groups

# Each line's name, and its value at each x.
Lines: TypeAlias = Mapping[str, Mapping[float, Estimate]]

_MARKERS = "osD^vP*"
_PANELS_ACROSS = 3


def plot_lines(stem: Path, panels: Mapping[str, Lines], x_label: str, y_label: str) -> None:
    """Means with their deviations. A line has the same look in every panel."""
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    across = 2 if len(panels) == 4 else min(len(panels), _PANELS_ACROSS)
    down = math.ceil(len(panels) / across)
    size = (3.6 * across + _text_inches(names) + 0.7, max(3 * down, 0.25 * len(names) + 0.5))
    with _figure(stem, size) as figure:
        handles = {}
        for position, (title, lines) in enumerate(panels.items(), start=1):
            axes = figure.add_subplot(down, across, position, title=title, xlabel=x_label)
            for name, points in lines.items():
                x, style = sorted(points), names.index(name)
                means, deviations = np.transpose([points[at] for at in x])
                color, marker = f"C{style % 10}", _MARKERS[style % len(_MARKERS)]
                handles[name] = axes.errorbar(
                    x, means, deviations, capsize=2, lw=1.2, color=color, marker=marker
                )
            _set_ticks(axes, sorted({at for points in lines.values() for at in points}))
            axes.set_ylabel(y_label)
            axes.grid(alpha=0.25)
        figure.legend(
            handles=list(handles.values()), labels=names, loc="outside right center", frameon=False
        )


def plot_critical_difference(stem: Path, title: str, names: Sequence[str], test: Friedman) -> None:
    """Methods on a line of mean ranks. A bar joins those that the test cannot tell apart."""
    k, groups = len(names), alike_groups(test)
    on_left, first_row = math.ceil(k / 2), 1 + 0.5 * len(groups)
    size = (5 + 2 * _text_inches(names), 1.6 + 0.25 * (first_row + on_left))
    with _figure(stem, size) as figure:
        axes = figure.add_subplot(xlim=(1, k), ylim=(first_row + on_left - 0.5, 0), yticks=[])
        axes.set_xticks(range(1, k + 1))
        axes.xaxis.tick_top()
        axes.spines[["left", "right", "bottom"]].set_visible(False)
        verdict = "a difference" if test.p_value < LEVEL else "no difference"
        axes.set_title(
            f"{title}: mean rank, 1 is best\nFriedman's test finds {verdict} "
            f"(p = {test.p_value:.2g}); critical difference {test.critical_difference:.2f}",
            fontsize=10,
        )
        for position, method in enumerate(np.argsort(test.ranks, kind="stable")):
            is_left, rank = position < on_left, test.ranks[method]
            edge, row = (1, first_row + position) if is_left else (k, first_row + k - 1 - position)
            axes.plot([rank, rank, edge], [0, row, row], color="0.35", lw=1, clip_on=False)
            axes.annotate(
                f"{names[method]}  {rank:.2f}" if is_left else f"{rank:.2f}  {names[method]}",
                (edge, row),
                xytext=(-6 if is_left else 6, 0),
                textcoords="offset points",
                ha="right" if is_left else "left",
                va="center",
            )
        for position, ends in enumerate(groups, start=1):
            axes.plot(ends, [0.5 * position] * 2, color="C3", lw=3, marker="s", ms=2, clip_on=False)


def _set_ticks(axes: Axes, values: list[float]) -> None:
    if values[0] > 0 and values[-1] >= 100 * values[0]:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(values, [f"{value:.3g}" for value in values])


def _text_inches(names: Sequence[str]) -> float:
    return 0.4 + 0.08 * max(map(len, names))


@contextmanager
def _figure(stem: Path, size: tuple[float, float]) -> Iterator[Figure]:
    # A $ in a user's name is not mathematics, and publishers refuse the default Type 3 fonts.
    with rc_context({"text.parse_math": False, "text.usetex": False, "pdf.fonttype": 42}):
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        stem.parent.mkdir(exist_ok=True)
        figure.savefig(f"{stem}.png", dpi=130)
        # The layout is settled, and working it out is most of the cost.
        figure.set_layout_engine(None)
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
