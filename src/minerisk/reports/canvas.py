"""One figure style for every report, drawn once, as SVG whose text stays text.

    with canvas(height=2.5) as sheet:
        sheet.axes.barh(range(len(names)), weights)
        label_rows(sheet.axes, names)
        return sheet.chart("weights", "Indicator weights", "Longer bars count for more.")

No layout engine runs: `width` and `height` are those of the plotting area, and the picture grows
around it to hold whatever text was drawn.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogFormatterSciNotation, NullLocator, StrMethodFormatter

from minerisk.reports.page import Chart

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9"
COLORS = (BLUE, ORANGE, GREEN, RED, "#cc79a7", SKY, "#f0e442")
INK, GREY, PALE = "#1f2933", "#7b8794", "#e4e7eb"
FONT_SIZE = 9.5

# matplotlib measures text in the first, which it ships. The reader's browser draws it.
_FONTS = ["DejaVu Sans", "Segoe UI", "Helvetica", "Arial", "Microsoft YaHei", "PingFang SC"]
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    # A fixed place spares matplotlib a trial layout of every tick.
    "axes.titley": 1.0,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.family": "sans-serif",
    "font.sans-serif": _FONTS,
    "font.size": FONT_SIZE,
    "grid.color": PALE,
    "image.cmap": "Blues",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "svg.fonttype": "none",
    "svg.image_inline": True,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}
# XML allows none of these control characters.
_NOT_XML = dict.fromkeys([*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF], " ")
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_SVG_DPI = 72
_MARGIN = 0.1  # In inches.


@dataclass(frozen=True)
class Canvas:
    """A figure of one or more panels, side by side."""

    figure: Figure
    panels: tuple[Axes, ...]

    @property
    def axes(self) -> Axes:
        return self.panels[0]

    def chart(self, name: str, title: str, caption: str = "") -> Chart:
        """Draw the figure. Call it inside the `with` block, where the style holds."""
        for axes in self.figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                # A log axis labels its ticks in mathtext, which is off.
                if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):
                    _label_log_axis(axis)
        stream = io.StringIO()
        with mpl.rc_context({"svg.hashsalt": name}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            # With bbox_inches="tight", matplotlib would draw everything twice.
            extent = self.figure.get_tightbbox(_measurer()).padded(_MARGIN)
            self.figure.savefig(stream, format="svg", bbox_inches=extent, metadata=_NO_METADATA)
        # The XML declaration has no place inside a page.
        _, root, rest = stream.getvalue().partition("<svg")
        return Chart(name, title, caption, (root + rest).translate(_NOT_XML))


@contextmanager
def canvas(
    width: float = 3.6, height: float = 2.6, *, panels: int = 1, gap: float = 0.7
) -> Iterator[Canvas]:
    """A styled figure. `width` spans all panels and the `gap`s between them, in inches."""
    with mpl.rc_context(_STYLE):
        figure = Figure((width, height), dpi=_SVG_DPI)
        step = (width + gap) / panels
        boxes = [(i * step / width, 0, (step - gap) / width, 1) for i in range(panels)]
        drawn = tuple(figure.add_axes(box) for box in boxes)
        for axes in drawn:
            axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        yield Canvas(figure, drawn)


def legend(axes: Axes, columns: int = 4, **options: Any) -> None:
    """A key above the plot, where it hides no data. `handles=` and `labels=` pass through."""
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        borderpad=0,
        borderaxespad=0.6,
        handlelength=1.4,
        columnspacing=1.2,
        **options,
    )


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Name the rows at y = 0, 1, ... from the top down. Plain text costs far less than ticks."""
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.yaxis.set_major_locator(NullLocator())
    beside = axes.get_yaxis_text1_transform(5)[0]
    for row, label in enumerate(labels):
        axes.text(0, row, one_line(label), transform=beside, ha="right", va="center")


def one_line(label: str) -> str:
    """Spreadsheet headers often hold line breaks, which would run into the next label."""
    return " ".join(label.split())


@cache
def _measurer() -> RendererSVG:
    """One for all figures, since matplotlib remembers the sizes of texts for each renderer."""
    return RendererSVG(1, 1, io.StringIO())


def _label_log_axis(axis: Any) -> None:
    low, high = sorted(axis.get_view_interval())
    if high / low < 30:
        axis.get_major_locator().set_params(subs=(1, 2, 5) if high / low > 3 else "all")
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(NullLocator())
