# Parts of scripts/bench: the report of a profiled run, as text and in a browser, and how its memory grows with the samples.

# part_browser needs Chromium. A report is timed as it opens, and as it opens the page of its hottest method.
part_browser() {
  has PROFILED_RUN "the report for a browser" || return 0
  local page
  compare "report.html / report.txt, with no index" forget 'bgvfs report "$PROFILED_RUN" -o $work/report.html' forget 'bgvfs report "$PROFILED_RUN"'
  bgvfs render largest.bgv -o "$work/largest.html"
  ratio "size of report.html / of the page of largest.bgv" "$(kilobytes "$work/report.html")" "$(kilobytes "$work/largest.html")" kB
  BGVFS_PAGES="$work/report.html $work/report.html#page=0 $work/largest.html" \
    go test -C "$scripts/.." ./internal/graal/page -run '^$' -bench Opening -benchtime 2x -count "$runs" >"$work/openings"
  opening() { awk -v name="BenchmarkOpening/$1" '{sub(/-[0-9]+$/, "", $1)} $1 == name {print $3 / 1e9}' "$work/openings" | middle; }
  for page in report.html report.html#page=0; do
    ratio "opening $page / the page of largest.bgv" "$(opening "$page")" "$(opening largest.html)"
  done
}

part_profile() {
  has PROFILED_RUN "the report" || return 0
  local more=$work/more-samples table tenfold
  for table in compilations.tsv report.txt hot.tsv; do
    second_command "$table of the profiled run" 'bgvfs cat "$PROFILED_RUN" $table'
  done

  awk '/perf-[0-9]+\.map/ && seen++ % 40 == 0 {print $(NF - 2)}' "$PROFILED_RUN/perf.txt" | sort -u >"$work/addresses"
  compare "$(wc -l <"$work/addresses") sampled addresses in at/ / the report" \
    'remount "$PROFILED_RUN"' 'sed "s|^|$g/methods/at/|" $work/addresses | xargs cat' 'remount "$PROFILED_RUN"' 'cat $g/report.txt'

  cp -rs "$PROFILED_RUN" "$more"
  rm "$more"/{perf.txt,run.jfr}
  awk '{for (n = 0; n < 10; n++) print}' "$PROFILED_RUN/perf.txt" >"$more/perf.txt"
  for _ in {1..10}; do cat "$PROFILED_RUN/run.jfr"; done >"$more/run.jfr"
  for table in report.txt hot.folded; do
    forget
    metered %M bgvfs cat "$more" "$table" >"$work/output"
    tenfold=$(meter)
    metered %M bgvfs cat "$PROFILED_RUN" "$table" >"$work/output"
    ratio "peak RSS of $table, ten times the samples / once" "$tenfold" "$(meter)" KiB
  done
}
