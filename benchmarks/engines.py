"""SQL and Spark, against hand-written queries for the same sums: rows, O and E by group and band of risk."""

import sqlite3
import tempfile
import tracemalloc
from contextlib import closing
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import sqlalchemy as sa

import gx_calibration as gxc
from harness import GROUPINGS, LEVELS, STANDARD, compare_ratios, dataset
from servers import local_spark, postgresql_server

SIZES = (10**6, 10**7)
COLUMNS = ", ".join(LEVELS)
EDGES = ("<= 0", "< 0.02", "< 0.1", "< 0.3", "< 0.5", "< 0.7", "< 0.9", "< 0.98", "< 1")
CASES = " ".join(f"WHEN p {edge} THEN {band}" for band, edge in enumerate(EDGES))
BANDED = f"(SELECT *, CASE {CASES} ELSE 9 END AS band FROM scores) s"
SUMS = f"SELECT {COLUMNS}, band, COUNT(*) AS n, SUM(y) AS o, SUM(p) AS e FROM {BANDED} GROUP BY"
ONE_GROUP_BY = f"{SUMS} {COLUMNS}, band"
GROUPING_SETS = f"{SUMS} GROUPING SETS ({', '.join('(' + ', '.join(by) + ', band)' for by in GROUPINGS)})"


ROLLED_UP = f"WITH cells AS MATERIALIZED ({ONE_GROUP_BY}) " + " UNION ALL ".join(
    f"SELECT {', '.join(name if name in by else f'CAST(NULL AS text) AS {name}' for name in LEVELS)}, band, "
    f"SUM(n) AS n, SUM(o) AS o, SUM(e) AS e FROM cells GROUP BY {', '.join(by)}, band"
    for by in GROUPINGS
)


def ratios_from(fetch, query):
    cells = fetch(query)
    ratios = []
    for by in GROUPINGS:
        own = cells if query == ONE_GROUP_BY else cells[cells[list(LEVELS)].notna().sum(axis=1) == len(by)]
        sums = own.groupby(by)[["o", "e"]].sum().astype(float)
        ratios += list(sums.o / sums.e)
    return np.array(ratios)


def against_queries(name, rows, ours, fetch):
    # SQLite has no GROUPING SETS, and PostgreSQL takes several times as long over them as over the other forms.
    queries = {"one GROUP BY": ONE_GROUP_BY} | ({"GROUPING SETS": GROUPING_SETS} if name in ("DuckDB", "Spark") else {})
    queries |= {} if name == "Spark" else {"rolled up in SQL": ROLLED_UP}
    peers = {title: partial(ratios_from, fetch, query) for title, query in queries.items()}
    compare_ratios(f"{name}, {rows:,} rows", ours, peers, rounds=2 if name in ("SQLite", "PostgreSQL") else 5)
    tracemalloc.start()
    ours()
    print(f"  client memory {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
    tracemalloc.stop()


def on_database(name, rows, url):
    def fetch(query):
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            result = connection.exec_driver_sql(query)
            return pd.DataFrame(result.fetchall(), columns=list(result.keys()))

    against_queries(name, rows, partial(gxc.audit, url, STANDARD, table="scores"), fetch)


def sqlite():
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            with closing(sqlite3.connect(f"{folder}/x.db")) as connection:
                dataset(rows).to_sql("scores", connection, index=False, chunksize=10**5)
            on_database("SQLite", rows, f"sqlite:///{folder}/x.db")


def duck():
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            with duckdb.connect(f"{folder}/x.db") as connection:
                connection.from_df(dataset(rows)).create("scores")
            on_database("DuckDB", rows, f"duckdb:///{folder}/x.db")


def postgresql():
    for rows in SIZES:
        with postgresql_server() as url:
            with sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
                connection.exec_driver_sql(f"CREATE TABLE scores ({' text, '.join(LEVELS)} text, p float8, y int)")
                with connection.connection.cursor().copy("COPY scores FROM STDIN CSV") as copy:
                    copy.write(dataset(rows).to_csv(index=False, header=False))
                connection.exec_driver_sql("VACUUM ANALYZE scores")
            on_database("PostgreSQL", rows, url)


def spark():
    with local_spark() as session:
        for rows in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                dataset(rows).to_parquet(f"{folder}/x.parquet", row_group_size=10**5)
                frame = session.read.parquet(f"{folder}/x.parquet")
                frame.createOrReplaceTempView("scores")
                against_queries(
                    "Spark",
                    rows,
                    partial(gxc.audit, frame, STANDARD),
                    lambda query: session.sql(query).toArrow().to_pandas(),
                )
