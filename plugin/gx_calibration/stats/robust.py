"""Tests for weighted, clustered and overdispersed data, whose variance is estimated from the residuals.

A residual variance is too small exactly when events are too few, so it is floored at what the model implies.
Without the floor a correct model is rejected many times too often.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from gx_calibration.stats.arrays import divide
from gx_calibration.stats.inference import Inference
from gx_calibration.tally import Flags, Floats, Sums


@dataclass(frozen=True)
class Spread:
    """Variances of a group's observed total: as the residuals show it, and at ratio 1 as a floor."""

    residual: Floats
    floor: Floats
    freedom: Floats

    def infer(self, observed: Floats, expected: Floats, alpha: float, always_floored: Flags | bool) -> Inference:
        """z = (O − E)/√V, with V floored when O < E. The upper limit lets the floor grow with the ratio."""
        floored = np.maximum(self.residual, self.floor)
        variance = np.where((observed < expected) | always_floored | (self.residual <= 0), floored, self.residual)
        z = np.where(
            observed == expected, 0.0, np.nan_to_num(divide(np.abs(observed - expected), np.sqrt(variance)), nan=np.inf)
        )
        critical = -special.stdtrit(self.freedom, alpha / 2)
        half_reach = critical**2 * divide(self.floor, expected) / 2
        score_limit = observed + half_reach + np.sqrt(half_reach * (half_reach + 2 * observed))
        high = np.maximum(observed + critical * np.sqrt(self.residual), score_limit)
        low = np.maximum(observed - critical * np.sqrt(variance), 0.0)
        return Inference(2 * special.stdtr(self.freedom, -z), low, high)


def _squares_about(sums: Sums, ratio: Floats | float) -> Floats:
    """Σ(o − ratio·e)² over the independent units, with what is only rounding error taken as 0."""
    squares = sums["oo"] - 2 * ratio * sums["oe"] + ratio**2 * sums["ee"]
    return np.where(squares > 1e-13 * sums["oo"], squares, 0.0)


def ratio_se(sums: Sums, all_units: float) -> Floats:
    """The linearised standard error of O/E. The factor n/(n − 1) counts the units of the whole data set."""
    squares = _squares_about(sums, divide(sums["observed"], sums["expected"]))
    return divide(np.sqrt(squares * divide(all_units, all_units - 1)), sums["expected"])


def weighted_spread(sums: Sums) -> Spread:
    """For independent weighted rows: V = Σw²(y − p)², floored at Σw²p(1 − p), against the normal distribution."""
    return Spread(_squares_about(sums, 1.0), sums["model_variance"], np.full(len(sums["n"]), np.inf))


def effective_clusters(sums: Sums) -> Floats:
    """How many clusters of equal expected totals would spread the weight as these do."""
    return divide(sums["expected"] ** 2, sums["ee"])


def p_if_independent(sums: Sums) -> Floats:
    """The normal test with the model's own variance, for seeing what a lack of clusters may be hiding."""
    return np.asarray(
        2 * special.ndtr(-divide(np.abs(sums["observed"] - sums["expected"]), np.sqrt(sums["model_variance"])))
    )


def clustered_spread(sums: Sums) -> Spread:
    """For clusters: the variance of their residuals about the mean, against t on the effective number less one.

    Squares about zero would cap z at the root of the number of clusters, and hide any error in a few of them.
    """
    observed, expected, units = sums["observed"], sums["expected"], sums["units"]
    about_zero = _squares_about(sums, 1.0)
    about_mean = np.maximum(about_zero - divide((observed - expected) ** 2, units), 0) * divide(units, units - 1)
    residual = np.where(units > 1, about_mean, about_zero)
    floor = np.fmax(sums["model_variance"], residual * divide(expected, observed))
    freedom = np.fmax(effective_clusters(sums) - 1, 1.0)
    return Spread(residual, floor, freedom)


def chance_spread(sums: Sums, spread: Spread, *, clustered: bool) -> Spread:
    """The spread that would be left if the ratio were 1, which says how much the data could have shown."""
    ratio = divide(sums["observed"], sums["expected"])
    scatter = divide(_squares_about(sums, ratio) * divide(sums["units"], sums["units"] - 1), ratio)
    variance = np.fmax(sums["model_variance"], scatter) if clustered else sums["model_variance"]
    return Spread(variance, variance, spread.freedom)


def effective_expected(sums: Sums, chance: Spread, *, clustered: bool) -> Floats:
    """How many expected events in plain independent rows would carry as much information. One cluster carries none."""
    design_effect = np.fmax(divide(chance.floor, sums["model_variance"]), 1.0)
    effective = divide(sums["expected"] ** 2, sums["poisson_variance"]) / design_effect
    return np.where(clustered & (sums["units"] < 2), 0.0, np.nan_to_num(effective))
