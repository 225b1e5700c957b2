"""A model keeps its AUC on a later cohort while the base rate falls. The gate blocks, and the comparison says why."""

import numpy as np
import pandas as pd
from scipy import optimize, special

import gx_calibration as gxc

random = np.random.default_rng(0)


def cohort(intercept, first, second, size=20_000):
    x = random.normal(size=(size, 2))
    log_odds = intercept + x @ [first, second] + random.normal(size=size)
    return np.column_stack([np.ones(size), x]), random.binomial(1, special.expit(log_odds))


design, outcomes = cohort(0, 2, 1)
fitted = optimize.root(lambda beta: design.T @ (outcomes - special.expit(design @ beta)), np.zeros(3)).x

plan = gxc.Plan(outcome="y", risk="p", min_auc=0.8, groupings=[{"column": "x1", "cuts": [-1, 0, 1]}])
audits = {}
for name, (design, outcomes) in {"earlier": cohort(0, 2, 1), "later": cohort(-1, 1.8, 0.8)}.items():
    audits[name] = gxc.audit(
        pd.DataFrame({"x1": design[:, 1], "p": special.expit(design @ fitted), "y": outcomes}), plan
    )
    print(f"{name}: {audits[name].verdict}, AUC {audits[name].record['overall']['auc']:.2f}")

comparison = gxc.compare(*audits.values(), names=list(audits))
comparison.to_pdf("drift.pdf")
print(*comparison.reasons, sep="\n")
