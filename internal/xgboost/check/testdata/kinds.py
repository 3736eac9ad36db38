"""Trains a tiny model of each kind that the bundled models lack, into the folder that is given."""

import sys

import numpy as np
import xgboost as xgb

xgb.set_config(verbosity=0)
x = np.random.default_rng(1).random((200, 4)).round(2)
x[:, 3] = np.arange(len(x)) % 6
y = 3 * x[:, 0] + np.isin(x[:, 3], (1, 4)) + 0.1
pair = np.column_stack((y, x[:, 1]))
categorical = ["q", "q", "q", "c"]


def train(name, label=y, types=None, start=None, **params):
    data = xgb.DMatrix(x, label, feature_types=types, enable_categorical=True, nthread=1,
                       label_lower_bound=y, label_upper_bound=y)
    model = xgb.train({"nthread": 1, "max_depth": 2, **params}, data, 2, xgb_model=start)
    path = f"{sys.argv[1]}/{name}.ubj"
    model.save_model(path)
    return path


for objective in "reg:pseudohubererror", "reg:tweedie", "count:poisson", "survival:aft":
    train(objective.replace(":", "-"), objective=objective)
train("rank", y > 2, objective="rank:ndcg", lambdarank_unbiased=True)
train("quantile", objective="reg:quantileerror", quantile_alpha=[0.1, 0.9])
train("expectile", objective="reg:expectileerror", expectile_alpha=[0.1, 0.9])
train("softmax", y.astype(int) % 3, objective="multi:softmax", num_class=3)
train("forest", num_parallel_tree=2, subsample=0.5)
train("vector-categorical", pair, categorical, multi_strategy="multi_output_tree")
train("mixed", pair, start=train("targets", pair), multi_strategy="multi_output_tree")
train("dart-continued", start=train("dropout", rate_drop=0.5, one_drop=1))
train("pruned", y, categorical, train("unpruned", y, categorical), process_type="update", updater="prune", gamma=30)
