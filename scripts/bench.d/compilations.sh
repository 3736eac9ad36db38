# Parts of scripts/bench: the run of a large application. A row that is in proportion shows 10.

# cost_of_run COUNT adds the CPU seconds of each step to a file of its own. The first step reads status, which joins the run.
cost_of_run() {
  local process step before=0 now
  forget
  mount "run$1" >/dev/null
  process=$(daemon)
  for step in status compilations.tsv deopts.tsv methods/at/1000 report.txt; do
    cat "$g/$step" >"$work/output"
    now=$(cpu_of "$process")
    awk -v now="$now" -v before="$before" 'BEGIN {print now - before}' >>"$work/cost$1-${step%%/*}"
    before=$now
  done
  echo "$now" >>"$work/cost$1-all"
  daemon_peak >>"$work/peak$1"
  unmount
  bgvfs ls "copy$1" >/dev/null
  metered '%U %S %M' bgvfs diff "run$1" "copy$1" >"$work/output"
  meter | awk '{print $1 + $2}' >>"$work/cost$1-diff"
  meter | cut -d ' ' -f 3 >>"$work/peak$1-diff"
}

part_compilations() {
  local turn step
  for ((turn = 0; turn < 3 && turn < runs; turn++)); do
    cost_of_run 20000
    cost_of_run 2000
  done
  for step in 'status the mount' compilations.tsv deopts.tsv 'methods the first at/' report.txt 'all all of those' diff; do
    ratio "CPU of ${step#* }, 20,000 compilations / 2,000" "$(middle "$work/cost20000-${step%% *}")" "$(middle "$work/cost2000-${step%% *}")"
  done
  megabytes "peak RSS: that mount of 20,000" "$(middle "$work/peak20000")"
  megabytes "peak RSS: their diff, which holds 40,000" "$(middle "$work/peak20000-diff")"
  second_command "compilations.tsv of 20,000" 'bgvfs cat run20000 compilations.tsv'
  second_command "report of 20,000" 'bgvfs report run20000'
}
