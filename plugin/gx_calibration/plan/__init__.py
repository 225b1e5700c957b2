"""What the user declares: the columns, the groupings, the rule and the lock."""

from gx_calibration.plan.groupings import Grouping
from gx_calibration.plan.model import Plan, Scan

__all__ = ["Grouping", "Plan", "Scan"]
