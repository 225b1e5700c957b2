"""One record from GX's validation results, live or stored. Reads their JSON, so it needs no GX."""

import copy
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

from gx_calibration.checks.judging import blank_record
from gx_calibration.checks.results import first_few, worst
from gx_calibration.errors import InputError, redacted
from gx_calibration.record import CheckRecord, Record, Verdict, checked
from gx_calibration.wording import listing, plural

Json = Mapping[str, Any]

# The key of a result's `meta` that holds its verdict. Unlike `result`, `meta` survives every result format.
META_KEY = "gx_calibration"
_NOT_A_RESULT = "This is neither a gx-calibration record nor a whole GX checkpoint or validation result."
_STRIPPED = "Its figures were stripped by the result format BOOLEAN_ONLY; run it with another format to see them."


def record_from_gx(result: Any, lapses: Sequence[str] = ()) -> Record:
    """`lapses` are reasons to distrust the run as a whole, each of which fails it."""
    found: list[Record] = []
    checks: list[CheckRecord] = [_check("Every stored expectation ran", "error", lapse) for lapse in lapses]
    reasons = list(lapses)
    verdicts: list[Verdict] = ["fail"] * len(lapses)
    runs = []
    for suite in _suite_results(result):
        runs.append(run := _run_of(suite))
        for each in suite["results"]:
            check, verdict, sentences, record = _read(each)
            verdicts.append(verdict)
            reasons += sentences if verdict != "pass" else []
            if record is None:
                checks.append(check)
            else:
                record["data"]["gx"] = run
                if not any(_is_same(record, other) for other in found):
                    found.append(record)
        if not suite["results"] or (not suite["success"] and all(each["success"] for each in suite["results"])):
            verdicts.append("fail")
            reasons.append(f'The suite "{run.get("suite")}" {"failed" if suite["results"] else "ran no expectations"}.')

    merged = found[0] if len(found) == 1 else blank_record()
    told = {reason for record in found for reason in record["reasons"]}
    untold = [reason for reason in dict.fromkeys(reasons) if reason not in told]
    others = first_few(untold, "There are {} more reasons, under the checks.")
    if not found:
        verdicts.append("inconclusive")
        others.append("No result holds subgroup ratios, as that of ExpectSubgroupsToBeCalibrated would.")
    if len(found) != 1:
        merged["data"] = {"gx": runs[0]} if len(runs) == 1 else {}
        merged["run"] = (
            found[0]["run"] | {"plan_sha256": None} if found else {"time": runs[0].get("run_time"), "versions": {}}
        )
        merged["sections"] = found
        merged["reasons"] = [_section_summary(number, record) for number, record in enumerate(found, 1)]
    merged["verdict"] = worst(verdicts)
    merged["reasons"] = others + merged["reasons"]
    merged["checks"] = merged["checks"] + checks
    return merged


def _suite_results(result: Any) -> list[Json]:
    if hasattr(result, "run_results"):
        result = list(result.run_results.values())
    suites = [_as_suite_result(each) for each in (result if isinstance(result, list) else [result])]
    if not suites:
        raise InputError(_NOT_A_RESULT)
    return suites


def _as_suite_result(result: Any) -> Json:
    """The JSON of a suite's result, or of a single expectation's as if it were a suite."""
    content = result.to_json_dict() if hasattr(result, "to_json_dict") else result
    match content:
        case {"success": _, "results": [*results]} if all(isinstance(r, Mapping) and "success" in r for r in results):
            return dict(content)
        case {"success": success, "expectation_config": _}:
            return {"success": success, "results": [content]}
    raise InputError(_NOT_A_RESULT)


