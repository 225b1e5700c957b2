"""Counts: exact Poisson tails and the Garwood interval."""

import numpy as np
from scipy import special

from gx_calibration.stats.inference import Inference
from gx_calibration.tally import Floats


def infer(observed: Floats, expected: Floats, alpha: float) -> Inference:
    """Twice the smaller tail of Poisson(expected), and the means that the same test would not reject.

    >>> [round(float(limit[0]), 3) for limit in infer(np.array([0.0]), np.array([2.0]), 0.05)]
    [0.271, 0.0, 3.689]
    """
    any_events = observed > 0
    events = np.where(any_events, observed, 1.0)
    at_least = np.where(any_events, special.gammainc(events, expected), 1.0)
    at_most = special.gammaincc(observed + 1, expected)
    low = np.where(any_events, special.gammaincinv(events, alpha / 2), 0.0)
    high = np.asarray(special.gammainccinv(observed + 1, alpha / 2), float)
    return Inference(np.minimum(2 * np.minimum(at_least, at_most), 1.0), low, high)
