"""The calibration intercept and slope, and the dispersion of counts."""

from dataclasses import dataclass

import numpy as np

from gx_calibration.stats.arrays import divide
from gx_calibration.stats.regression import fit, link
from gx_calibration.tally import Floats, Scores


@dataclass(frozen=True)
class Recalibration:
    """Estimates by group. `obstacle` says why a group has no slope, and is empty where it has one."""

    intercept: Floats
    intercept_se: Floats
    slope: Floats
    slope_se: Floats
    obstacle: list[str]


def finite_cells(scores: Scores, is_binary: bool) -> Scores:
    """The cells whose score has a logarithm or log-odds."""
    finite = (scores.score > 0) & (scores.score < (1 if is_binary else np.inf))
    return scores if finite.all() else scores.take(finite)


def recalibrate(scores: Scores, is_binary: bool) -> Recalibration:
    """Regress outcomes on the log-odds or log rate: once with the slope held at 1, and once with it free."""
    cells = finite_cells(scores, is_binary)
    linear = link(cells.score, is_binary)
    size, events, expected = cells.total(cells.size), cells.total(cells.observed), cells.total(cells.size * cells.score)
    no_events, only_events = events <= 0, is_binary & (events >= size * (1 - 1e-12))
    with np.errstate(all="ignore"):
        pooled = link(events / size, is_binary)
        guess = np.where(no_events | only_events, np.nan, pooled - link(expected / size, is_binary))
    held = fit(cells, [], linear, np.where(np.isinf(guess), 0, guess)[:, None], is_binary)
    intercept = held.coefficients[:, 0]

    least, greatest = cells.reduce(np.minimum, linear, 0.0), cells.reduce(np.maximum, linear, 0.0)
    width, centre = greatest - least, np.nan_to_num(divide(cells.total(cells.size * linear), size))
    obstacles = {
        "there are no events": no_events,
        "there are only events": only_events,
        "the predictions are constant": width <= 1e-12 * np.maximum(np.abs(centre), 1),
        "the predictions separate the outcomes completely": _is_separated(cells, linear, least, greatest, is_binary),
    }
    is_blocked = np.logical_or.reduce(list(obstacles.values()))
    # Centred and scaled, so that a narrow range of risk is as well conditioned as a wide one.
    unit = np.where(is_blocked, 1.0, width)
    term = (linear - cells.spread(centre)) / cells.spread(unit)
    start = np.where(is_blocked[:, None], np.nan, np.column_stack([intercept + centre, unit]))
    # Predictions far more extreme than any slope near 1 would fit are a worse start than none at all.
    is_extreme = ~is_blocked & (np.isnan(intercept) | (width > 20))
    start[is_extreme] = np.column_stack([pooled, np.zeros_like(pooled)])[is_extreme]
    free = fit(cells, [term], 0.0, start, is_binary)
    slope = free.coefficients[:, 1] / unit
    obstacle = np.select([*obstacles.values(), np.isnan(slope)], [*obstacles, "the fit did not converge"], "")
    slope_se = np.sqrt(np.maximum(free.covariance[:, 1, 1], 0)) / unit
    return Recalibration(intercept, np.sqrt(held.covariance[:, 0, 0]), slope, slope_se, obstacle.tolist())


def _is_separated(cells: Scores, linear: Floats, least: Floats, greatest: Floats, is_binary: bool) -> Floats:
    """Whether the likelihood keeps rising with the slope, so that there is no estimate."""

    def extent(present: Floats) -> tuple[Floats, Floats]:
        masked = np.where(present > 0, linear, np.nan)
        return cells.reduce(np.fmin, masked, np.nan), cells.reduce(np.fmax, masked, np.nan)

    lowest_event, highest_event = extent(cells.observed)
    lowest_other, highest_other = extent(cells.size - cells.observed) if is_binary else (least, greatest)
    return np.asarray((lowest_event >= highest_other) | (highest_event <= lowest_other))


def dispersion(scores: Scores) -> tuple[Floats, Floats]:
    """Pearson's dispersion of counts about their predictions scaled to the group's ratio, and its null error."""
    sums = scores.by_group
    events, expected = scores.total(scores.observed), scores.total(scores.size * scores.score)
    rows, ratio = sums["predicted_rows"], divide(events, expected)
    statistic = np.maximum(divide(sums["pearson"], ratio) - events, 0) * divide(rows, sums["predicted_size"])
    null_variance = 2 * rows + divide(sums["pearson_variance"] - 2 * rows, ratio)
    return divide(statistic, rows - 1), divide(np.sqrt(null_variance), rows - 1)