def _read(result: Json) -> tuple[CheckRecord, Verdict, list[str], Record | None]:
    """One expectation's check, verdict and reasons, and its record if it has one."""
    config, figures = result.get("expectation_config") or {}, result.get("result") or {}
    details = figures["details"] if isinstance(figures.get("details"), Mapping) else {}
    ours = (result.get("meta") or {}).get(META_KEY)
    verdict: Verdict = "pass" if result["success"] else "inconclusive" if ours == "inconclusive" else "fail"
    name = _name_of(config, is_ours=bool(ours))
    if (error := _exception_in(result.get("exception_info"))) or ours == "error":
        message = redacted(error)[:500] if error else details.get("summary", _STRIPPED)
        return _check(name, "error", message, config), "fail", [f"{name} could not be checked: {message}"], None
    if ours and "record" in details:
        record = copy.deepcopy(checked(details["record"]))
        return _check(name, verdict, "", config), worst([verdict, record["verdict"]]), [], record
    if ours and details:
        return _check(name, verdict, details["summary"], config), verdict, details["reasons"], None
    detail = _STRIPPED if ours else _stock_detail(str(config.get("type")), figures)
    reasons = [f"{name} {'was inconclusive' if verdict == 'inconclusive' else 'failed'}. {detail}".strip()]
    if ours and verdict == "pass":
        return _check(name, verdict, detail, config), "inconclusive", [f"{name} passed. {detail}"], None
    return _check(name, verdict, detail, config), verdict, reasons, None


def _check(name: str, result: Any, detail: str, config: Json | None = None) -> CheckRecord:
    check: CheckRecord = {"name": name, "success": result == "pass", "result": result, "detail": detail}
    if config and config.get("severity"):
        check["severity"] = str(config["severity"]).lower()
    return check


def _name_of(config: Json, *, is_ours: bool) -> str:
    kwargs = config.get("kwargs") or {}
    columns = [kwargs.get(key) for key in ("column", "column_A", "column_B")] + list(kwargs.get("column_list") or ())
    subject = "" if is_ours else listing([str(column) for column in columns if column])
    return f"{config.get('type', 'An expectation')}{f' ({subject})' if subject else ''}"


def _exception_in(info: Any) -> str | None:
    """GX gives a flat entry when an expectation raised, and one for each metric when a metric did."""
    if not isinstance(info, Mapping):
        return None
    entries: Iterable[Any] = [info] if "raised_exception" in info else info.values()
    raised = (entry for entry in entries if isinstance(entry, Mapping) and entry.get("raised_exception"))
    return next((str(entry.get("exception_message") or "GX gave no message.") for entry in raised), None)


def _stock_detail(kind: str, figures: Json) -> str:
    """Counts and summaries only: lists of values are row-level data, and so is a least, greatest or middle one."""
    if isinstance(count := figures.get("unexpected_count"), int):
        return f"{plural(count, 'unexpected value')}."
    value = figures.get("observed_value")
    return (
        f"Observed {value:,.10g}."
        if isinstance(value, int | float) and not re.search("_(min|max|median)_", kind)
        else ""
    )


def _run_of(suite: Json) -> dict[str, str]:
    meta = suite.get("meta") or {}
    batch, spec, run = (meta.get(key) or {} for key in ("active_batch_definition", "batch_spec", "run_id"))
    facts = {
        "suite": suite.get("suite_name"),
        "data_source": batch.get("datasource_name"),
        "asset": batch.get("data_asset_name"),
        "file": PureWindowsPath(str(spec.get("path") or "").split("?")[0]).name,
        "table": spec.get("table_name"),
        "batch": ", ".join(
            f"{key} = {PureWindowsPath(str(value)).name if key == 'path' else value}"
            for key, value in (batch.get("batch_identifiers") or {}).items()
            if key != "dataframe"
        ),
        "fingerprint": (meta.get("batch_markers") or {}).get("pandas_data_fingerprint"),
        "run_name": run.get("run_name"),
        "run_time": run.get("run_time"),
        "version": meta.get("great_expectations_version"),
    }
    return {key: str(value) for key, value in facts.items() if value}


def _is_same(record: Record, other: Record) -> bool:
    return {**record, "run": None} == {**other, "run": None}


def _section_summary(number: int, record: Record) -> str:
    outcome = {"pass": "passed", "fail": "failed", "inconclusive": "is inconclusive"}[record["verdict"]]
    return f"Section {number} {outcome}. {record['reasons'][0]}"
