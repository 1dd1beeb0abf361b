"""Ranks sites by risk: weights from the data and from judgements, combined, then TOPSIS."""

from minerisk.risk.ahp import AHPWeights, ahp_weights, pool_judgements
from minerisk.risk.goaf import air_leakage_intensity, floating_coal_thickness
from minerisk.risk.hierarchy import Hierarchy
from minerisk.risk.ranks import RankStability, rank_sites, rank_stability
from minerisk.risk.topsis import TopsisScorer
from minerisk.risk.weights import anti_entropy_weights, combine_weights, entropy_weights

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
