"""The monitoring report's figures, which all run over the new rows."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from minerisk.evaluation.in_service import InServiceTests, Watched
from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.metrics import describe
from minerisk.notices import Notice
from minerisk.reports.canvas import BLUE, GREY, PALE, RED, canvas, legend, one_line
from minerisk.reports.page import Chart

_WINDOW, _MOST_POINTS = 30, 600


def readings(number: int, each: Watched, when: pd.Series) -> Chart:
    with canvas(3.5, 1.9) as sheet:
        if len(each.before):
            sheet.axes.axhspan(*np.quantile(each.before, [0.05, 0.95]), color=PALE)
        sheet.axes.plot(_thinned(each.rows), _thinned(each.values), ".", color=BLUE, markersize=4)
        _over_rows(sheet.axes, when, each)
        caption = Notice("monitor.values_caption")
        return sheet.chart(f"indicator_{number}", one_line(each.name), caption)


def errors(number: int, each: Watched, when: pd.Series, promised: Estimate | None) -> Chart:
    values = pd.Series(each.values, each.rows).dropna()
    window = max(_WINDOW, len(values) // 50)
    latest = values.rolling(window, min_periods=min(5, len(values))).mean()
    if describe(each.name).higher_is_better:
        latest = 1 - latest
    with canvas(3.5, 1.5) as sheet:
        sheet.axes.plot(_thinned(latest.index.to_numpy()), _thinned(latest.to_numpy()), color=BLUE)
        if promised:
            sheet.axes.axhline(promised.mean, color=GREY, linestyle="--")
        if each.name != "mae":
            sheet.axes.set_ylim(-0.03, 1.03)
            sheet.axes.yaxis.set_major_formatter(PercentFormatter(1))
        _over_rows(sheet.axes, when, each)
        caption = Notice("monitor.errors_caption", n=window)
        return sheet.chart(f"errors_{number}", Notice(f"monitor.{each.name}"), caption)


def evidence(found: InServiceTests, when: pd.Series) -> Chart:
    with canvas(3.5, 1.7) as sheet:
        for name, kind in (("indicators", found.values + found.gaps), ("errors", found.errors)):
            curves = [
                pd.Series(each.change.evidence, each.rows[each.change.tested]) for each in kind
            ]
            if any(map(len, curves)):
                strongest = pd.concat(curves, axis="columns").sort_index().ffill().max(axis=1)
                rows, heights = strongest.index.to_numpy(), strongest.clip(0, 1.5).to_numpy()
                sheet.axes.plot(_thinned(rows), _thinned(heights), label=Notice(f"monitor.{name}"))
        sheet.axes.axhline(1, color=RED)
        sheet.axes.set(ylim=(0, 1.55), yticks=[0, 0.5, 1, 1.5])
        _over_rows(sheet.axes, when)
        if sheet.axes.get_legend_handles_labels()[0]:
            legend(sheet.axes)
        title, caption = Notice("monitor.evidence"), Notice("monitor.evidence_caption")
        return sheet.chart("evidence", title, caption)


def _over_rows(axes: Axes, when: pd.Series, each: Watched | None = None) -> None:
    """Rows are evenly spaced, and named by their dates or their numbers in the file."""
    dated = when.dtype.kind == "M"
    ticks = sorted({0, len(when) // 2, len(when) - 1})
    axes.set_xticks(ticks, [f"{at:%Y-%m-%d}" if dated else str(at) for at in when.iloc[ticks]])
    axes.set_xlim(-0.02 * len(when) - 0.5, 1.02 * len(when) - 0.5)
    if not dated:
        axes.set_xlabel(Notice("monitor.rows_axis"))
    if each and each.alert is not None:
        axes.axvline(each.start, color=RED)


def _thinned(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _MOST_POINTS]
