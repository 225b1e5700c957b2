"""The record: everything an audit found, as strict JSON. Every report is a function of it."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Final, Literal, NotRequired

from typing_extensions import TypedDict

from gx_calibration.errors import InputError

FORMAT: Final = 1

Verdict = Literal["pass", "fail", "inconclusive"]
Status = Literal["within", "watch", "outside", "undefined"]


class RatioRecord(TypedDict):
    observed: float
    expected: float
    ratio: float | None
    ci_low: float | None
    ci_high: float | None


class GroupRecord(RatioRecord):
    label: str
    definition: str
    n: int
    exposure: float | None
    p_value: float | None
    p_adjusted: float | None
    share_of_expected: float | None
    stability: Literal["stable", "unstable", "undefined"]
    status: Status
    assessed: bool
    impossible: float
    non_events: RatioRecord | None
    decided_by: Literal["events", "non_events"]
    effective_expected: NotRequired[float]
    effective_clusters: NotRequired[float | None]
    p_if_independent: NotRequired[float | None]
    ratio_se: NotRequired[float | None]
    jeffreys_p: NotRequired[float | None]
    auc: NotRequired[float | None]
    auc_low: NotRequired[float | None]
    auc_high: NotRequired[float | None]
    intercept: NotRequired[float | None]
    intercept_low: NotRequired[float | None]
    intercept_high: NotRequired[float | None]
    slope: NotRequired[float | None]
    slope_low: NotRequired[float | None]
    slope_high: NotRequired[float | None]
    brier: NotRequired[float | None]
    brier_base_rate: NotRequired[float | None]
    dispersion: NotRequired[float | None]
    undefined: NotRequired[dict[str, str]]
    baseline: NotRequired[dict[str, Any]]


class GroupingRecord(TypedDict):
    name: str
    bounds: list[float | None]
    exploratory: bool
    is_partition: bool
    unassigned_rows: int
    overlapping_rows: int
    groups: list[GroupRecord]


class CheckRecord(TypedDict):
    name: str
    success: bool
    result: Verdict | Literal["error"]
    detail: str
    severity: NotRequired[str]


class Record(TypedDict):
    """With several `sections`, or none that held ratios, `overall` is null and `plan` is empty."""

    format: Literal[1]
    verdict: Verdict
    reasons: list[str]
    plan: dict[str, Any]
    lock: dict[str, str] | None
    data: dict[str, Any]
    run: dict[str, Any]
    checks: list[CheckRecord]
    overall: GroupRecord | None
    groupings: list[GroupingRecord]
    diagnostics: NotRequired[dict[str, Any]]
    baseline: NotRequired[dict[str, Any]]
    sections: NotRequired[list["Record"]]


GroupRow = tuple[GroupingRecord | None, GroupRecord]


def sections(record: Record) -> list[Record]:
    """The records with figures: this one, or those that it gathers."""
    return [record] if record["overall"] else record.get("sections", [])


def all_groups(record: Record) -> Iterator[GroupRow]:
    """The overall row, which has no grouping, and then every group."""
    if record["overall"]:
        yield None, record["overall"]
    for grouping in record["groupings"]:
        for group in grouping["groups"]:
            yield grouping, group


def gating_groups(record: Record) -> Iterator[GroupRow]:
    return (pair for pair in all_groups(record) if pair[1]["assessed"] and not (pair[0] and pair[0]["exploratory"]))


def bounds_of(record: Record, grouping: GroupingRecord | None) -> list[float | None]:
    return grouping["bounds"] if grouping else list(record["plan"]["bounds"])


def name_of(grouping: GroupingRecord | None, group: Mapping[str, Any]) -> str:
    return f'{grouping["name"]} "{group["label"]}"' if grouping else "Overall"


def deciding(group: GroupRecord) -> RatioRecord:
    """The ratio that set a group's status."""
    return group["non_events"] if group["non_events"] and group["decided_by"] == "non_events" else group


def worst_first(group: GroupRecord) -> tuple[int, float]:
    """A sort key: by status, then by the gap between observed and expected in units of its chance variation."""
    rank = ("outside", "undefined", "watch", "within").index(group["status"]) if group["assessed"] else 4
    figures = deciding(group)
    return rank, -abs(figures["observed"] - figures["expected"]) / (figures["expected"] or 1) ** 0.5


def to_json(record: Mapping[str, Any]) -> bytes:
    return json.dumps(record, indent=1, allow_nan=False).encode() + b"\n"


def checked(content: Any) -> Record:
    """Stored content as a record, if it is a whole one that this release can read."""
    from pydantic import TypeAdapter, ValidationError

    if not isinstance(content, dict) or "format" not in content:
        raise InputError("This is not a gx-calibration record. Write one with: gxcal check DATA --json FILE")
    if content["format"] != FORMAT:
        raise InputError(f"The record has format {content['format']}, and this release reads {FORMAT}. Upgrade it.")
    try:
        TypeAdapter(Record).validate_python(content)
    except ValidationError as error:
        found = error.errors()[0]
        raise InputError(f"The record is damaged at {'.'.join(map(str, found['loc']))}: {found['msg']}.") from None
    record: Record = content  # type: ignore[assignment]
    return record
