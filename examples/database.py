"""Audit a table where it lives, directly and through GX. Needs the `sql` extra."""

import sqlite3
import tempfile
from contextlib import closing

import great_expectations as gx

import gx_calibration as gxc

plan = gxc.Plan(outcome="readmitted", risk="risk", groupings=["site"])

with tempfile.TemporaryDirectory() as folder:
    with closing(sqlite3.connect(f"{folder}/scores.db")) as connection, connection:
        connection.execute("CREATE TABLE scores (site TEXT, risk REAL, readmitted INTEGER)")
        rows = [(site, 0.1, row % 10 == 0) for site in ("north", "south") for row in range(3000)]
        connection.executemany("INSERT INTO scores VALUES (?, ?, ?)", rows)
    url = f"sqlite:///{folder}/scores.db"

    print("directly:", gxc.audit(url, plan, table="scores").verdict)

    source = gx.get_context(mode="ephemeral").data_sources.add_sqlite("warehouse", connection_string=url)
    batch = source.add_table_asset("scores", table_name="scores").add_batch_definition_whole_table("all").get_batch()
    print("through GX:", gxc.Audit.from_gx(batch.validate(plan.to_suite())).verdict)
