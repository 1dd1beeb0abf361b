"""Ranks sites by risk: weights from the data and from judgements, combined, then TOPSIS."""

from typing import TYPE_CHECKING, Any

from minerisk.risk.ahp import AHPWeights, ahp_weights, pool_judgements
from minerisk.risk.goaf import air_leakage_intensity, floating_coal_thickness
from minerisk.risk.hierarchy import Hierarchy
from minerisk.risk.ranks import RankStability, rank_sites, rank_stability
from minerisk.risk.weights import anti_entropy_weights, combine_weights, entropy_weights

if TYPE_CHECKING:
    from minerisk.risk.topsis import TopsisScorer

__all__ = [
    "AHPWeights",
    "Hierarchy",
    "RankStability",
    "TopsisScorer",
    "ahp_weights",
    "air_leakage_intensity",
    "anti_entropy_weights",
    "combine_weights",
    "entropy_weights",
    "floating_coal_thickness",
    "pool_judgements",
    "rank_sites",
    "rank_stability",
]


def __getattr__(name: str) -> Any:
    """The estimator is imported on first use, since a stored scorer needs no scikit-learn."""
    if name != "TopsisScorer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from minerisk.risk.topsis import TopsisScorer

    return TopsisScorer
