"""Summing one block of coded rows, and merging the blocks' results."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gx_calibration.engines.base import KeySet
from gx_calibration.engines.cells import Cells, add_up, collapse, flatten, unflatten
from gx_calibration.engines.keys import Key
from gx_calibration.tally import Floats, Ints

# Sets of keys share one pass over the rows while the array of all their combinations fits the processor's cache.
_SHARED_CELLS = 2**16
_MERGE_AT = 2**17


@dataclass(frozen=True)
class Shape:
    """An array with an axis for each key, from which some sets' sums can be taken."""

    sets: tuple[KeySet, ...]
    keys: KeySet
    sizes: tuple[int, ...]


Partial = tuple[Shape, dict[str, Floats] | Cells]


def sum_block(
    sets: Sequence[KeySet], codes: Mapping[Key, Ints], sizes: Mapping[Key, int], sums: Mapping[str, Floats | None]
) -> Iterator[Partial]:
    rows = len(next(iter(codes.values())))
    for shape in _shapes(sets, sizes, min(_SHARED_CELLS, max(rows // 4, 1024))):
        columns, cells = [codes[key] for key in shape.keys], math.prod(shape.sizes)
        if cells <= max(4 * rows, 1024):
            yield shape, add_up(flatten(columns, shape.sizes), sums, cells)
        else:
            distinct, totals = collapse(columns, shape.sizes, sums)
            yield shape, Cells(dict(zip(shape.keys, distinct, strict=True)), {}, totals)


def _shapes(sets: Sequence[KeySet], sizes: Mapping[Key, int], most_cells: int) -> Iterator[Shape]:
    def cells(keys: KeySet) -> int:
        return math.prod(sizes[key] for key in keys)

    bundles: list[tuple[KeySet, tuple[KeySet, ...]]] = []
    for keys in sorted(sets, key=cells, reverse=True):
        for position, (shared, members) in enumerate(bundles):
            joined = tuple(dict.fromkeys(shared + keys))
            if cells(joined) <= most_cells or (joined == shared and cells(shared) <= 4 * most_cells):
                bundles[position] = joined, (*members, keys)
                break
        else:
            bundles.append((keys, (keys,)))
    return (Shape(members, shared, tuple(sizes[key] for key in shared)) for shared, members in bundles)


class Merger:
    """Adds up blocks' results: arrays of one shape in place, and the rest as cells, merged as they pile up."""

    def __init__(self, sets: Sequence[KeySet]) -> None:
        self._arrays: dict[Shape, dict[str, Floats]] = {}
        self.piles: dict[KeySet, list[Cells]] = {keys: [] for keys in sets}

    @property
    def has_rows(self) -> bool:
        return bool(self._arrays) or any(self.piles.values())

    def add(self, partials: Sequence[Partial]) -> None:
        self._retire({shape for shape, _ in partials})
        for shape, sums in partials:
            if isinstance(sums, Cells):
                self._pile(shape, sums)
            elif shape in self._arrays:
                for name, values in sums.items():
                    self._arrays[shape][name] += values
            else:
                self._arrays[shape] = sums

    def finish(self) -> list[Cells]:
        self._retire(set())
        return [_merged(pile, keys) for keys, pile in self.piles.items()]

    def _retire(self, still_in_use: set[Shape]) -> None:
        for shape in [shape for shape in self._arrays if shape not in still_in_use]:
            sums = self._arrays.pop(shape)
            used = np.flatnonzero(np.logical_or.reduce([values != 0 for values in sums.values()]))
            codes = dict(zip(shape.keys, unflatten(used, shape.sizes), strict=True))
            self._pile(shape, Cells(codes, {}, {name: values.take(used) for name, values in sums.items()}))

    def _pile(self, shape: Shape, cells: Cells) -> None:
        for keys in shape.sets:
            pile = self.piles[keys]
            pile.append(cells if len(keys) == len(shape.keys) else collapsed(cells, keys))
            if sum(map(len, pile[1:])) > max(len(pile[0]), _MERGE_AT):
                pile[:] = [_merged(pile, keys)]


def _merged(pile: Sequence[Cells], keys: KeySet) -> Cells:
    return pile[0] if len(pile) == 1 else collapsed(Cells.joined(pile, keys), keys)


def collapsed(cells: Cells, keys: KeySet) -> Cells:
    """Cells added up over every other key."""
    columns = [cells.codes[key] for key in keys] or [np.zeros(len(cells), np.intp)]
    distinct, sums = collapse(columns, [int(column.max(initial=0)) + 1 for column in columns], cells.sums)
    return Cells(dict(zip(keys, distinct, strict=False)), cells.values, sums)
