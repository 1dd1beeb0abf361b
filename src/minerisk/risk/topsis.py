"""TOPSIS closeness, with bounds, weights and bands frozen when it is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Bools, Floats, Ints
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.risk.ahp import AHPWeights, ahp_weights, numbered
from minerisk.risk.closeness import Topsis, closeness_of, distances
from minerisk.risk.grades import even_cuts, grade_names, quantile_cuts
from minerisk.risk.scale import Scale
from minerisk.risk.weights import COMBINATIONS, WEIGHTINGS, choose, combine_weights, normalised


class TopsisScorer(BaseEstimator):
    """Scores each site from 0, the safest on every indicator, to 1, the worst on every one.

    A site scores the same alone or among others. The score is not a probability, and without
    `standards` it is relative to the fitted sites.

    Parameters
    ----------
    directions : "raises" or "lowers" for each indicator, as its value grows; a list in column
        order, or a mapping by name. None means that every indicator raises the risk.
    standards : in place of `directions`, each indicator's `(safest, worst)` values by name, or
        `(safest, worst, safest_above)` if its risk peaks in the middle. Nothing is then learned
        from the sites: the data weigh the indicators equally.
    judgements : a pairwise matrix in column order, or `AHPWeights`, matched by name where the
        indicators have names; inconsistent ones are refused. Or judged weights in column order.
    weighting : how the data weigh the indicators: "anti_entropy", "entropy" or "equal". Or fixed
        weights, one for each indicator.
    combination : how those join the judged weights: "product" or "geometric".
    grades : the bands' names, from the safest up. By default low, medium and high.
    cuts : the closeness at which each band above the lowest starts. None takes quantiles of the
        fitted sites, or under standards equal steps from 0 to 1.

    Attributes
    ----------
    indicators_, lowers_ : the indicators' names, and which of them lower the risk.
    minimum_, maximum_ : the ends of the scale. New values are clipped to them.
    pairwise_ : the judgements in column order, or None. `judged()` gives their weights.
    data_weights_, weights_ : the weights from the data, and those that are used.
    grades_, cuts_ : the bands, and where each above the lowest starts.
    notices_ : constant indicators, and any that takes over half of the weight.

    Examples
    --------
    >>> scorer = TopsisScorer(standards={"rock_temperature": (20, 50), "advance_speed": (6, 1)})
    >>> closeness = scorer.fit_predict([[26, 5], [44, 2]])
    >>> closeness.round(2).tolist(), scorer.band(closeness).tolist()
    ([0.2, 0.8], ['low', 'high'])
    """

    def __init__(
        self,
        directions: Sequence[str] | Mapping[str, str] | None = None,
        *,
        standards: Mapping[str, Sequence[float]] | None = None,
        judgements: ArrayLike | AHPWeights | None = None,
        weighting: str | Sequence[float] = "anti_entropy",
        combination: str = "product",
        grades: Sequence[str] | None = None,
        cuts: Sequence[float] | None = None,
    ) -> None:
        self.directions = directions
        self.standards = standards
        self.judgements = judgements
        self.weighting = weighting
        self.combination = combination
        self.grades = grades
        self.cuts = cuts

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self.fit_predict(X)
        return self

    def fit_predict(self, X: ArrayLike, y: None = None) -> Floats:
        fewest = 1 if self.standards else 2
        # Column-major: every step works down one indicator at a time.
        values = validate_data(
            self, X, dtype=np.float64, order="F", copy=True, ensure_min_samples=fewest
        )
        choose("combination", self.combination, COMBINATIONS)
        bands = len(grade_names(self.grades, self.cuts))
        self.indicators_, self.lowers_ = self._oriented()
        if self.standards:
            self.minimum_, self.maximum_ = self.scale_.low, self.scale_.high
        else:
            self.minimum_, self.maximum_ = values.min(axis=0), values.max(axis=0)
        scaled = self.scale_.apply(values, out=values)
        self.data_weights_ = self.weights_ = self._data_weights(scaled)
        self.pairwise_, judged = self._judgements()
        if judged is not None:
            self.weights_ = combine_weights(self.weights_, judged, self.combination)
        closeness = closeness_of(scaled, self.weights_)
        if self.cuts is not None:
            self.cuts_ = np.array(self.cuts, dtype=float)
        else:
            self.cuts_ = even_cuts(bands) if self.standards else quantile_cuts(closeness, bands)
        return closeness

    @property
    def scale_(self) -> Scale:
        if self.standards:
            return Scale.of_standards({name: self.standards[name] for name in self.indicators_})
        return Scale.of_ranges(self.minimum_, self.maximum_, self.lowers_)

    @property
    def grades_(self) -> tuple[str, ...]:
        return grade_names(self.grades, self.cuts_.tolist())

    @property
    def notices_(self) -> tuple[Notice, ...]:
        varies, names = self.scale_.varies, self.indicators_
        notices = [Notice("risk.constant", column=names[i]) for i in np.flatnonzero(~varies)]
        used, data = self.weights_, self.data_weights_
        # Of two indicators, one nearly always has over half.
        if self.standards or varies.sum() <= 2:
            return tuple(notices)
        if used.max() > 0.5:
            cause = "values" if data[used.argmax()] > 0.5 else "judgements"
            notices.append(
                Notice(f"risk.heavy_by_{cause}", column=names[used.argmax()], share=used.max())
            )
        elif data.max() > 0.5:
            notices.append(
                Notice("risk.heavy_in_data", column=names[data.argmax()], share=data.max())
            )
        return tuple(notices)

    def predict(self, X: ArrayLike) -> Floats:
        """The closeness of each site to the most dangerous one imaginable within the range."""
        return closeness_of(self.scale(X), self.weights_)

    def judged(self) -> AHPWeights | None:
        """The weights from the judgements and their consistency, if any were given."""
        if self.pairwise_ is None:
            return None
        method = self.judgements.method if isinstance(self.judgements, AHPWeights) else None
        return ahp_weights(self.pairwise_, self.indicators_, method or "geometric_mean")

    def scale(self, X: ArrayLike) -> Floats:
        """Each value from 0, the safest, to 1, the most dangerous."""
        values = self._validated(X)
        return self.scale_.apply(values)

    def distances(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """Each site's weighted distance from the safest point, and from the most dangerous."""
        return distances(self.scale(X), self.weights_)

    def contributions(self, X: ArrayLike) -> Floats:
        """The closeness, split among the indicators by their part in the distance from safety."""
        values = self._validated(X)
        return self.frozen().contributions(values)

    def out_of_range(self, X: ArrayLike) -> Bools:
        """The cells that were clipped to the fitted range, so that the score hides their excess."""
        values = self._validated(X)
        return self.frozen().out_of_range(values)

    def level(self, closeness: ArrayLike) -> Ints:
        """Each score's place in `grades_`. A score on a cut takes the higher band."""
        return self.frozen().level(closeness)

    def band(self, closeness: ArrayLike) -> NDArray[np.str_]:
        """Each score's band, by name."""
        return np.array(self.grades_)[self.level(closeness)]

    def frozen(self) -> Topsis:
        """What was learned, as a record that needs no scikit-learn."""
        check_is_fitted(self)
        absolute = bool(self.standards)
        return Topsis(
            self.indicators_, self.scale_, self.weights_, self.grades_, self.cuts_, absolute
        )

    def _validated(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, order="F", reset=False)

    def _oriented(self) -> tuple[tuple[str, ...], Bools]:
        count, directions = self.n_features_in_, self.directions
        if self.standards:
            if directions is not None:
                raise InputError("standards give each indicator's direction: leave directions out.")
            lowering = Scale.of_standards(self.standards).lowers
            words = np.where(lowering, "lowers", "raises").tolist()
            directions = dict(zip(self.standards, words, strict=True))
        names = tuple(getattr(self, "feature_names_in_", ()))
        if isinstance(directions, Mapping):
            names = names or tuple(directions)
            _require_same(names, tuple(directions), "direction")
            directions = [directions[name] for name in names]
        elif directions is None:
            directions = ["raises"] * count
        if len(directions) != count:
            raise InputError(f"There are {count} indicators, but {len(directions)} directions.")
        names = names or numbered(count)
        lowers = [
            choose(f"The direction of {name}", direction, {"raises": False, "lowers": True})
            for name, direction in zip(names, directions, strict=True)
        ]
        return names, np.array(lowers)

    def _data_weights(self, scaled: Floats) -> Floats:
        if isinstance(self.weighting, str):
            weigh = choose("weighting", self.weighting, WEIGHTINGS)
            # Weights from this month's sites would move the scale on which months are compared.
            return normalised(np.ones(self.n_features_in_)) if self.standards else weigh(scaled)
        fixed = np.asarray(self.weighting, dtype=float)
        if fixed.shape != (self.n_features_in_,) or not (np.isfinite(fixed) & (fixed >= 0)).all():
            raise InputError(
                f"weighting must be one of {', '.join(WEIGHTINGS)}, or {self.n_features_in_} "
                "weights, none negative."
            )
        return normalised(fixed * self.scale_.varies)

    def _judgements(self) -> tuple[Floats | None, Floats | None]:
        """The pairwise matrix if there is one, and the judged weights, in column order."""
        judged, names = self.judgements, self.indicators_
        if judged is None:
            return None, None
        if not isinstance(judged, AHPWeights):
            if np.shape(judged) == (len(names),) and np.greater(judged, 0).all():
                return None, np.array(judged, dtype=float)
            judged = ahp_weights(judged)
        if len(judged.names) == len(names) and numbered(len(names)) in (names, judged.names):
            judged = replace(judged, names=names)
        _require_same(names, judged.names, "judgement")
        judged.require_consistent()
        ordered = judged.among(names)
        return ordered.matrix, ordered.weights


def _require_same(indicators: Sequence[str], given: Sequence[str], what: str) -> None:
    if unknown := [name for name in given if name not in indicators]:
        raise InputError(
            f"There is a {what} for {', '.join(unknown)}, but the indicators are "
            f"{', '.join(indicators)}."
        )
    if missing := [name for name in indicators if name not in given]:
        raise InputError(f"There is no {what} for {', '.join(missing)}.")
