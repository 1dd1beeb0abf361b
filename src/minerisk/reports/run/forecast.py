"""The figure of a forecast: its band, the limit, and the warnings that it would have given."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from minerisk.arrays import Floats, Ints
from minerisk.evaluation.record import Evaluation
from minerisk.language import tr
from minerisk.reports.canvas import BLUE, INK, ORANGE, RED, canvas, legend
from minerisk.reports.page import Chart
from minerisk.reports.run.charts import extremes, short
from minerisk.tables.verdicts import ALARM

_MOST_MARKS = 400


def forecast_chart(evaluation: Evaluation) -> Chart | None:
    """The held-out predictions in time order. Of several series, the longest."""
    data, held = evaluation.data, evaluation.held_out
    if data.times is None or held.bounds is None:
        return None
    positions = np.argsort(data.rows)[np.searchsorted(np.sort(data.rows), held.row)]
    caption = tr("Each prediction comes from a model that had seen only earlier rows.")
    codes = data.series if data.groups is None else data.groups
    if codes is not None and np.ptp(codes := codes[positions]):
        shown = codes == np.bincount(codes).argmax()
        held, positions = held.take(shown), positions[shown]
        caption += " " + tr("Of the series that were tested, this is the longest.")
    assert held.bounds is not None
    now = data.times[positions]
    then = now if data.due is None else data.due[positions]
    stretches = np.cumsum(np.diff(now, prepend=now[0]) > data.schema.reading.outage).astype(np.intp)
    if dated := data.schema.reading.dated:
        now, then = now / 86400, then / 86400
    else:
        now = np.arange(len(now), dtype=float)
        then = now + (0 if data.due is None else data.horizon)

    with canvas(height=2.2) as sheet:
        axes = sheet.axes
        for values, color, label in (
            (held.actual, ORANGE, tr("Actual")),
            (held.predicted, BLUE, tr("Predicted")),
        ):
            kept = extremes(values)
            axes.plot(
                *_broken(stretches[kept], then[kept], values[kept]),
                color=color,
                label=label,
                linewidth=0.9,
            )
        _band(axes, stretches, then, held.bounds, 100 * evaluation.recipe.coverage)
        if (limit := data.schema.target_limit) is not None:
            ends = [end for end in (limit.at_or_below, limit.at_or_above) if np.isfinite(end)]
            axes.hlines(ends, now[0], then[-1], INK, "--", label=tr("Limit"), linewidth=0.8)
        if held.below_limit is not None:
            warned = np.flatnonzero((held.verdict == ALARM) & held.below_limit)
            warned = warned[np.unique(warned * _MOST_MARKS // len(now), return_index=True)[1]]
            strip = axes.get_xaxis_transform()
            axes.plot(
                now[warned], 0 * warned + 0.03, "|", color=RED, transform=strip, label=tr("Warning")
            )
            caption += " " + tr(
                "Red marks are the warnings given before the reading reached the limit."
            )
        if dated:
            axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
            days = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%H:%M:%S"]
            formatter = ConciseDateFormatter(
                locator,
                formats=days,
                zero_formats=[days[0], *days[1:3], *days[2:5]],
                show_offset=False,
            )
            axes.xaxis.set_major_formatter(formatter)
        else:
            axes.set_xlabel(tr("Held-out rows, in time order"))
        axes.set_ylabel(short(data.schema.target))
        legend(axes, columns=3)
        return sheet.chart("timeline", tr("Predictions over time"), caption)


def _broken(stretches: Ints, *lines: Floats) -> list[Floats]:
    """With a gap at each outage, so that nothing is drawn where nothing was read."""
    return [np.insert(line, np.flatnonzero(np.diff(stretches)) + 1, np.nan) for line in lines]


def _band(axes: Axes, stretches: Ints, times: Floats, bounds: Floats, coverage: float) -> None:
    """An open bound runs to the edge of the plot."""
    finite = np.r_[bounds[np.isfinite(bounds)], axes.get_ylim()]
    lower, upper = bounds.clip(finite.min(), finite.max()).T
    starts = np.unique(np.arange(_MOST_MARKS) * len(times) // _MOST_MARKS)
    starts = np.union1d(starts, np.flatnonzero(np.diff(stretches)) + 1)
    ends = np.minimum.reduceat(lower, starts), np.maximum.reduceat(upper, starts)
    label = tr("{coverage:g}% band", coverage=coverage)
    x, low, high = _broken(stretches[starts], times[starts], *ends)
    axes.fill_between(x, low, high, color=BLUE, alpha=0.2, linewidth=0, label=label)
