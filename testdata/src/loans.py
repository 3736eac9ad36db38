"""Trains a model of made-up loans, retrains it on later data, and saves both as pickles, with some applicants."""

import pathlib
import pickle
import sys

import numpy as np
import pandas as pd
import xgboost as xgb

out = pathlib.Path(sys.argv[1])
rng = np.random.default_rng(8)


def applicants(count, regions):
    frame = pd.DataFrame({
        "income": rng.lognormal(10.5, 0.4, count).round(-2),
        "debt ratio": rng.beta(2, 5, count).round(2),
        "late payments": rng.poisson(0.6, count),
        "years employed": rng.integers(0, 25, count),
        "region": pd.Categorical(rng.choice(regions, count), sorted(regions)),
    })
    frame.loc[rng.random(count) < 0.15, "years employed"] = -999
    return frame


def save(name, regions, lateness, **settings):
    x = applicants(2000, regions)
    risk = (6 * x["debt ratio"] + lateness * x["late payments"] - x.income / 25000 + (x["years employed"] < 2) + 0.7 * (x.region == "South"))
    defaults = risk + rng.logistic(size=len(x)) > 2
    model = xgb.XGBClassifier(n_estimators=12, missing=-999, enable_categorical=True, n_jobs=1, **settings).fit(x, defaults)
    (out / name).write_bytes(pickle.dumps(model))


save("old.pkl", ["North", "South", "West"], 0.4, max_depth=2)
save("new.pkl", ["East", "North", "South", "West"], 1.0, max_depth=3, monotone_constraints={"income": -1})
rows = applicants(10, ["East", "North", "South", "West"])
rows.loc[7] = [28400, 0.46, 2, -999, "South"]
rows.insert(0, "customer", range(1041, 1051))
rows.to_csv(out / "applicants.csv", index=False)
