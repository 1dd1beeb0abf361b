"""The report on a comparison of imputers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from minerisk.arrays import Floats
from minerisk.impute.benchmark import ChainDiagnostics, ErrorIntervals, ImputerComparison
from minerisk.notices import Notice
from minerisk.reports.canvas import GREY, canvas, label_rows, legend, one_line
from minerisk.reports.page import Chart, Conclusion, ReportTable, Section, write_report

_MIXED = 1.1
"""Gelman and Rubin's limit on R-hat."""
_MOST_TRACES = 3
_MARKERS = "osD^vP*"


def write_imputer_report(
    folder: Path,
    name: str,
    comparison: ImputerComparison,
    notices: Sequence[str],
    lineage: Mapping[str, object],
) -> Path:
    sections = [
        Section(
            "Error on hidden cells",
            [overall_table(comparison), _error_chart(comparison), _column_table(comparison)],
        ),
        Section(
            "Mean and standard deviation after filling",
            _moments(comparison)
            if comparison.gaps.any()
            else ["The table has no gaps of its own."],
        ),
    ]
    if comparison.convergence:
        sections.append(Section("Convergence", [_traces(comparison, comparison.convergence)]))
    method = (
        "Each repeat hides known cells of every numeric indicator at random, and every imputer "
        "fills the same cells. The intervals come from resampling the table's rows, so more "
        "repeats cannot make a small table look certain. Real gaps that depend on the missing "
        "value, such as readings off the scale, are harder to fill than these."
    )
    conclusion = replace(conclude(comparison), numbers=_key_numbers(comparison))
    return write_report(
        folder,
        f"Imputers on {name}",
        conclusion,
        sections,
        method=[method, list(notices)],
        lineage=lineage,
    )[0]


def conclude(comparison: ImputerComparison) -> Conclusion:
    best, excess = comparison.best, comparison.excess
    close = [n for n, low in zip(comparison.imputers, excess.low, strict=True) if low <= 0]
    close.remove(best)
    details = [
        f"Errors are in standard deviations of their column, over {comparison.hidden_cells:,} "
        "hidden cells; a column's mean scores about 1."
    ]
    if close:
        details.insert(0, f"This table cannot tell it from {' or '.join(close)}.")
    cautions = []
    if comparison.convergence and (stuck := comparison.convergence.r_hat > _MIXED).any():
        names = [one_line(name) for name in compress(comparison.columns, stuck)]
        imputer = comparison.convergence.imputer
        cautions.append(Notice("imputers.unmixed", columns=names, limit=_MIXED, imputer=imputer))
    return Conclusion(f"{best} has the lowest error on hidden cells.", details, cautions=cautions)


def overall_table(comparison: ImputerComparison) -> ReportTable:
    error, excess = comparison.error, comparison.excess
    order = np.argsort(error.value, kind="stable").tolist()
    rows = [
        (comparison.imputers[i], _cell(error, i), "" if i == order[0] else _cell(excess, i))
        for i in order
    ]
    return ReportTable(("imputer", "error [95% interval]", "above the best"), rows, highlight=[0])


def _key_numbers(comparison: ImputerComparison) -> dict[str, str]:
    numbers = {
        "Lowest error, in SD": f"{comparison.error.value.min():.2f}",
        "Gaps in the table": f"{comparison.gaps.sum():,}",
    }
    if comparison.convergence:
        numbers["Largest R-hat"] = f"{comparison.convergence.r_hat.max():.2f}"
    return numbers


def _cell(estimate: ErrorIntervals, at: int | tuple[int, int]) -> str:
    return f"{estimate.value[at]:.3f} [{estimate.low[at]:.3f}, {estimate.high[at]:.3f}]"


def _column_table(comparison: ImputerComparison) -> ReportTable:
    rmse = comparison.column_error.value * comparison.known_sd
    return ReportTable(
        ("column", *comparison.imputers),
        [(name, *map(_number, rmse[:, j])) for j, name in enumerate(comparison.columns)],
        "Root mean square error, in each column's own units",
    )


