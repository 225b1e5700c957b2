"""Audit a Spark data frame. The sums are computed by Spark. Needs the `spark` extra and Java."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as sf

import gx_calibration as gxc

with SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate() as spark:
    scores = spark.range(100_000).select(
        (sf.col("id") % 5).alias("region"),
        sf.round(0.02 + 0.3 * sf.rand(1), 3).alias("risk"),
    )
    scores = scores.withColumn("defaulted", sf.rand(200) < sf.col("risk"))
    audit = gxc.audit(scores, gxc.Plan(outcome="defaulted", risk="risk", groupings=["region"]))
    print(audit.verdict, *audit.reasons, sep="\n")
