"""A back-test of default probabilities: one row per rating grade, and only under-prediction counts."""

import pandas as pd

import gx_calibration as gxc

grades = pd.DataFrame(
    {
        "grade": ["AAA", "AA", "A", "BBB", "BB", "B", "CCC"],
        "pd": [0.03, 0.05, 0.1, 0.4, 1.5, 5.0, 20.0],
        "obligors": [400, 1500, 4200, 6100, 3900, 1800, 300],
        "defaults": [0, 0, 3, 21, 96, 94, 41],
    }
)
plan = gxc.Plan(
    title="PD back-test",
    outcome="defaults",
    risk="pd",
    risk_scale="percent",
    trials="obligors",
    bounds=[None, 1.25],
    groupings=[{"column": "grade", "levels": list(grades.grade)}],
)
audit = gxc.audit(grades, plan)
audit.to_pdf("backtest.pdf", jeffreys=True)
print(audit.to_frame()[["label", "observed", "expected", "jeffreys_p", "status"]].round(4))
print(audit.verdict, *audit.reasons, sep="\n")
