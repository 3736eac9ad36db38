# Parts of scripts/bench: a large XGBoost model.

part_model() {
  has XGBOOST_PYTHON model || return 0
  [[ -s model.ubj ]] || "$XGBOOST_PYTHON" "$scripts/bench-model" model.ubj
  local seconds rows kibibytes
  # Python times the call alone, without its imports or the loading of the model.
  read -r seconds rows kibibytes < <("$XGBOOST_PYTHON" -c '
import resource, time, pandas, xgboost
booster = xgboost.Booster(model_file="model.ubj")
start = time.perf_counter()
rows = len(booster.trees_to_dataframe())
print(time.perf_counter() - start, rows, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)')
  ratio "trees_to_dataframe / cold mount and nodes.tsv" "$seconds" "$(median forget 'mount model.ubj >/dev/null && cat $g/dumps/model.ubj/nodes.tsv | wc -l')"
  (($(<"$work/output") == rows + 1)) || { echo "nodes.tsv does not have $rows rows" >&2; exit 1; }
  peak "$rows rows of nodes.tsv"
  megabytes "peak RSS: Python" "$kibibytes"
}

# part_explain times one row of a model with 500 trees of depth 8, each time with no index.
part_explain() {
  has XGBOOST_PYTHON explain || return 0
  [[ -s rows.csv ]] || "$XGBOOST_PYTHON" -c '
import pickle, numpy, pandas, xgboost
random = numpy.random.default_rng(1)
rows = pandas.DataFrame(random.normal(size=(50_000, 50))).add_prefix("x")
model = xgboost.XGBClassifier(n_estimators=500, max_depth=8, learning_rate=0.05)
model.fit(rows, numpy.sin(rows).sum(axis=1) + rows.x0 * rows.x1 > 0)
pickle.dump(model, open("model.pkl", "wb"))
rows.to_csv("rows.csv")'
  local explain='bgvfs explain model.pkl --csv rows.csv --row 8'
  compare "explain / import xgboost" forget "$explain" : '"$XGBOOST_PYTHON" -c "import xgboost"'
  compare "explain / import xgboost without sklearn and pandas" forget "$explain" : \
    '"$XGBOOST_PYTHON" -c "import sys; sys.modules.update(sklearn=None, pandas=None); import xgboost"'
}
