"""The result that each test of an observed total gives."""

from typing import NamedTuple

from gx_calibration.tally import Floats


class Inference(NamedTuple):
    """A two-sided p-value for "ratio = 1", and the interval that agrees with it, on the scale of event totals."""

    p_value: Floats
    low: Floats
    high: Floats
