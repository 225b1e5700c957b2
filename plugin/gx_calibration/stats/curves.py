"""The points of the calibration, ROC and decision curves of one group. None of them describes a single row."""

from typing import Any

import numpy as np

from gx_calibration.stats.arrays import critical_z
from gx_calibration.stats.recalibration import finite_cells
from gx_calibration.stats.regression import fit, inverse_link, link
from gx_calibration.tally import Floats, Scores

Points = dict[str, list[float]]

_POINTS = 40
_SMOOTHED_BINS = 400
# The spline's knots, as quantiles of the predictions: Harrell's choice for three and for four.
_KNOTS = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95)}


def _points(**columns: Any) -> Points:
    return {name: [float(f"{value:.6g}") for value in values.tolist()] for name, values in columns.items()}


def _quantiles(cells: Scores, shares: Any) -> Floats:
    running = np.cumsum(cells.size)
    return np.asarray(cells.score[np.searchsorted(running, np.asarray(shares) * running[-1] * (1 - 1e-9))])


def _pooled(cells: Scores, bins: int) -> Scores:
    """Neighbouring cells merged into at most so many of about equal size."""
    running = np.cumsum(cells.size)
    index = ((running - cells.size / 2) / running[-1] * bins + 1e-7).astype(np.intp)
    size, observed, expected = (
        np.bincount(index, each).astype(float) for each in (cells.size, cells.observed, cells.size * cells.score)
    )
    used = size > 0
    return Scores(1, np.zeros(used.sum(), np.intp), expected[used] / size[used], size[used], observed[used])


def binned(cells: Scores, bins: int) -> Points:
    pooled = _pooled(cells, bins)
    return _points(predicted=pooled.score, observed=pooled.observed / pooled.size)


def spread(cells: Scores) -> Points:
    """A histogram of the predictions, from the 0.5th to the 99.5th percentile."""
    low, high = _quantiles(cells, [0.005, 0.995])
    margin = 0 if high > low * (1 + 1e-6) else max(high, 1e-9) / 50
    # Widened a hair, so that rounding cannot move a round score across an edge.
    span = (low - margin) * (1 - 1e-9), (high + margin) * (1 + 2e-9)
    counts, edges = np.histogram(cells.score, _POINTS, span, weights=cells.size)
    return _points(edges=edges, shares=counts / cells.size.sum())


def smooth(cells: Scores, is_binary: bool, alpha: float | None) -> Points | None:
    """A restricted cubic spline of the outcome on the linear prediction, with a pointwise band if alpha is given."""
    finite = finite_cells(cells, is_binary)
    events = finite.observed.sum()
    rarer = min(events, finite.size.sum() - events) if is_binary else events
    if len(finite.score) < 5 or rarer <= 0:
        return None
    pooled = _pooled(finite, _SMOOTHED_BINS)
    informative = (finite.observed > 0).sum()
    knots = np.unique(link(_quantiles(finite, _KNOTS[4 if informative >= 100 else 3]), is_binary))
    if len(knots) < 2 or informative < 5:
        return None
    start = np.zeros((1, len(knots)))
    start[0, 0] = link(events / finite.size.sum(), is_binary)
    found = fit(pooled, _spline_terms(link(pooled.score, is_binary), knots), 0.0, start, is_binary)
    low, high = _quantiles(finite, [0.005, 0.995])
    predicted = np.linspace(low, high, _POINTS)
    design = np.column_stack([np.ones(_POINTS), *_spline_terms(link(predicted, is_binary), knots)])
    linear = design @ found.coefficients[0]
    curve = {"predicted": predicted, "observed": inverse_link(linear, is_binary)}
    if alpha is not None:
        reach = critical_z(alpha) * np.sqrt(np.abs(np.einsum("pi,ij,pj->p", design, found.covariance[0], design)))
        curve |= {"low": inverse_link(linear - reach, is_binary), "high": inverse_link(linear + reach, is_binary)}
    return _points(**curve) if np.isfinite(list(curve.values())).all() else None


def _spline_terms(linear: Floats, knots: Floats) -> list[Floats]:
    position, knots = ((values - knots[0]) / (knots[-1] - knots[0]) for values in (linear, knots))

    def bend(knot: float) -> Floats:
        return np.asarray((np.maximum(position - knot, 0) ** 3 - np.maximum(position - 1, 0) ** 3) / (1 - knot))

    return [position, *(bend(knot) - bend(knots[-2]) for knot in knots[:-2])]


def roc(cells: Scores) -> Points | None:
    pooled = _pooled(cells, 2 * _POINTS)
    events, others = (np.append(0, np.cumsum(each[::-1])) for each in (pooled.observed, pooled.size - pooled.observed))
    if events[-1] <= 0 or others[-1] <= 0:
        return None
    return _points(false_positive_rate=others / others[-1], true_positive_rate=events / events[-1])


def net_benefit(cells: Scores) -> Points:
    """The benefit per person of acting on risks at or above each threshold, and of acting on everyone."""
    top = min(max(float(_quantiles(cells, 0.995)), 1e-6), 0.95)
    thresholds = np.linspace(top / _POINTS, top, _POINTS)
    odds, first = thresholds / (1 - thresholds), np.searchsorted(cells.score, thresholds * (1 - 1e-9))
    events, others = (
        np.append(np.cumsum(each[::-1])[::-1], 0) / cells.size.sum()
        for each in (cells.observed, cells.size - cells.observed)
    )
    return _points(
        threshold=thresholds, model=events[first] - others[first] * odds, everyone=events[0] - others[0] * odds
    )
