"""What monitoring found: the advice first, then the scores and the indicators over time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.in_service import MOST_TESTED, InServiceTests, Watched
from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.phrases import number
from minerisk.notices import Notice
from minerisk.reports import monitor_charts as charts
from minerisk.reports.page import Conclusion, ReportTable, Section, write_report
from minerisk.tables.schema import Schema

MOST_CHARTS = 4
FILES = (
    "report.html",
    "monitor.json",
    "evidence.svg",
    *(f"{kind}_{n}.svg" for kind in ("errors", "indicator") for n in range(1, MOST_CHARTS + 1)),
)
_FEW_ROWS = 20


@dataclass(frozen=True)
class Findings:
    model: str
    source: str | None
    """The log, or None for the prediction record."""
    schema: Schema
    assessment: InServiceTests
    when: pd.Series
    """Each new row's date, or else its number in the file."""
    scores: dict[str, Estimate]
    promised: dict[str, Estimate]
    served: HeldOut | None
    n_training: int
    """The rows that were left out, because the model had learned from them."""
    n_recorded: int
    sorted_by: str | None = None
    run_id: str | None = None

    @property
    def n_outcomes(self) -> int:
        return len(self.served.row) if self.served else 0

    @property
    def short_of_promise(self) -> list[str]:
        """The scores whose whole interval is worse than promised. Daily looks can cause that."""
        found = []
        for name in (each.name for each in self.assessment.errors):
            if name in self.scores and name in self.promised:
                score, promised = self.scores[name], self.promised[name].mean
                if (
                    score.high < promised
                    if describe(name).higher_is_better
                    else score.low > promised
                ):
                    found.append(name)
        return found

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        found = self.assessment
        return {
            "status": found.status,
            "advice": found.advice,
            "model": self.model,
            "n_rows": found.n_rows,
            "n_outcomes": self.n_outcomes,
            "n_recorded": self.n_recorded,
            "n_training_rows": self.n_training,
            "drifted": found.drifted,
            "degraded": found.degraded,
            "short_of_promise": self.short_of_promise,
            "scores": {name: score.mean for name, score in self.scores.items()},
            "promised": {n: score.mean for n, score in self.promised.items() if n in self.scores},
        }

    def moment(self, row: int) -> str:
        when = self.when.iloc[row]
        return f"{when:%Y-%m-%d}" if isinstance(when, pd.Timestamp) else _say("row", row=when)


def conclude(findings: Findings) -> Conclusion:
    found, doubtful = findings.assessment, findings.short_of_promise
    advice: str = found.advice if found.n_rows else "no_rows"
    if found.status == "ok" and doubtful:
        advice = "carry_on_with_care"
    details = [*_missed(findings), *_changes(findings)]
    for name in (name for name in doubtful if name not in found.degraded):
        rates = (_shown(name, each[name].mean) for each in (findings.scores, findings.promised))
        details.append(_say("short", metric=_say(name), after=next(rates), before=next(rates)))
    if found.status != "ok":
        details.append(_say(f"{advice}_next"))
    if advice == "check_instrument":
        details.append(_say("mend_log" if findings.source else "mend_record"))
    cautions = {
        "sorted": findings.sorted_by and found.status != "ok",
        "no_outcomes": found.n_rows and findings.schema.target and not findings.served,
        "no_reference": found.n_rows and not len(found.values[0].reference),
        "few_rows": found.status == "ok" and 0 < found.n_rows < _FEW_ROWS,
    }
    suspects = [*found.faulty, *([findings.schema.target] if found.outcome_factor else [])]
    return Conclusion(
        _say(advice, n=min(found.n_rows, MOST_TESTED), columns=suspects or found.drifted),
        details,
        {_say("new_rows"): f"{found.n_rows:,}", _say("with_outcome"): f"{findings.n_outcomes:,}"},
        [_say(name, column=findings.sorted_by) for name, applies in cautions.items() if applies],
        "good" if advice == "carry_on" else "warning",
        notes=[_say("training_rows", n=findings.n_training)] if findings.n_training else [],
    )


def scores_table(findings: Findings) -> ReportTable | None:
    found, rows = findings.assessment, []
    for name in (*(each.name for each in found.errors), "rmse"):
        if name in findings.scores and not (name == "rmse" and findings.schema.levels):
            score, promised = findings.scores[name], findings.promised.get(name)
            rows.append(
                [
                    _say(name),
                    _shown(name, score.mean),
                    f"{_shown(name, score.low)} – {_shown(name, score.high)}",
                    _shown(name, promised.mean) if promised else "",
                    _say("changed") if name in found.degraded else "",
                ]
            )
    header = [_say(key) for key in ("score", "in_service", "interval", "promised", "finding")]
    return ReportTable(header, rows) if rows else None


