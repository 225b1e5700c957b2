"""Array arithmetic that the statistics share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from gx_calibration.tally import Floats

_MOST_STEPS = 100


def divide(numerator: Any, denominator: Any) -> Floats:
    """A quotient that is NaN, without a warning, where the denominator is not positive."""
    with np.errstate(all="ignore"):
        return np.where(denominator > 0, np.true_divide(numerator, denominator), np.nan)


def critical_z(alpha: float) -> float:
    return float(-special.ndtri(alpha / 2))


def solve_rising(function: Callable[[Floats], tuple[Floats, Floats]], start: Floats, reach: float = 750.0) -> Floats:
    """The roots of rising functions that give their value and slope: Newton's steps, kept inside a bracket."""
    root, low, high = start, np.full_like(start, -reach), np.full_like(start, reach)
    for _ in range(_MOST_STEPS):
        with np.errstate(all="ignore"):
            value, slope = function(root)
            step = np.where(value == 0, 0.0, value / slope)
        low, high = np.where(value < 0, root, low), np.where(value > 0, root, high)
        is_close = np.abs(step) <= 1e-11
        root = np.where(is_close | ((root - step > low) & (root - step < high)), root - step, (low + high) / 2)
        if (is_close | (high - low <= 1e-11)).all():
            break
    return root


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment.

    >>> holm(np.array([0.01, 0.04, 0.03])).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
