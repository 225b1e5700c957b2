"""The verdict in one line, for the page and the terminal alike."""

from collections import Counter

from gx_calibration.checks.results import PARTITIONS
from gx_calibration.record import Record, gating_groups, sections
from gx_calibration.wording import plural


def headline(record: Record) -> str:
    parts = sections(record)
    rows = [row for section in parts for row in gating_groups(section)]
    statuses = Counter(group["status"] for grouping, group in rows if grouping)
    groups = plural(statuses.total(), "group")
    if record["verdict"] == "pass":
        if watched := statuses["watch"]:
            return f"Passed, with {watched:,} of {groups} to watch"
        return (
            f"Passed: {statuses.total():,} of {groups} within the bounds"
            if statuses
            else "Passed: the overall ratio is within the bounds"
        )
    if record["verdict"] == "inconclusive":
        return "Inconclusive: too little evidence to release" if parts else "Inconclusive: no ratios to judge"
    if len(parts) > 1 and (failed := sum(section["verdict"] == "fail" for section in parts)):
        return f"Failed: {failed} of {plural(len(parts), 'section')} did not pass"
    is_literal = any(section["plan"]["rule"] == "bounds" for section in parts)
    failing = {"outside", "watch"} if is_literal else {"outside"}
    if beyond := sum(count for status, count in statuses.items() if status in failing):
        verb, place = "is" if beyond == 1 else "are", "beyond" if is_literal else "outside"
        return f"Failed: {beyond:,} of {groups} {verb} {place} the bounds"
    if any(group["status"] in failing for _, group in rows):
        return "Failed: the overall ratio is beyond the bounds"
    if statuses["undefined"]:
        return f"Failed: {plural(statuses['undefined'], 'group', 'has/have')} no ratio"
    failed_checks = [check for check in record["checks"] if check["result"] in ("fail", "error")]
    if any(check["name"] == PARTITIONS for check in failed_checks):
        return "Failed: a grouping is not a partition"
    return f"Failed: {plural(len(failed_checks), 'check')} did not pass" if failed_checks else "Failed"
