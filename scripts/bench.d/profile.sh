# Parts of scripts/bench: the report of a profiled run, as text and in a browser, and how its memory grows with the samples.

# part_browser needs Chromium. A report is timed as it opens, and as it opens the page of its hottest method.
part_browser() {
  if [[ -z ${PROFILED_RUN:-} ]]; then
    echo "the report for a browser: left out, as PROFILED_RUN is not set"
    return
  fi
  local page
  compare "report.html / report.txt" "$runs" : 'bgvfs report "$PROFILED_RUN" -o $work/report.html' : 'bgvfs report "$PROFILED_RUN"'
  bgvfs render largest.bgv -o "$work/largest.html"
  ratio "size of report.html / of the page of largest.bgv" "$(($(bytes "$work/report.html") / 1000))" "$(($(bytes "$work/largest.html") / 1000))" kB
  BGVFS_PAGES="$work/report.html $work/report.html#page=0 $work/largest.html" \
    go test -C "$scripts/.." ./internal/graal/page -run '^$' -bench Opening -benchtime 3x -count "$runs" >"$work/openings"
  opening() { awk -v name="BenchmarkOpening/$1" '{sub(/-[0-9]+$/, "", $1)} $1 == name {print $3 / 1e9}' "$work/openings" | middle; }
  for page in report.html report.html#page=0; do
    ratio "opening $page / the page of largest.bgv" "$(opening "$page")" "$(opening largest.html)"
  done
}

part_profile() {
  if [[ -z ${PROFILED_RUN:-} ]]; then
    echo "the report: left out, as PROFILED_RUN is not set"
    return
  fi
  local profiled=$PROFILED_RUN more=$work/more-samples table source
  compare "report / compilations.tsv of 56342cf, with no index" "$runs" \
    forget 'bgvfs report "$profiled"' forget "$(built 56342cf)"' cat "$profiled" compilations.tsv'
  compare "hot.tsv / the report, with no index" "$runs" forget 'bgvfs cat "$profiled" hot.tsv' forget 'bgvfs report "$profiled"'

  awk '/perf-[0-9]+\.map/ && seen++ % 40 == 0 {print $(NF - 2)}' "$profiled/perf.txt" | sort -u >"$work/addresses"
  local look_up='sed "s|^|$g/methods/at/|" $work/addresses | xargs cat'
  compare "at/ of some sampled addresses / in 56342cf" "${PEER_RUNS:-3}" 'remount "$profiled"' "$look_up" 'mount_as_of 56342cf "$profiled"' "$look_up"

  cp -rs "$profiled" "$more"
  rm "$more"/{perf.txt,run.jfr}
  awk '{for (n = 0; n < 10; n++) print}' "$profiled/perf.txt" >"$more/perf.txt"
  for _ in {1..10}; do cat "$profiled/run.jfr"; done >"$more/run.jfr"
  for table in report.txt hot.tsv hot.folded; do
    for source in "$more" "$profiled"; do
      for _ in $(seq "$runs"); do
        forget >/dev/null
        command time -f %M bgvfs cat "$source" "$table" 2>&1 >/dev/null
      done | middle >"$work/peak-${source##*/}"
    done
    ratio "peak memory of $table, ten times the samples / once" "$(<"$work/peak-${more##*/}")" "$(<"$work/peak-${profiled##*/}")" kB
  done
}
