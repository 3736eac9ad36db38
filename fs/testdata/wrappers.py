"""Saves XGBoost's estimators in the ways that people do, and prints a line of JSON for each file.

    wrappers.py DIRECTORY

A line has what the loaded object itself predicts for each row of a CSV file, and its estimator's settings.
"""
import collections
import json
import pickle
import sys
import warnings

import joblib
import numpy as np
import pandas as pd
import xgboost as xgb
from scipy import stats
from sklearn import calibration, compose, decomposition, ensemble, feature_selection, frozen, linear_model
from sklearn import model_selection, multiclass, multioutput, pipeline, preprocessing
from sklearn.experimental import enable_halving_search_cv  # noqa: F401

warnings.simplefilter("ignore")
directory = sys.argv[1]
random = np.random.default_rng(35)
numbers = pd.DataFrame({"age": random.integers(18, 80, 200).astype(float), "unit price": random.random(200).round(3) * 2000})
target = numbers.age / 40 + numbers["unit price"] / 1000 + random.random(200)
numbers.loc[::3, "age"] = -999
numbers.loc[1::7, "unit price"] = np.nan
target[::3] += 2
labels = (target > target.median()).astype(int)
mixed = numbers.assign(city=pd.Categorical(random.choice(["Köln", "Oslo", "Paris, TX"], 200)),
                       zone=pd.Categorical(random.choice([30, 2, 10], 200)))
mixed.loc[2::5, "zone"] = np.nan
target_of_mixed = target + (mixed.city == "Köln") + (mixed.zone == 2)
filled = numbers.fillna(0)
SMALL = {"n_estimators": 3, "max_depth": 3, "n_jobs": 1, "missing": -999}


def regressor(**settings):
    return xgb.XGBRegressor(**SMALL | settings)


def classifier(**settings):
    return xgb.XGBClassifier(**SMALL | settings)


def predict(model, rows):
    if isinstance(model, xgb.Booster):
        return model.predict(xgb.DMatrix(rows)).reshape(len(rows), -1)
    if hasattr(model, "predict_proba"):
        probabilities = model.predict_proba(rows)
        return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities
    return model.predict(rows).reshape(len(rows), -1)


def report(name, saved, inner=lambda saved: saved, data=numbers, dump=joblib.dump, csv=None, booster="", refusal=""):
    """inner finds what predicts in the loaded object. refusal is part of the message of an object that must be refused."""
    path = f"{directory}/{name}.pkl"
    dump(saved, path)
    rows = data[:8]
    rows.to_csv(f"{directory}/{name}.csv", **csv or {})
    model = inner(joblib.load(path))
    predictions = predict(model, rows).tolist()
    estimator = getattr(model, "best_estimator_", model)
    settings = estimator.get_params() if isinstance(estimator, xgb.XGBModel) else {}
    print(json.dumps({"Name": name, "Model": path + booster, "CSV": f"{directory}/{name}.csv", "Refusal": refusal,
                      "Predictions": predictions, "Settings": {k: str(v) for k, v in settings.items() if v is not None}}))


def with_protocol(protocol):
    def dump(saved, path):
        with open(path, "wb") as file:
            pickle.dump(saved, file, protocol)
    return dump


for protocol in range(6):
    tuned = classifier(learning_rate=np.float64(0.25), max_depth=np.int64(2), subsample=0.9, random_state=2**31 + 5,
                       monotone_constraints={"age": -1}, eval_metric=["auc", "error"], tree_method=np.str_("hist"),
                       gamma=np.float32(0.1), missing=np.float64(-999) if protocol % 2 else -999)
    report(f"protocol {protocol}", tuned.fit(numbers, labels), dump=with_protocol(protocol))