def _error_chart(comparison: ImputerComparison) -> Chart:
    overall, columns = vars(comparison.error), vars(comparison.column_error)
    value, low, high = (np.column_stack([overall[key], columns[key]]) for key in overall)
    with canvas(height=0.42 * value.shape[1]) as sheet:
        heights = _dots(sheet.axes, comparison.imputers, value, reference=1)
        for i, height in enumerate(heights):
            sheet.axes.hlines(height, low[i], high[i], color=f"C{i}", linewidth=1)
        label_rows(sheet.axes, ["All columns", *comparison.columns])
        legend(sheet.axes)
        sheet.axes.set(xlim=(0, None), xlabel="Root mean square error, in standard deviations")
        return sheet.chart(
            "imputer_error",
            "Error on hidden cells",
            "Lower is better; bars are 95% intervals. Near 1, the other columns say nothing "
            "about this one.",
        )


def _moments(comparison: ImputerComparison) -> list[Chart | ReportTable]:
    gappy = np.flatnonzero(comparison.gaps).tolist()
    mean, sd = comparison.known_mean, comparison.known_sd
    shift, spread = (comparison.filled_mean - mean) / sd, comparison.filled_sd / sd
    with canvas(height=max(1.0, 0.42 * len(gappy)), panels=2, gap=0.4) as sheet:
        for axes, values, reference in zip(sheet.panels, (shift, spread), (0, 1), strict=True):
            _dots(axes, comparison.imputers, values[:, gappy], reference)
            axes.locator_params(axis="x", nbins=4)
        left, right = sheet.panels
        label_rows(left, [comparison.columns[j] for j in gappy])
        legend(left)
        left.set(xlabel="Shift of the mean, in SD")
        right.set(xlabel="SD, as a share of the known SD", ylim=left.get_ylim(), yticks=[])
        chart = sheet.chart(
            "imputer_moments",
            "How filling changes each column",
            "The outburst paper's comparison. Good fills usually narrow a column, and rightly move "
            "its mean if the rows with gaps differ from the rest, so judge by the error above.",
        )
    means, sds = np.vstack([mean, comparison.filled_mean]), np.vstack([sd, comparison.filled_sd])
    rows = [
        (
            comparison.columns[j],
            comparison.gaps[j],
            *(f"{_number(m)} ± {_number(s)}" for m, s in zip(means[:, j], sds[:, j], strict=True)),
        )
        for j in gappy
    ]
    return [
        chart,
        ReportTable(("column", "gaps", "known cells", *comparison.imputers), rows, "Mean ± SD"),
    ]


def _traces(comparison: ImputerComparison, convergence: ChainDiagnostics) -> Chart:
    shown = np.lexsort((-convergence.r_hat, (comparison.gaps == 0)))[:_MOST_TRACES].tolist()
    with canvas(width=6.4, height=1.7, panels=len(shown)) as sheet:
        for axes, j in zip(sheet.panels, shown, strict=True):
            axes.plot(convergence.trace[:, :, j].T, linewidth=0.6)
            axes.set(
                title=one_line(comparison.columns[j]),
                xlabel=f"Step (R-hat {convergence.r_hat[j]:.2f})",
            )
        return sheet.chart(
            "mcmc_convergence",
            "Draws of each column's mean, by chain",
            "The slowest columns, those with gaps first. Chains that have mixed overlap without "
            f"a trend, and have a split R-hat below {_MIXED}.",
        )


def _dots(axes: Axes, imputers: Sequence[str], values: Floats, reference: float) -> Floats:
    """Each imputer's values, side by side within the rows. Returns the heights of the dots."""
    offsets = (np.arange(len(imputers)) - (len(imputers) - 1) / 2) * 0.7 / len(imputers)
    heights = offsets[:, None] + np.arange(values.shape[1])
    axes.axvline(reference, color=GREY, linewidth=0.8)
    for i, name in enumerate(imputers):
        marker = _MARKERS[i % len(_MARKERS)]
        axes.plot(values[i], heights[i], marker, color=f"C{i}", markersize=4, label=name)
    return heights


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
