"""Comparisons with bounds, which are inclusive and allow for rounding."""

from typing import Any

from gx_calibration.wording import Bounds

ROUNDING = 1e-9


def below(value: Any, bound: float | None) -> Any:
    """For numbers and arrays alike. False where there is no bound, or the value is NaN."""
    return value < (float("-inf") if bound is None else bound - abs(bound) * ROUNDING)


def above(value: Any, bound: float | None) -> Any:
    return value > (float("inf") if bound is None else bound + abs(bound) * ROUNDING)


def spills(low: Any, high: Any, bounds: Bounds) -> Any:
    return below(low, bounds[0]) | above(high, bounds[1])


def beyond(value: Any, bounds: Bounds) -> Any:
    return spills(value, value, bounds)


def reciprocal(bounds: Bounds) -> Bounds:
    """The bounds on non-events: too many events are too few non-events."""
    low, high = bounds
    return 1 / high if high else None, 1 / low if low else None
