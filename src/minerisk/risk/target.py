"""The TOPSIS closeness as a target for a model to learn."""

from minerisk.arrays import Floats
from minerisk.impute import MCMCImputer
from minerisk.risk.assessment import assess
from minerisk.risk.spec import Columns, RiskSpec
from minerisk.tables import Table


def closeness_target(table: Table, risk: RiskSpec) -> Floats:
    """Each row's closeness, as `minerisk score` gives it; NaN if nothing was measured."""
    columns = Columns(risk.directions(table))
    assessment = assess(table, columns, risk, MCMCImputer(random_state=0), seed=0)
    return assessment.ranking["closeness"].sort_index().to_numpy()
