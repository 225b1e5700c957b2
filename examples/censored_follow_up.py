"""Censored follow-up: each person's predicted cumulative hazard is their expected count."""

import numpy as np
import pandas as pd

import gx_calibration as gxc

HORIZON = 5

# A correct model with constant hazards, and people who leave the study at random.
random = np.random.default_rng(0)
people = pd.DataFrame({"grade": random.choice([1, 2, 3], 3000)})
people["hazard"] = 0.05 * people.grade * random.lognormal(0, 0.4, 3000)
event_time, last_seen = random.exponential(1 / people.hazard), random.uniform(1, 9, 3000)
people["years"], people["event"] = np.minimum(event_time, last_seen), event_time <= last_seen

# Both sides stop at the horizon: later events do not count, and neither does later time.
people["event_by_horizon"] = people.event & (people.years <= HORIZON)
people["cumulative_hazard"] = people.hazard * np.minimum(people.years, HORIZON)

plan = gxc.Plan(outcome="event_by_horizon", expected_count="cumulative_hazard", groupings=["grade"], diagnostics=False)
audit = gxc.audit(people, plan)
print(audit.to_frame()[["label", "observed", "expected", "ratio"]].round(2))
print(audit.verdict, *audit.reasons, sep="\n")
