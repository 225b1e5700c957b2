"""Binary outcomes: the Poisson-binomial test by a saddlepoint approximation, and the interval that inverts it.

People in one band of risk are treated as having its mean risk. Tails use Barndorff-Nielsen's r* with the second
continuity correction, and are exact where they hold a single outcome (no events, or only events). The interval
shifts every risk by the same amount in log-odds, and reports the expected totals at the shifts that are just rejected.
"""

import numpy as np
from scipy import special

from gx_calibration.stats.arrays import critical_z, divide, solve_rising
from gx_calibration.stats.inference import Inference
from gx_calibration.tally import Floats


def infer(observed: Floats, people: Floats, expected: Floats, alpha: float) -> Inference:
    """`people` and `expected` have a column for each band; the first is for risks of 0 and the last for risks of 1."""
    inner = 1 + np.flatnonzero(people[:, 1:-1].any(axis=0))
    uncertain, certain = people[:, inner], people[:, -1]
    risks = np.clip(np.nan_to_num(divide(expected[:, inner], uncertain), nan=0.5), 1e-300, 1 - 1e-16)
    trials = uncertain.sum(axis=1)
    events = np.clip(observed - certain, 0, trials)
    is_possible = events == observed - certain

    # The lower tail of the events is the upper tail of the non-events, so both are solved in one go.
    log_odds = special.logit(risks)
    counts, bands = np.concatenate([events, trials - events]), np.concatenate([uncertain, uncertain])
    tails, limits = np.ones_like(counts), np.zeros_like(counts)
    some = counts >= 1 - 1e-9
    upper_tail = _UpperTail(counts[some], bands[some], np.concatenate([log_odds, -log_odds])[some])
    tails[some] = special.ndtr(-upper_tail.deviate(np.zeros(some.sum()))[0])
    limits[some] = upper_tail.lowest_mean(critical_z(alpha))

    p_value = np.minimum(2 * tails.reshape(2, -1).min(axis=0), 1.0) * is_possible
    fewest_events, fewest_others = limits.reshape(2, -1)
    low, high = observed - events + fewest_events, observed - events + trials - fewest_others
    if (fixed := trials == 0).any():
        low[fixed], high[fixed] = _clopper_pearson(observed[fixed], people[fixed].sum(axis=1), alpha)
    return Inference(p_value, low, high)


class _UpperTail:
    """P(O ≥ count) as a function of a shift in log-odds."""

    def __init__(self, count: Floats, people: Floats, log_odds: Floats) -> None:
        self._people, self._log_odds = people, log_odds
        self._target = count - 0.5
        self._total = people.sum(axis=1)
        self._is_one, self._is_all = np.abs(count - 1) < 1e-9, count == self._total
        start = special.logit(self._target / self._total) - (people * log_odds).sum(axis=1) / self._total
        self._saddle = solve_rising(self._excess, start)
        risks, others = self._risks(self._saddle)
        self._spread = np.sqrt(self._sum(risks * others))
        self._skewness = self._sum(risks * others * (others - risks)) / self._spread**3

    def _sum(self, per_person: Floats) -> Floats:
        return np.asarray(np.einsum("gb,gb->g", self._people, per_person))

    def _risks(self, shift: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(np.clip(self._log_odds + shift[:, None], -700, 700))
        others = 1 / (1 + odds)
        return odds * others, others

    def _excess(self, shift: Floats) -> tuple[Floats, Floats]:
        """How far the mean is above the target, in log-odds, where it is nearly linear in the shift."""
        risks, others = self._risks(shift)
        mean, rest = self._sum(risks), self._sum(others)
        excess = np.log(mean / rest) - np.log(self._target / (self._total - self._target))
        return excess, self._sum(risks * others) * (1 / mean + 1 / rest)

    def deviate(self, shift: Floats) -> tuple[Floats, Floats]:
        """The normal deviate with the same upper tail, and roughly how fast it falls as the shift grows."""
        with np.errstate(all="ignore"):
            risks, others = self._risks(shift)
            tilt = np.clip(self._saddle - shift, -700, 700)
            grown = np.expm1(np.abs(tilt))[:, None]
            # Written for the side that keeps the logarithm's argument positive, which avoids cancellation.
            gain = self._sum(np.log1p(np.where(tilt[:, None] > 0, risks, others) * grown))
            reach = np.abs(tilt) * np.where(tilt > 0, self._target, self._total - self._target)
            root = np.sign(tilt) * np.sqrt(2 * np.maximum(reach - gain, 0))
            wald = 2 * np.sinh(tilt / 2) * self._spread
            is_central = np.abs(wald) < 1e-3
            deviate = np.where(is_central, wald + self._skewness / 6, root + np.log(wald / root) / root)
            mean, rest = self._sum(risks), self._sum(others)
            fall = np.where(is_central, self._spread, (self._target - mean) / root)
            if (self._is_one | self._is_all).any():
                shifted = self._log_odds + shift[:, None]
                log_edge = self._sum(special.log_expit(np.where(self._is_all[:, None], shifted, -shifted)))
                edge = special.ndtri_exp(np.minimum(log_edge, -1e-300))
                edge_fall = np.exp(log_edge + edge**2 / 2) * np.sqrt(2 * np.pi) * np.where(self._is_all, rest, mean)
                deviate = np.where(self._is_all, -edge, np.where(self._is_one, edge, deviate))
                fall = np.where(self._is_one | self._is_all, edge_fall, fall)
        return deviate, fall

    def lowest_mean(self, critical: float) -> Floats:
        def shortfall(shift: Floats) -> tuple[Floats, Floats]:
            deviate, fall = self.deviate(shift)
            return critical - deviate, fall

        shift = solve_rising(shortfall, self._saddle - np.minimum(critical / self._spread, 10))
        return self._sum(self._risks(shift)[0])


def _clopper_pearson(events: Floats, people: Floats, alpha: float) -> tuple[Floats, Floats]:
    """For groups whose risks are all 0 or 1, where no shift in log-odds moves anything."""
    low = special.betaincinv(np.maximum(events, 1e-9), people - events + 1, alpha / 2)
    high = special.betaincinv(events + 1, np.maximum(people - events, 1e-9), 1 - alpha / 2)
    return people * np.where(events > 0, low, 0.0), people * np.where(events < people, high, 1.0)


def jeffreys_p(events: Floats, people: Floats, expected: Floats) -> Floats:
    """The Beta(D + ½, N − D + ½) distribution function at the mean risk. Small values mean under-prediction.

    >>> round(float(jeffreys_p(np.array([3.0]), np.array([100.0]), np.array([1.0]))[0]), 4)
    0.0393
    """
    return np.asarray(special.betainc(events + 0.5, people - events + 0.5, np.minimum(divide(expected, people), 1)))
