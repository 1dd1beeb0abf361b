"""`minerisk score`: rank sites by TOPSIS closeness, and log the frozen scorer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from minerisk.config.compose import (
    Config,
    load_config,
)
from minerisk.config.overrides import with_own_table
from minerisk.config.recipe import build_step
from minerisk.config.schema import ScoreConfig
from minerisk.estimators import seeded
from minerisk.keys import checked
from minerisk.persistence.model_format import check_storable
from minerisk.reports.score.report import FIGURES, write_score_report
from minerisk.risk.assessment import Assessment, assess
from minerisk.risk.spec import choose_columns
from minerisk.risk.steps import TABLES, result_tables
from minerisk.tables import load_table, write_table
from minerisk.tables.verdicts import VERDICTS
from minerisk.tracking import Store
from minerisk.tracking.outputs import parameters, run_output, run_results

logger = logging.getLogger(__name__)

FILES = ("report.html", *(f"{n}.csv" for n in TABLES), *(f"{n}.svg" for n in FIGURES))


@dataclass(frozen=True)
class Scored:
    assessment: Assessment
    run_id: str
    folder: Path


def score_config(overrides: Sequence[str]) -> Config:
    """A file named without a `data` option is the user's own, so it inherits no judgements."""
    return load_config("score", with_own_table(overrides, "data.path"))


def score(config: Config) -> Scored:
    """Score the config's table, log the scorer, and write the results to `output`."""
    keys: ScoreConfig = checked(ScoreConfig, config)
    data, risk = keys.data, keys.risk
    imputer = seeded(build_step(config["imputer"], "imputer"), config["seed"])
    check_storable(imputer)
    output = run_output(config, FILES)
    table = load_table(data, keep_codes=True)
    assessment = assess(table, choose_columns(table, data, risk), risk, imputer, config["seed"])
    for notice in assessment.notices:
        logger.warning(notice)

    name, choices, metrics = str(data.name), config["choices"], _metrics(assessment)
    store = Store.open()
    steps = ["standards"] if risk.standards else [choices["imputer"], risk.weighting]
    steps += ["ahp", "topsis"] if assessment.panel else ["topsis"]
    tags = {"data_name": name, "data_md5": table.source.md5}
    with store.start_run(
        name, "-".join(steps), "score", params=parameters(config), tags=tags
    ) as run:
        run.log_dataset(name, table.source, table.frame)
        run.log_model(assessment.model)
        with run_results(run, output, config, metrics) as files:
            for title, frame in result_tables(assessment).items():
                write_table(frame, files / f"{title}.csv")
            write_score_report(files, assessment, name, choices["imputer"], run.id)
    return Scored(assessment, run.id, output.folder)


def _metrics(assessment: Assessment) -> dict[str, float]:
    scorer, ranked, panel = assessment.scorer, assessment.ranked, assessment.panel
    metrics = {
        "n_rows": int(assessment.ranking["closeness"].count()),
        "n_sites": len(ranked),
        "n_indicators": len(scorer.indicators_),
        "n_experts": len(panel.experts) if panel else 0,
        **{f"n_{name}": int((assessment.current["verdict"] == name).sum()) for name in VERDICTS},
        "top_closeness": float(ranked["closeness"].iloc[0]),
        "top_rank_held": float(assessment.stability.held[0]),
        "mean_rank_held": float(assessment.stability.held.mean()),
    }
    for level, band in enumerate(scorer.grades_):
        # MLflow refuses many of the characters that a user's own names may hold.
        key = band if band in ("low", "medium", "high") else f"grade_{level + 1}"
        metrics[f"n_{key}"] = int((ranked["band"] == band).sum())
        if level:
            metrics[f"cut_{key}"] = float(scorer.cuts_[level - 1])
    if assessment.trends:
        metrics["n_rose"] = int((assessment.trends.latest["trend"] == "rose").sum())
    if panel:
        metrics["consistency_ratio"] = panel.pooled.consistency_ratio
    return metrics
