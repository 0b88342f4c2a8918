"""A model whose cut-off follows the costs, its export, and a check of a later file."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import hornbeam as hb

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
random = np.random.default_rng(0)


def customers(rows):
    """Made-up customers, of whom the new and the monthly leave more often."""
    tenure, contract = random.integers(0, 72, rows), random.choice(["monthly", "yearly"], rows)
    risk = 1 / (1 + np.exp(1 + tenure / 24 - (contract == "monthly")))
    churn = np.where(random.random(rows) < risk, "Yes", "No")
    return pl.DataFrame({"tenure": tenure, "contract": contract, "churn": churn})


run = hb.train_and_score(customers(3000), "churn", costs={"miss": 5, "false_alarm": 1})
print(run.evaluation.decision)
run.model.export(folder / "churn.sql", table="customers")

march = customers(1000).drop("churn")
print(run.model.check(march))
# The same customers, from a system that counts their tenure in days.
print(run.model.check(march.with_columns(pl.col("tenure") * 30)))
