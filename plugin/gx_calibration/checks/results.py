"""The result of one check, and how several combine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gx_calibration.record import CheckRecord, Verdict

PARTITIONS = "Partitions"
_NAMED_IN_FULL = 3


@dataclass(frozen=True)
class Check:
    """`reasons` are sentences for the verdict. `failures` hold the same facts for programs."""

    name: str
    verdict: Verdict
    detail: str
    reasons: list[str] = field(default_factory=list)
    failures: list[dict[str, Any]] = field(default_factory=list)

    def as_record(self) -> CheckRecord:
        return {"name": self.name, "success": self.verdict == "pass", "result": self.verdict, "detail": self.detail}


def gravity(verdict: Verdict) -> int:
    return ("pass", "inconclusive", "fail").index(verdict)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=gravity)


def first_few(sentences: Sequence[str], rest: str) -> list[str]:
    """The leading sentences, and one that counts the others. `rest` has a {} for their number."""
    left_out = len(sentences) - _NAMED_IN_FULL
    return list(sentences) if left_out < 2 else [*sentences[:_NAMED_IN_FULL], rest.format(f"{left_out:,}")]
