"""The TOPSIS closeness as a target for a model to learn."""

from minerisk.arrays import Floats
from minerisk.impute import MCMCImputer
from minerisk.risk.fitting import fit_sites
from minerisk.risk.spec import RiskSpec, indicator_columns
from minerisk.tables import Table


def closeness_target(
    table: Table, risk: RiskSpec, orders: dict[str, tuple[str, ...]] | None = None
) -> Floats:
    """Each row's closeness, as `minerisk score` gives it; NaN if nothing was measured."""
    columns = indicator_columns(table, risk, orders or {})
    fitted = fit_sites(table, columns, risk, MCMCImputer(random_state=0))
    return fitted.model.score(fitted.readings)["prediction"].to_numpy()