fitted = regressor().fit(numbers, target)
report("regressor", fitted, csv={"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "na_rep": "NA"})
report("categories", regressor(enable_categorical=True).fit(mixed, target_of_mixed), data=mixed, csv={"sep": "\t", "encoding": "utf-16"})
report("zero is missing", regressor(enable_categorical=True, missing=0).fit(mixed, target_of_mixed), data=mixed)
report("nan is missing", regressor(missing=np.nan).fit(numbers, target))
report("classes", classifier().fit(numbers, target.astype(int) % 3))
report("forest", xgb.XGBRFRegressor(**SMALL).fit(numbers, target))
report("forest of classes", xgb.XGBRFClassifier(**SMALL).fit(numbers, labels))
report("linear", xgb.XGBRegressor(booster="gblinear", n_estimators=3, n_jobs=1, missing=-999).fit(numbers, target))
report("ranker", xgb.XGBRanker(**SMALL).fit(numbers, labels, qid=np.arange(200) // 20))
stopped = regressor(n_estimators=50, early_stopping_rounds=3).fit(numbers, target, eval_set=[(numbers, -target)], verbose=False)
assert stopped.best_iteration + 1 < stopped.get_booster().num_boosted_rounds()
report("stopped early", stopped)
report("bare booster", stopped.get_booster())

report("dict", {"names": np.array(["a", "b"], np.dtypes.StringDType()), "model": fitted}, lambda saved: saved["model"])
report("ordered dict", collections.OrderedDict(model=fitted), lambda saved: saved["model"])
report("dict with labels", {"labels": preprocessing.LabelEncoder().fit(["no", "yes"]), "model": fitted}, lambda saved: saved["model"])
report("dict with a scaler", {"model": fitted, "scaler": preprocessing.MinMaxScaler().fit(filled)}, lambda saved: saved["model"],
       refusal="MinMaxScaler")
report("tuple", ([fitted], "v1"), lambda saved: saved[0][0])
report("frozen", frozen.FrozenEstimator(fitted))
report("pipeline of one", pipeline.Pipeline([("a", "passthrough"), ("b", None), ("model", regressor())]).fit(numbers, target))
depths = {"max_depth": [1, 2]}
for search in model_selection.GridSearchCV, model_selection.HalvingGridSearchCV:
    report(search.__name__, search(classifier(), depths, cv=2).fit(numbers, labels))
rates = {"learning_rate": stats.uniform(0.1, 0.5)}
report("RandomizedSearchCV", model_selection.RandomizedSearchCV(regressor(), rates, n_iter=2, cv=2, random_state=1).fit(numbers, target))
report("HalvingRandomSearchCV", model_selection.HalvingRandomSearchCV(regressor(), rates, n_candidates=2, cv=2, random_state=1).fit(numbers, target))
of_fitted = model_selection.GridSearchCV(fitted, depths, cv=2).fit(numbers, target)
report("search from a fitted model", of_fitted, refusal="but with FILE/1")
report("its best estimator", of_fitted, booster="/1")


class Doubled(xgb.XGBRegressor):
    def predict(self, rows):
        return 2 * super().predict(rows)


scaled = pipeline.make_pipeline(preprocessing.StandardScaler(), regressor())
for refusal, model in {
    "Doubled": Doubled(**SMALL),
    "StandardScaler": scaled,
    "PCA": model_selection.GridSearchCV(pipeline.make_pipeline(decomposition.PCA(), regressor()), {}, cv=2),
    "Pipeline": pipeline.make_pipeline(feature_selection.SelectFromModel(regressor()), linear_model.Ridge()),
    "TransformedTargetRegressor": compose.TransformedTargetRegressor(regressor(), func=np.log1p, inverse_func=np.expm1),
    "VotingRegressor": ensemble.VotingRegressor([("a", regressor()), ("b", linear_model.Ridge())]),
    "StackingRegressor": ensemble.StackingRegressor([("a", regressor())], cv=2),
    "BaggingRegressor": ensemble.BaggingRegressor(regressor(), n_estimators=2),
    "RFE": feature_selection.RFE(regressor(), n_features_to_select=1),
    "CalibratedClassifierCV": calibration.CalibratedClassifierCV(classifier(), cv=2, ensemble=False),
    "OneVsRestClassifier": multiclass.OneVsRestClassifier(classifier()),
    "FixedThresholdClassifier": model_selection.FixedThresholdClassifier(classifier(), threshold=0.9),
}.items():
    report(refusal, model.fit(filled, labels), data=filled, refusal=refusal)
pairs = multioutput.MultiOutputRegressor(regressor()).fit(filled, np.c_[target, labels])
report("MultiOutputRegressor", pairs, data=filled, booster="/1", refusal="MultiOutputRegressor")
report("dict of a pipeline", {"model": scaled}, lambda saved: saved["model"], data=filled, refusal="StandardScaler")
