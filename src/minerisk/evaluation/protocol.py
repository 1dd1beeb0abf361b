"""How a recipe is to be evaluated: the `eval` section of a config."""

from dataclasses import dataclass, replace
from typing import Annotated

from minerisk.errors import InputError
from minerisk.keys import Count, Share, Switch, at_least
from minerisk.notices import Notice
from minerisk.tables.dataset import Dataset
from minerisk.tables.spec import OptionalName

# A larger table gives a steady score from fewer splits, and each of them costs more.
REPEATS_UP_TO = {300: 50, 1000: 20, 5000: 10}
FEWEST_REPEATS = 4


@dataclass(frozen=True)
class Protocol:
    """The `eval.*` keys.

    Parameters
    ----------
    repeats : int, optional
        The number of outer splits. By default, fewer for a larger table.
    test_size : float
        The share of the rows, or of the groups, that each split holds out.
    folds : int
        The inner folds, for tuning and calibration.
    fewer_folds : bool
        Whether tuning may use fewer folds when a class has fewer rows than that.
    unseen_groups : bool
        In time order, whether the tested groups are also kept out of training.
    test_path : str, optional
        A labelled file on which the final model is also scored.

    Examples
    --------
    >>> Protocol(repeats=10).test_size
    0.3
    """

    repeats: Count | None = None
    test_size: Share = 0.3
    folds: Annotated[int, at_least(2)] = 5
    fewer_folds: Switch = True
    unseen_groups: Switch = True
    test_path: OptionalName = None

    def applied_to(self, data: Dataset) -> Dataset:
        if self.unseen_groups or data.groups is None:
            return data
        if data.times is None and data.schema.group is None:
            return data
        if data.times is None:
            raise InputError(
                "eval.unseen_groups=false tests later rows of known groups, so it needs data.time."
            )
        notice = Notice("columns.known_groups", column=data.group_column)
        return replace(data, groups=None, series=data.groups).noting(notice)

    def repeats_for(self, data: Dataset) -> int:
        if self.repeats is not None:
            return self.repeats
        if data.times is not None:
            # With groups too, each period tests only some of them.
            return 1 if data.groups is None else FEWEST_REPEATS
        fitting = (repeats for rows, repeats in REPEATS_UP_TO.items() if len(data.y) <= rows)
        return next(fitting, FEWEST_REPEATS)
