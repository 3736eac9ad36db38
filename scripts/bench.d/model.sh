# Parts of scripts/bench: a large XGBoost model.

part_model() {
  if [[ -z ${XGBOOST_PYTHON:-} ]]; then
    echo "model: left out, as XGBOOST_PYTHON is not set"
    return
  fi
  [[ -s model.ubj ]] || "$XGBOOST_PYTHON" "$scripts/bench-model" model.ubj
  local round
  rm -f "$work"/{first,second}
  for ((round = 0; round < ${PEER_RUNS:-3}; round++)); do
    # Python times the call alone, without its imports or the loading of the model.
    "$XGBOOST_PYTHON" -c '
import resource, sys, time, pandas, xgboost
booster = xgboost.Booster(model_file="model.ubj")
start = time.perf_counter()
rows = len(booster.trees_to_dataframe())
print(time.perf_counter() - start, rows, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // 10**6)' >"$work/python"
    cut -d ' ' -f 1 "$work/python" >>"$work/first"
    timed 3 forget 'mount model.ubj >/dev/null && cat $g/dumps/model.ubj/nodes.tsv | wc -l' >>"$work/second"
  done
  local rows megabytes
  read -r _ rows megabytes <"$work/python"
  (($(<"$work/output") == rows + 1)) || { echo "nodes.tsv does not have $rows rows" >&2; exit 1; }
  ratio "trees_to_dataframe / cold mount and nodes.tsv" "$(middle "$work/first")" "$(middle "$work/second")"
  peak "peak RSS: $rows rows of nodes.tsv"
  printf '%-58s %8d  MB\n' "peak RSS: Python" "$megabytes"
}

# part_explain times one row of a model with 500 trees of depth 8, each time with no index.
part_explain() {
  if [[ -z ${XGBOOST_PYTHON:-} ]]; then
    echo "explain: left out, as XGBOOST_PYTHON is not set"
    return
  fi
  [[ -s rows.csv ]] || "$XGBOOST_PYTHON" -c '
import pickle, numpy, pandas, xgboost
random = numpy.random.default_rng(1)
rows = pandas.DataFrame(random.normal(size=(50_000, 50))).add_prefix("x")
model = xgboost.XGBClassifier(n_estimators=500, max_depth=8, learning_rate=0.05)
model.fit(rows, numpy.sin(rows).sum(axis=1) + rows.x0 * rows.x1 > 0)
pickle.dump(model, open("model.pkl", "wb"))
rows.to_csv("rows.csv")'
  local explain='bgvfs explain model.pkl --csv rows.csv --row 8'
  compare "explain / import xgboost" "${RUNS:-5}" forget "$explain" : '"$XGBOOST_PYTHON" -c "import xgboost"'
  compare "explain / import xgboost without sklearn and pandas" "${RUNS:-5}" forget "$explain" : \
    '"$XGBOOST_PYTHON" -c "import sys; sys.modules.update(sklearn=None, pandas=None); import xgboost"'
}