def write_monitor_report(folder: Path, findings: Findings) -> list[Path]:
    found, sections = findings.assessment, []
    if found.n_rows:
        errors = [each for each in found.errors if len(each.change.tested) > 1][:MOST_CHARTS]
        numeric = [
            each
            for each in found.values
            if len(each.values) and each.name not in findings.schema.categories
        ]
        numeric.sort(key=lambda each: (each.name not in found.drifted, -_peak(each)))
        shown = numeric[: min(max(len(found.drifted), 1), MOST_CHARTS)]
        over_time = [
            charts.errors(n, each, findings.when, findings.promised.get(each.name))
            for n, each in enumerate(errors, 1)
        ]
        readings = [charts.readings(n, each, findings.when) for n, each in enumerate(shown, 1)]
        sections = [
            Section(_say("scores"), [scores_table(findings), *over_time]),
            Section(_say("indicators"), [_indicators_table(findings), *readings]),
        ]
    lineage = {
        "model": findings.model,
        "file": findings.source,
        "as_recorded": f"{findings.n_recorded:,}",
        "run": findings.run_id,
    }
    return write_report(
        folder,
        _say("title", model=findings.model),
        conclude(findings),
        sections,
        method=[_say("method"), charts.evidence(found, findings.when) if found.n_rows else None],
        lineage={_say(key): value for key, value in lineage.items() if value},
    )


def _missed(findings: Findings) -> Iterator[str]:
    """Hazards are few, and each one counts, so they are given as a number."""
    for each in findings.assessment.errors:
        wrong = each.values[~np.isnan(each.values)]
        if each.name in ("missed_hazard_rate", "hazards_alarmed") and len(wrong):
            yield _say("missed", missed=int(wrong.sum()), hazards=len(wrong))


def _changes(findings: Findings) -> Iterator[str]:
    found = findings.assessment
    for each in (each for each in found.errors if each.alert is not None):
        before, after = each.before.mean(), each.after.mean()
        if describe(each.name).higher_is_better:
            before, after = 1 - before, 1 - after
        if each.name in findings.promised:
            before = findings.promised[each.name].mean
        rates = {"before": _shown(each.name, before), "after": _shown(each.name, after)}
        yield _say("worse", metric=_say(each.name), start=findings.moment(each.start), **rates)
    for each in (each for each in found.values if each.alert is not None):
        yield _moved(each, findings)
    factors = found.off_scale | {findings.schema.target: found.outcome_factor or 0}
    for name, factor in factors.items():
        if factor:
            yield _say("off_scale", column=name, factor=_reading(factor))
    for each in (each for each in found.gaps if each.alert is not None):
        rates = {"before": each.before.mean(), "after": each.after.mean()}
        yield _say("gaps", column=each.name, start=findings.moment(each.start), **rates)


def _moved(each: Watched, findings: Findings) -> str:
    facts = {"column": each.name, "start": findings.moment(each.start)}
    if each.name in findings.schema.categories or not len(each.before):
        return _say("other_labels", **facts)
    before, after = (np.quantile(part, [0.1, 0.5, 0.9]) for part in (each.before, each.after))
    if abs(after[1] - before[1]) < 0.1 * max(np.ptp(before), np.ptp(after)):
        ends = zip(("was_low", "was_high", "low", "high"), (*before[::2], *after[::2]), strict=True)
        return _say("spread", **facts, **{name: _reading(end) for name, end in ends})
    moved = _say("moved", **facts, before=_reading(before[1]), after=_reading(after[1]))
    if each.unit_factor:
        return f"{moved} {_say('factor', factor=_reading(each.unit_factor))}"
    return moved


def _indicators_table(findings: Findings) -> ReportTable:
    found, rows = findings.assessment, []
    for each, gaps in zip(found.values, found.gaps, strict=True):
        coded = each.name in findings.schema.categories
        typical = [
            _reading(np.median(part)) if len(part) and not coded else ""
            for part in (each.before, each.after)
        ]
        alerts = [row for row in (each.alert, gaps.alert) if row is not None]
        rows.append([each.name, *typical, findings.moment(min(alerts)) if alerts else ""])
    header = [_say(key) for key in ("indicator", "typical_before", "typical_now", "first_alert")]
    return ReportTable(header, rows, highlight=[n for n, row in enumerate(rows) if row[-1]])


def _peak(each: Watched) -> float:
    return float(each.change.evidence.max(initial=0))


def _shown(metric: str, value: float) -> str:
    return number(value) if metric in ("mae", "rmse") else f"{value:.0%}"


def _reading(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


def _say(name: str, /, **facts: object) -> Notice:
    return Notice(f"monitor.{name}", **facts)
