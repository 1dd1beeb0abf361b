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
from minerisk.reports.score.report import write_score_report
from minerisk.risk.assessment import Assessment, assess
from minerisk.risk.spec import choose_columns
from minerisk.tables import load_table, write_table
from minerisk.tracking import Store
from minerisk.tracking.outputs import parameters, run_output, run_results

logger = logging.getLogger(__name__)

_TABLES = """ranking weights filled scaled shares contributions distances pooled_judgements"""
_FIGURES = "ranking drivers weights stability"
FILES = (
    "report.html",
    *(f"{name}.csv" for name in _TABLES.split()),
    *(f"{name}.svg" for name in _FIGURES.split()),
)


@dataclass(frozen=True)
class Scored:
    assessment: Assessment
    run_id: str
    folder: Path


def score_config(overrides: Sequence[str]) -> Config:
    """A file named without a `data` option is the user's own, so it inherits no judgements."""
    return load_config("score", with_own_table(overrides, "data.path"))


def score(config: Config) -> Scored:
    keys = checked(ScoreConfig, config)
    data, risk = keys.data, keys.risk
    imputer = seeded(build_step(config["imputer"], "imputer"), config["seed"])
    check_storable(imputer)
    output = run_output(config, FILES)
    table = load_table(data)
    assessment = assess(table, choose_columns(table, data, risk), risk, imputer, config["seed"])
    for notice in assessment.notices:
        logger.warning(notice)

    name, choices, metrics = str(data.name), config["choices"], _metrics(assessment)
    store = Store.open()
    steps = [choices["imputer"], risk.weighting, *(["ahp"] if assessment.experts else []), "topsis"]
    tags = {"data_name": name, "data_md5": table.source.md5}
    with store.start_run(
        name, "-".join(steps), "score", params=parameters(config), tags=tags
    ) as run:
        run.log_dataset(name, table.source)
        run.log_model(assessment.model)
        with run_results(run, output, config, metrics) as files:
            for title, frame in assessment.tables().items():
                write_table(frame, files / f"{title}.csv")
            write_score_report(files, assessment, name, choices["imputer"], run.id)
    return Scored(assessment, run.id, output.folder)


def _metrics(assessment: Assessment) -> dict[str, float]:
    scorer, ranked = assessment.scorer, assessment.ranked
    metrics = {
        "n_rows": len(ranked),
        "n_indicators": len(scorer.indicators_),
        "n_experts": len(assessment.experts),
        **{f"n_{band}": int((ranked["band"] == band).sum()) for band in scorer.grades_},
        **{
            f"cut_{band}": cut
            for band, cut in zip(scorer.grades_[1:], scorer.cuts_.tolist(), strict=True)
        },
        "top_closeness": float(ranked["closeness"].iloc[0]),
        "top_rank_held": float(assessment.stability.held[0]),
        "mean_rank_held": float(assessment.stability.held.mean()),
    }
    if (judged := scorer.judged()) is not None:
        metrics["consistency_ratio"] = judged.consistency_ratio
    return metrics
