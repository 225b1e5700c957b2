"""The tally: additive sums by group. It is all that leaves an engine, and all that the statistics see."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

# Within a band, risks are close enough to be treated as equal. Risks of exactly 0 and 1 have bands of their own.
ABOVE_ZERO = 1e-300
RISK_CUTS = (ABOVE_ZERO, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1.0)
COUNT_CUTS = (ABOVE_ZERO,)


@dataclass(frozen=True)
class Sums:
    """Named sums, each with one row per group and one column per band of the prediction.

    Always present: `rows`, `n` (people), `size` (people, weighted), `observed` and `expected`. With exposure:
    `exposure`. With robust variance: `model_variance`, `poisson_variance`, and, over independent units (people or
    clusters) with totals o and e, `units`, `oo`, `oe` and `ee`.
    """

    banded: dict[str, Floats]

    def __getitem__(self, name: str) -> Floats:
        """A sum over all bands."""
        return np.asarray(self.banded[name].sum(axis=1))

    def __contains__(self, name: str) -> bool:
        return name in self.banded

    def take(self, groups: Sequence[int]) -> "Sums":
        return Sums({name: values[list(groups)] for name, values in self.banded.items()})

    @staticmethod
    def stack(parts: Sequence["Sums"]) -> "Sums":
        return Sums({name: np.concatenate([part.banded[name] for part in parts]) for name in parts[0].banded})


class Group(NamedTuple):
    label: str
    definition: str
    role: Literal["group", "missing", "unassigned"] = "group"


@dataclass(frozen=True)
class GroupingTally:
    groups: list[Group]
    sums: Sums
    overlapping_rows: int
    # The labels that occur only in dropped rows, and in how many.
    lost: dict[str, int]


@dataclass(frozen=True)
class Tally:
    """Totals for one prediction column, overall and by grouping name."""

    rows: int
    dropped_rows: int
    overall: Sums
    groupings: dict[str, GroupingTally]
    baseline: "Tally | None" = None


@dataclass(frozen=True)
class Scores:
    """Rows collapsed by group and score, sorted by both.

    `size` is weighted people, or exposure for counts. On a grid, `score` is the mean of a step, and `lean` is the
    sign of how the event's score compares with the non-event's in a step that holds just those two.
    """

    groups: int
    group: Ints
    score: Floats
    size: Floats
    observed: Floats
    lean: Floats | None = None
    by_group: dict[str, Floats] = field(default_factory=dict)

    def take(self, cells: Flags) -> "Scores":
        """Some of the cells, without their lean."""
        return Scores(self.groups, self.group[cells], self.score[cells], self.size[cells], self.observed[cells])

    @cached_property
    def edges(self) -> Ints:
        """Where each group's cells start, and where the last one's end."""
        return np.searchsorted(self.group, np.arange(self.groups + 1, dtype=self.group.dtype))

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.edges)

    def of_groups(self, first: int, stop: int) -> "Scores":
        """The cells of a run of groups, numbered from 0."""
        cells = slice(self.edges[first], self.edges[stop])
        lean = None if self.lean is None else self.lean[cells]
        by_group = {name: sums[first:stop] for name, sums in self.by_group.items()}
        columns = self.score[cells], self.size[cells], self.observed[cells]
        return Scores(stop - first, self.group[cells] - first, *columns, lean, by_group)

    def total(self, values: Floats) -> Floats:
        """The sum of a value of the cells in each group."""
        return self.reduce(np.add, values, 0.0)

    def reduce(self, operation: np.ufunc, values: Floats, empty: float) -> Floats:
        filled = self.lengths > 0
        result = np.full(self.groups, empty)
        result[filled] = operation.reduceat(values, self.edges[:-1][filled])
        return result

    def spread(self, values: Floats) -> Floats:
        """A value of the groups, for each of their cells."""
        return np.repeat(values, self.lengths)


@dataclass(frozen=True)
class PairedScores:
    """All rows collapsed by the ranks of their scores under the challenger and the baseline."""

    challenger: Ints
    baseline: Ints
    size: Floats
    observed: Floats
    exact: bool


@dataclass(frozen=True)
class ScoreTally:
    """What the diagnostics need, for the same groups as a Tally."""

    exact: bool
    overall: Scores
    groupings: dict[str, Scores]
    baseline: "ScoreTally | None" = None
    paired: PairedScores | None = None
