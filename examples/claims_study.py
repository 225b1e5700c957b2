"""An actual-to-expected study of claim counts with exposure, allowing for overdispersion."""

import numpy as np
import pandas as pd

import gx_calibration as gxc

# Vans claim 30% more than priced, and policies differ in ways that the rate does not know.
random = np.random.default_rng(0)
size = 120_000
policies = pd.DataFrame(
    {
        "vehicle": random.choice(["car", "van", "motorcycle"], size, p=[0.7, 0.2, 0.1]),
        "age": random.integers(18, 85, size),
        "years": random.uniform(0.1, 1, size),
    }
)
policies["rate"] = 0.1 + 0.3 * np.exp((18 - policies.age) / 12)
hidden = random.gamma(0.4, 2.5, size) * np.where(policies.vehicle == "van", 1.3, 1)
policies["claims"] = random.poisson(policies.rate * policies.years * hidden)

plan = gxc.Plan(
    title="Motor claims A/E",
    outcome="claims",
    rate="rate",
    exposure="years",
    variance="robust",
    bounds=[0.9, 1.1],
    groupings=["vehicle", {"name": "Age", "column": "age", "cuts": [21, 25, 30, 40, 50, 60, 70]}],
)
audit = gxc.audit(policies, plan)
audit.write(pdf="claims.pdf", csv="claims.csv")
print(audit.to_frame()[["label", "exposure", "observed", "expected", "ratio", "dispersion"]].round(2))
print(audit.verdict, *audit.reasons, sep="\n")
