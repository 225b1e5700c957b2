"""Add calibration checks to a GX suite, beside a stock expectation, and report on the result."""

import great_expectations as gx
import numpy as np
import pandas as pd

import gx_calibration as gxc

# A model that is right overall, too low in the north and too high in the south.
random = np.random.default_rng(0)
scores = pd.DataFrame({"site": random.choice(["north", "south"], 8000), "sex": random.choice(["F", "M"], 8000)})
scores["risk"] = random.beta(2, 14, 8000)
scores["readmitted"] = random.binomial(1, scores.risk * np.where(scores.site == "north", 1.4, 0.6))

context = gx.get_context(mode="ephemeral")
asset = context.data_sources.add_pandas("scores").add_dataframe_asset("validation")
batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": scores})

# Expectations that name the same columns and groupings share one scan.
data = {"outcome": "readmitted", "risk": "risk", "groupings": ["site", "sex", ["site", "sex"]]}
suite = gx.ExpectationSuite("readmission")
suite.add_expectation(gx.expectations.ExpectColumnValuesToBeInSet(column="sex", value_set=["F", "M"]))
suite.add_expectation(gxc.ExpectSubgroupsToFormPartition(**data))
suite.add_expectation(gxc.ExpectSubgroupExpectedTotalsToBeNonzero(**data))
suite.add_expectation(gxc.ExpectSubgroupsToBeCalibrated(**data, min_value=0.8, max_value=1.25))

audit = gxc.Audit.from_gx(batch.validate(suite))
audit.to_pdf("readmission.pdf")
print(audit.verdict, *audit.reasons, sep="\n")
