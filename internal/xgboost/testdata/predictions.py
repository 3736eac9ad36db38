"""Prints what XGBoost predicts for random rows, as one line of JSON for each model.

    predictions.py DIRECTORY [MODEL...]

With no MODEL, it trains a seeded model of each kind and saves it in DIRECTORY.
"""
import json
import sys

import numpy as np
import pandas as pd
import xgboost as xgb

ROWS = 25
CITIES = ["New York, NY", "Oslo", "Zürich", "a=b", "Lima", "Pune"]
random = np.random.default_rng(25)


def report(path, booster, data, rows):
    """Prints the answers for data. rows has the same values as FEATURE=VALUE arguments."""
    is_linear = "gblinear" in booster.save_config()
    best = booster.attr("best_iteration")
    for all_trees in [True, False] if best and not is_linear else [True]:
        rounds = 0 if all_trees else int(best) + 1

        def predict(**options):
            values = booster.predict(data, iteration_range=(0, rounds), validate_features=False, **options)
            return values.reshape(len(rows), -1).tolist()

        has_trees = not is_linear and len(booster.get_dump()) > 0
        leaves = predict(pred_leaf=True) if has_trees else [[]] * len(rows)
        margins = predict(output_margin=True)
        contributions = np.reshape(predict(pred_contribs=True), (len(rows), len(margins[0]), -1)).tolist()
        print(json.dumps({"Path": path, "AllTrees": all_trees, "Rows": rows, "Leaves": leaves,
                          "Margins": margins, "Contributions": contributions, "Values": predict()}))


def arguments(frame):
    return [[f"{name}={value}" for name, value in row.items() if not pd.isna(value)] for row in frame.to_dict("records")]


def sample(count):
    """Returns random rows. The values are coarse, so that many fall exactly on a threshold."""
    frame = pd.DataFrame({
        "price": random.random(count).round(1),
        "size=big": random.random(count) < 0.5,
        "age": random.integers(-3, 9, count),
        "city": pd.Categorical(random.choice(CITIES, count), CITIES),
        "zone": pd.Categorical(random.choice([30, 10, 20], count), [30, 10, 20]),
    })
    for name in ["price", "city"]:
        frame[name] = frame[name].mask(random.random(count) < 0.2)
    return frame


def train_all(directory):
    frame = sample(300)
    score = (frame.price.fillna(0.9) + frame["size=big"] + frame.age / 8 + frame.city.cat.codes % 2
             + frame.zone.cat.codes / 2 + random.random(300)).to_numpy() + 1
    binary = score > np.quantile(score, 0.3)
    classes = score.astype(int) % 3
    several = np.c_[score, -score, frame.age]
    multi = {"objective": "multi:softprob", "num_class": 3}
    dart = {"booster": "dart", "rate_drop": 0.5}
    vector = {"multi_strategy": "multi_output_tree"}
    forest = {"num_parallel_tree": 3, "subsample": 0.6}
    linear = {"booster": "gblinear"}
    kinds = {name: (score, {"objective": name}) for name in [
        "reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror",
        "reg:gamma", "reg:tweedie", "count:poisson", "survival:cox", "survival:aft"]}
    kinds |= {name: (binary, {"objective": name}) for name in [
        "reg:logistic", "binary:logistic", "binary:logitraw", "binary:hinge", "rank:pairwise", "rank:ndcg", "rank:map"]}
    kinds |= {
        "softprob": (classes, multi),
        "softmax": (classes, multi | {"objective": "multi:softmax"}),
        "quantiles": (score, {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55]}),
        "expectiles": (score, {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.5, 0.8]}),
        "equal expectiles": (score, {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.8], "base_score": 2}),
        "tiny base": (binary, {"objective": "binary:logistic", "base_score": 1e-8}),
        "large base": (binary, {"objective": "binary:logistic", "base_score": 0.99999}),
        "targets": (several, {}),
        "labels": (several > 2, {"objective": "binary:logistic"}),
        "vector": (several, vector),
        "vector classes": (classes, multi | vector),
        "forest": (classes, multi | forest),
        "dart": (score, dart),
        "dart classes": (classes, multi | dart),
        "linear": (binary, linear | {"objective": "binary:logistic"}),
        "linear classes": (classes, multi | linear),
        "deep": (score, {"max_depth": 0, "min_child_weight": 0, "lambda": 0}),
        "early": (score, {}),
        "early dart": (score, dart),
        "early forest": (classes, multi | forest),
        "early vector": (several, vector),
    }
    for name, (label, params) in kinds.items():
        columns = list(frame)[:3] if name.startswith("linear") else list(frame)
        data = xgb.DMatrix(frame[columns], label, enable_categorical=True, nthread=1)
        if name == "survival:aft":
            data.set_info(label_lower_bound=label, label_upper_bound=label + 1)
        booster = xgb.train({"nthread": 1, "seed": 25, "max_depth": 4} | params, data, 5)
        if name.startswith("early"):
            booster.best_iteration = 2
        path = f"{directory}/{name}.ubj"
        booster.save_model(path)
        rows = sample(ROWS)[columns]
        report(path, load(path), xgb.DMatrix(rows, enable_categorical=True, nthread=1), arguments(rows))
    train_wide(directory)


def train_wide(directory):
    """Trains deep trees on many features, so that a path tests more than a dozen different ones."""
    values = random.normal(size=(4000, 30))
    data = xgb.DMatrix(values, np.sin(values).sum(axis=1) / 10, nthread=1)
    path = f"{directory}/wide.ubj"
    xgb.train({"nthread": 1, "max_depth": 18}, data, 5).save_model(path)
    report_saved(path)


def load(path):
    return xgb.Booster({"nthread": 1}, model_file=path)


def report_saved(path):
    """Reports on a model whose data is unknown. Features and categories go by their numbers."""
    booster = load(path)
    values = random.normal(size=(ROWS, booster.num_features()))
    for feature, kind in enumerate(booster.feature_types or []):
        if kind in ["c", "i", "int"]:
            values[:, feature] = random.integers(0, 2 if kind == "i" else 6, ROWS)
    values[random.random(values.shape) < 0.2] = np.nan
    report(path, booster, xgb.DMatrix(values, nthread=1), arguments(pd.DataFrame(values).add_prefix("f")))


if len(sys.argv) == 2:
    train_all(sys.argv[1])
for saved in sys.argv[2:]:
    report_saved(saved)
