"""Loads, dumps, predicts with and trains each model that standard input names, and prints a line of JSON for each.

A line of input has the model's path, and then any of the keys of TRAINING, with tabs between them.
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
TRAINING = {
    "boost": {},
    "refresh": {"process_type": "update", "updater": "refresh"},
    "prune": {"process_type": "update", "updater": "prune", "gamma": 1},
}


def train(path, rows, outputs, way):
    """Trains on made-up gradients, so that the labels need not suit the objective."""
    model = xgb.Booster({"nthread": 1}, model_file=path)
    data = xgb.DMatrix(np.abs(rows).round(), nthread=1, feature_names=model.feature_names, feature_types=model.feature_types,
                       enable_categorical=True)
    data.set_label(np.ones(len(rows)))
    gradients = np.random.default_rng(2).normal(size=(len(rows), outputs))
    rounds = 1 if way == "boost" else model.num_boosted_rounds()
    model.set_param(TRAINING[way])
    for i in range(rounds):
        model.update(data, i, fobj=lambda *_: (gradients, np.ones_like(gradients)))
    if not np.isfinite(model.predict(data, output_margin=True)).all():
        raise ValueError(f"a margin is not finite after {way}")


def judge(path, *ways):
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
    verdict = {}
    if model.num_features() <= ROWS.shape[1]:  # So do the contributions and the training.
        is_linear = "gblinear" in model.save_config()
        if not is_linear and model.num_boosted_rounds():
            verdict["Leaves"] = model.predict(data, validate_features=False, pred_leaf=True).reshape(len(rows), -1).tolist()
        contributions = model.predict(data, validate_features=False, pred_contribs=True)
        verdict["Contributions"] = contributions.reshape(len(rows), margins.shape[1], -1).tolist()
        for way in ways:
            train(path, rows, margins.shape[1], way)
    inputs = [{feature: value for feature, value in enumerate(row) if not np.isnan(value)} for row in rows]
    return verdict | {"Inputs": inputs, "Margins": margins.tolist(), "Values": np.nan_to_num(values).tolist()}


for line in sys.stdin.read().splitlines():
    if os.fork() == 0:
        signal.alarm(60)
        try:
            verdict = judge(*line.split("\t"))
        except Exception as error:
            verdict = {"Failure": repr(error)[:400]}
        print(json.dumps(verdict), flush=True)
        os._exit(0)
    _, status = os.wait()
    if status != 0:
        print(json.dumps({"Failure": f"crashed with wait status {status}"}), flush=True)
