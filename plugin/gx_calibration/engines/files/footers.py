"""Noticing a row of totals at the foot of a table, which would count every event twice."""

import math
import re
from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from gx_calibration.engines.columns import Column
from gx_calibration.engines.memory import Block
from gx_calibration.engines.memory.rows import BlockRows
from gx_calibration.errors import InputError
from gx_calibration.plan import Scan

_TOTAL = re.compile(r"(?i)(grand |sub ?)?(total[es]?|totaal|sum|summe|gesamt|insgesamt|overall)\b.*")


class FooterWatch:
    """Sees a table's blocks go by, and then judges its last row that has an outcome."""

    def __init__(self, scan: Scan, columns: Mapping[str, Column]) -> None:
        self._columns = columns
        self._labels = [column for grouping in scan.groupings for column in grouping.columns]
        # Only counts can hide a total: a total of yes/no outcomes is refused as an invalid outcome.
        is_counted = scan.trials or not scan.is_binary
        additive = (scan.outcome, scan.trials or scan.exposure or scan.expected_count) if is_counted else ()
        self._sums = {column: 0.0 for column in additive if column}
        self._outcome = scan.outcome
        self._rows = 0
        self._last: tuple[Block, int] | None = None
        self._last_values: list[float] = []

    def see(self, block: Block) -> None:
        if not self._outcome:
            return
        filled = np.flatnonzero(pc.not_equal(block.column(self._outcome), ""))
        if not len(filled):
            return
        self._last = block, int(filled[-1])
        self._rows += len(filled)
        numbers = [BlockRows(self._columns, block, ()).number(column) for column in self._sums]
        self._last_values = [values[filled[-1]] for values in numbers]
        for column, values in zip(self._sums, numbers, strict=True):
            self._sums[column] += np.sum(values, where=np.isfinite(values))

    def refuse_totals(self) -> None:
        if not self._last or self._rows < 2:
            return
        block, row = self._last
        labels = {column: block.column(column)[row].as_py() for column in self._labels}
        named = [(column, label) for column, label in labels.items() if _TOTAL.fullmatch(label)]
        stands_alone = any(pc.sum(pc.equal(block.column(column), label)).as_py() == 1 for column, label in named)
        adds_up = [
            last > 0 and math.isclose(2 * last, total, rel_tol=1e-3)
            for last, total in zip(self._last_values, self._sums.values(), strict=True)
        ]
        is_unlabelled = bool(named) or "" in labels.values()
        has_sums = bool(adds_up) and adds_up[0] and (is_unlabelled or (all(adds_up) and self._rows > 3))
        if has_sums or (stands_alone and (not adds_up or any(adds_up) or block.length > 20)):
            raise InputError(
                f"The last row ({block.place(row)}) looks like a row of totals, which would count everything twice. "
                "Delete it, or if it is data, move it up."
            )
