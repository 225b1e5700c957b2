"""Seeded data, timing and the printing of ratios."""

import time

import numpy as np
import pandas as pd

LEVELS = {"sex": 2, "site": 12, "age_band": 6, "payer": 5, "region": 8}
GROUPINGS = [*([name] for name in LEVELS), ["sex", "site"], ["age_band", "payer"]]
STANDARD = {"outcome": "y", "risk": "p", "groupings": GROUPINGS, "diagnostics": False}


def dataset(rows, levels=LEVELS, *, text=True, skewed=False, prefix="", seed=0):
    """The standard job has 33 groups in its columns and 54 in its crossings."""
    random = np.random.default_rng(seed)
    columns = {}
    for name, count in levels.items():
        shares = 1 / np.arange(1, count + 1) ** 1.5 if skewed else np.ones(count)
        codes = random.choice(count, rows, p=shares / shares.sum())
        labels = pd.Categorical.from_codes(codes, [f"{prefix}{name[:4]} {level + 1}" for level in range(count)])
        columns[name] = labels.astype("str") if text else labels
    risk = 1 / (1 + np.exp(2.2 - random.normal(0, 1, rows)))
    return pd.DataFrame({**columns, "p": risk, "y": random.binomial(1, risk)})


def race(contenders, rounds=5):
    """Each contender's best time and its answer. They take turns, so that a busy moment hurts all alike."""
    times, answers = dict.fromkeys(contenders, float("inf")), {}
    for _ in range(rounds):
        for name, work in contenders.items():
            start = time.perf_counter()
            answers[name] = work()
            times[name] = min(times[name], time.perf_counter() - start)
    return times, answers


def ratios_of(audit):
    return sorted(group["ratio"] for grouping in audit.record["groupings"] for group in grouping["groups"])


def show(job, times):
    ours = times["ours"]
    others = "; ".join(
        f"{name} {seconds:.3f} s = {seconds / ours:.2f}×" for name, seconds in times.items() if name != "ours"
    )
    print(f"{job}: ours {ours:.3f} s; {others}", flush=True)


def compare_ratios(job, ours, peers, rounds=5):
    """Time an audit against peers that each give every group's ratio, and check that all agree."""
    times, answers = race({"ours": ours, **peers}, rounds)
    for name in peers:
        np.testing.assert_allclose(np.sort(answers[name]), ratios_of(answers["ours"]), rtol=1e-8, err_msg=name)
    show(job, times)
