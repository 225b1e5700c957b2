"""Observed over expected for many groups at once, by the test that fits the data's design."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gx_calibration.stats import binary, poisson, robust
from gx_calibration.stats.arrays import divide
from gx_calibration.stats.inference import Inference
from gx_calibration.tally import Floats, Sums


@dataclass(frozen=True)
class Design:
    is_binary: bool
    variance: Literal["model", "weighted", "clustered"]
    alpha: float


@dataclass(frozen=True)
class Ratios:
    """Ratios with their intervals. All three are NaN where nothing is expected."""

    observed: Floats
    expected: Floats
    ratio: Floats
    low: Floats
    high: Floats

    @staticmethod
    def of(observed: Floats, expected: Floats, low: Floats, high: Floats) -> "Ratios":
        return Ratios(observed, expected, *(divide(total, expected) for total in (observed, low, high)))

    def of_non_events(self, size: Floats) -> "Ratios":
        """The same comparison for what did not happen: (n − O)/(n − E)."""
        low, high = (np.maximum(size - limit * self.expected, 0) for limit in (self.high, self.low))
        return Ratios.of(size - self.observed, np.maximum(size - self.expected, 0), low, high)


@dataclass(frozen=True)
class Estimates:
    events: Ratios
    p_value: Floats
    # The expected total, or under robust variance the one that plain rows with as much information would have.
    information: Floats


def estimate(sums: Sums, design: Design) -> Estimates:
    """The ratio, test and interval of each group."""
    observed, expected = sums["observed"], sums["expected"]
    information = expected
    if design.variance == "model":
        p_value, low, high = _infer_from_model(observed, sums, design)
    else:
        clustered, spread = design.variance == "clustered", _spread(sums, design)
        # Where events are the rule it is too many of them, not too few, that shrinks the residuals.
        always_floored = clustered | (design.is_binary & (expected > sums["size"] / 2))
        p_value, low, high = spread.infer(observed, expected, design.alpha, always_floored)
        chance = robust.chance_spread(sums, spread, clustered=clustered)
        information = robust.effective_expected(sums, chance, clustered=clustered)
    return Estimates(Ratios.of(observed, expected, low, high), np.where(expected > 0, p_value, np.nan), information)


def best_case(sums: Sums, design: Design) -> Ratios:
    """The interval that each group would have if exactly its expected total had been observed."""
    expected = sums["expected"]
    if design.variance == "model":
        _, low, high = _infer_from_model(expected, sums, design)
    else:
        chance = robust.chance_spread(sums, _spread(sums, design), clustered=design.variance == "clustered")
        _, low, high = chance.infer(expected, expected, design.alpha, True)
    return Ratios.of(expected, expected, low, high)


def _infer_from_model(observed: Floats, sums: Sums, design: Design) -> Inference:
    if design.is_binary:
        return binary.infer(observed, sums.banded["n"], sums.banded["expected"], design.alpha)
    return poisson.infer(observed, sums["expected"], design.alpha)


def _spread(sums: Sums, design: Design) -> robust.Spread:
    return robust.clustered_spread(sums) if design.variance == "clustered" else robust.weighted_spread(sums)


def impossible_outcomes(sums: Sums, design: Design) -> Floats:
    """Events where none was expected, and for binary outcomes, non-events at a risk of 1."""
    events = sums.banded["observed"]
    return events[:, 0] + (sums.banded["size"][:, -1] - events[:, -1] if design.is_binary else 0.0)
