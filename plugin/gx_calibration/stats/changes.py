"""Whether an estimate differs between two independent cohorts by more than chance."""

import numpy as np
from scipy import special

from gx_calibration.stats.arrays import critical_z, divide
from gx_calibration.tally import Floats


def change_p_values(earlier: Floats, later: Floats, earlier_alpha: float, later_alpha: float) -> Floats:
    """Two-sided p-values from rows of (estimate, low, high), and NaN where an interval is lacking.

    Each variance is recovered from the side of its interval that faces the other estimate, so skewed intervals,
    and those that allow for weights or clusters, keep their meaning.
    """
    difference = later[:, 0] - earlier[:, 0]
    has_risen = difference > 0
    earlier_reach = np.where(has_risen, earlier[:, 2], earlier[:, 1]) - earlier[:, 0]
    later_reach = np.where(has_risen, later[:, 1], later[:, 2]) - later[:, 0]
    error = np.hypot(earlier_reach / critical_z(earlier_alpha), later_reach / critical_z(later_alpha))
    return np.asarray(2 * special.ndtr(-np.abs(divide(difference, error))))
