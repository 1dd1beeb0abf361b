"""`minerisk score`: rank sites by TOPSIS closeness, and log the frozen scorer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from minerisk.config.compose import (
    Config,
    check_keys,
    load_config,
    output_folder,
    section,
)
from minerisk.config.overrides import with_own_table
from minerisk.config.recipe import build_step
from minerisk.config.settings import check_values, whole
from minerisk.estimators import seeded
from minerisk.persistence.model_format import check_storable
from minerisk.reports.score.report import write_score_report
from minerisk.risk.assessment import Assessment, assess
from minerisk.risk.spec import RiskSpec, choose_columns
from minerisk.risk.topsis import BANDS
from minerisk.tables import DataSpec, load_table, write_table
from minerisk.tracking import Store
from minerisk.tracking.outputs import parameters, run_files

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scored:
    assessment: Assessment
    run_id: str
    folder: Path


def score_config(overrides: Sequence[str]) -> Config:
    """A file named without a `data` option is the user's own, so it inherits no judgements."""
    return load_config("score", with_own_table(overrides, "data.path"))


def score(config: Config) -> Scored:
    check_keys(config, ["data", "imputer", "risk", "seed", "output", "choices"])
    check_values(config, {"seed": whole(0)})
    data, risk = (
        section(DataSpec, config["data"], "data"),
        section(RiskSpec, config["risk"], "risk"),
    )
    imputer = seeded(build_step(config["imputer"], "imputer"), config["seed"])
    check_storable(imputer)
    table = load_table(data)
    assessment = assess(table, choose_columns(table, data, risk), risk, imputer, config["seed"])
    for notice in assessment.notices:
        logger.warning(notice)

    name, choices, metrics = str(data.name), config["choices"], _metrics(assessment)
    folder, store = output_folder(config), Store.open()
    steps = [choices["imputer"], risk.weighting, *(["ahp"] if assessment.experts else []), "topsis"]
    tags = {"data_name": name, "data_md5": table.source.md5}
    inputs = [assessment.source, *(expert.source for expert in assessment.experts)]
    with store.start_run(
        name, "-".join(steps), "score", params=parameters(config), tags=tags
    ) as run:
        run.log_dataset(name, table.source)
        run.log_model(assessment.model)
        with run_files(run, config, metrics, inputs, occasional=["pooled_judgements.csv"]) as files:
            for title, frame in assessment.tables().items():
                write_table(frame, files / f"{title}.csv")
            write_score_report(files, assessment, name, choices["imputer"], run.id)
    return Scored(assessment, run.id, folder)


def _metrics(assessment: Assessment) -> dict[str, float]:
    scorer, ranked = assessment.scorer, assessment.ranked
    metrics = {
        "n_rows": len(ranked),
        "n_indicators": len(scorer.indicators_),
        "n_experts": len(assessment.experts),
        **{f"n_{band}": int((ranked["band"] == band).sum()) for band in BANDS},
        "cut_medium": float(scorer.cuts_[0]),
        "cut_high": float(scorer.cuts_[1]),
        "top_closeness": float(ranked["closeness"].iloc[0]),
        "top_rank_held": float(assessment.stability.held[0]),
        "mean_rank_held": float(assessment.stability.held.mean()),
    }
    if (judged := scorer.judged()) is not None:
        metrics["consistency_ratio"] = judged.consistency_ratio
    return metrics
