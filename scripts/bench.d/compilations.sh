# Parts of scripts/bench: the run of a large application. A row that is in proportion shows 10.

# note_cost NAME COMMAND... adds the CPU seconds and the peak RSS of a command to files of that name.
note_cost() {
  metered '%U %S %M' "${@:2}" >"$work/output"
  meter | awk '{print $1 + $2}' >>"$work/cpu-$1"
  meter | cut -d ' ' -f 3 >>"$work/peak-$1"
}

# cost_of_run COUNT reads the tables of a run in one mount, and then by a command each.
cost_of_run() {
  local file process files=(methods/at/1000 compilations.tsv deopts.tsv report.txt)
  forget
  mount "run$1" >/dev/null
  process=$(daemon) # This reads status, which joins the run.
  cpu_of "$process" >>"$work/cpu-$1-mount"
  cat "${files[@]/#/$g/}" >"$work/output"
  cpu_of "$process" >>"$work/cpu-$1-all"
  daemon_peak >>"$work/peak-$1-all"
  forget
  bgvfs ls "run$1" >/dev/null
  for file in "${files[@]}"; do
    note_cost "$1-${file%%/*}" bgvfs cat "run$1" "$file"
  done
  bgvfs ls "copy$1" >/dev/null
  note_cost "$1-diff" bgvfs diff "run$1" "copy$1"
}

part_compilations() {
  local turn step
  for ((turn = 0; turn < 3 && turn < runs; turn++)); do
    cost_of_run 20000
    cost_of_run 2000
  done
  for step in 'mount a cold mount' 'methods the first at/' compilations.tsv deopts.tsv report.txt diff 'all one mount for all but diff'; do
    ratio "CPU of ${step#* }, 20,000 compilations / 2,000" "$(middle "$work/cpu-20000-${step%% *}")" "$(middle "$work/cpu-2000-${step%% *}")"
  done
  megabytes "peak RSS: that mount of 20,000" "$(middle "$work/peak-20000-all")"
  megabytes "peak RSS: their compilations.tsv" "$(middle "$work/peak-20000-compilations.tsv")"
  megabytes "peak RSS: their diff, which holds 40,000" "$(middle "$work/peak-20000-diff")"
  second_command "compilations.tsv of 20,000" 'bgvfs cat run20000 compilations.tsv'
  second_command "report of 20,000" 'bgvfs report run20000'
}
