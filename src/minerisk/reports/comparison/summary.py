"""A comparison for programs: comparison.json, and its tables as CSV files."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from minerisk.evaluation.effects import Effect
from minerisk.evaluation.leaderboard import Pair, Standing
from minerisk.evaluation.ranks import MeanRanks
from minerisk.reports.comparison.factors import advice
from minerisk.reports.comparison.text import RankedSet, cautions, findings
from minerisk.tables.writing import write_table

# With the columns that each has when it is empty.
_TABLES = {
    "leaderboard": (),
    "pairs": ("a", "b"),
    "effects": ("factor", "level", "effect", "low", "high"),
}
SUMMARY_FILES = ("comparison.json", *(f"{name}.csv" for name in _TABLES))


def summarise(
    sets: Sequence[RankedSet], across: MeanRanks | None, choices: Mapping[str, Mapping[str, object]]
) -> dict[str, Any]:
    """What `comparison.json` holds. `choices` has each run's option in each group, by its id."""
    return {
        "sets": [
            {"set": ranked.title, "metric": ranked.board.metric, "findings": findings(ranked)}
            | {"advice": advice(ranked), "cautions": cautions(ranked), **ranked.references}
            for ranked in sets
        ],
        "leaderboard": [
            _standing_row(ranked, standing, choices[standing.run.id])
            for ranked in sets
            for standing in ranked.board.standings
        ],
        "pairs": [_pair_row(ranked, pair) for ranked in sets for pair in ranked.board.pairs],
        "effects": [
            _effect_row(ranked, effect)
            for ranked in sets
            for own in ranked.effects.factors.values()
            for effect in own
        ],
        "interactions": [
            _effect_row(ranked, effect) for ranked in sets for effect in ranked.effects.interactions
        ],
        "across_data_sets": across and asdict(across),
    }


def _standing_row(
    ranked: RankedSet, standing: Standing, choices: Mapping[str, object]
) -> dict[str, Any]:
    run = standing.run
    return {
        "run_id": run.id,
        "set": ranked.title,
        "rank": standing.rank,
        "label": run.label,
        **choices,
        "metric": ranked.board.metric,
        "score": run.score.mean,
        "low": _finite(run.score.low),
        "high": _finite(run.score.high),
        "missed_hazard_rate": run.missed_hazard_rate,
        "p_vs_best": standing.p_vs_best,
        "worse_than_best": standing.worse_than_best,
        **{f"p_vs_{name}": skill.p_value for name, skill in standing.skill.items()},
        "has_skill": standing.has_skill,
        "link": ranked.links[run.id],
    }


def _pair_row(ranked: RankedSet, pair: Pair) -> dict[str, Any]:
    row: dict[str, Any] = {"a": pair.a.id, "b": pair.b.id, "set": ranked.title}
    row |= {"a_label": pair.a.label, "b_label": pair.b.label}
    row |= {"difference": pair.a.score.mean - pair.b.score.mean, "verdict": pair.adjusted.verdict}
    for name in ("dm", "wilcoxon", "t"):
        raw, adjusted = getattr(pair.raw, name), getattr(pair.adjusted, name)
        row[f"{name}_statistic"] = raw and _finite(raw.statistic)
        row[f"{name}_p"] = adjusted and adjusted.p_value
        row[f"{name}_p_unadjusted"] = raw and raw.p_value
    return row | {"dm_horizon": pair.raw.dm.horizon, "chance_a_better": pair.raw.chance_a_is_better}


def _effect_row(ranked: RankedSet, effect: Effect) -> dict[str, Any]:
    return {
        "factor": " × ".join(effect.levels),
        "level": " × ".join(effect.levels.values()),
        "effect": effect.effect,
        "low": _finite(effect.low),
        "high": _finite(effect.high),
        "metric": ranked.board.metric,
        "set": ranked.title,
    }


def _finite(value: float) -> float | None:
    """JSON has no infinity."""
    return value if math.isfinite(value) else None


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    """Write it as JSON, and its main lists as CSV files."""
    text = json.dumps(summary, indent=2, ensure_ascii=False)
    (folder / "comparison.json").write_text(text + "\n", encoding="utf-8", newline="\n")
    for name, columns in _TABLES.items():
        write_table(
            pd.DataFrame(summary[name] or dict.fromkeys(columns, ())), folder / f"{name}.csv"
        )
