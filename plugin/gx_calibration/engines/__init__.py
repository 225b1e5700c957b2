"""Rows to a tally of additive sums, on frames, files, SQL and Spark. No statistics here."""

from gx_calibration.engines.base import Engine
from gx_calibration.engines.opening import open_data
from gx_calibration.engines.reading import Reading
from gx_calibration.engines.scores import tally_scores
from gx_calibration.engines.totals import Totals, tally_totals

__all__ = ["Engine", "Reading", "Totals", "open_data", "tally_scores", "tally_totals"]
