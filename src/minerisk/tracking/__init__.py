"""The MLflow store and its runs. Importing this does not import MLflow."""

from minerisk.tracking.connection import StoreError
from minerisk.tracking.runs import ActiveRun, Kind, RunInfo, safe_name
from minerisk.tracking.store import Store

__all__ = ["ActiveRun", "Kind", "RunInfo", "Store", "StoreError", "safe_name"]
