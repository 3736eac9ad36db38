"""Loads, dumps and predicts with each model whose path is on standard input, and prints a line of JSON for each.

Each model gets a forked process, so that a crash or damaged memory affects no other model.
"""

import json
import os
import signal
import sys

# XGBoost imports these if it can, and they make every fork slower.
sys.modules.update(dict.fromkeys(["sklearn", "pandas"]))

import numpy as np
import xgboost as xgb

xgb.set_config(verbosity=0)
# The rows have codes of categories, other numbers, and gaps.
ROWS = np.random.default_rng(1).choice([-2, 0, 0.25, 0.5, 0.75, 1, 2, 3, 4, 50, np.nan], (16, 100))


def judge(path):
    model = xgb.Booster({"nthread": 1}, model_file=path)
    rows = ROWS[:, :model.num_features()]
    names = model.feature_names if model.num_features() <= ROWS.shape[1] else None
    data = xgb.DMatrix(rows, feature_names=names, nthread=1)
    margins = model.predict(data, validate_features=False, output_margin=True).reshape(len(rows), -1)
    values = model.predict(data, validate_features=False).reshape(len(rows), -1)
    if model.attr("best_iteration") and model.num_boosted_rounds():
        model.predict(data, validate_features=False, iteration_range=(0, model.best_iteration + 1))
    if model.num_features() <= ROWS.shape[1]:  # A dump takes memory for every feature.
        model.get_dump(with_stats=True)
    if not np.isfinite(margins).all():
        return {"Failure": "a margin is not finite"}
    inputs = [{feature: value for feature, value in enumerate(row) if not np.isnan(value)} for row in rows]
    return {"Inputs": inputs, "Margins": margins.tolist(), "Values": np.nan_to_num(values).tolist()}


for path in sys.stdin.read().splitlines():
    if os.fork() == 0:
        signal.alarm(60)
        try:
            verdict = judge(path)
        except Exception as error:
            verdict = {"Failure": repr(error)[:400]}
        print(json.dumps(verdict), flush=True)
        os._exit(0)
    _, status = os.wait()
    if status != 0:
        print(json.dumps({"Failure": f"crashed with wait status {status}"}), flush=True)
