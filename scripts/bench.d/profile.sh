# A part of scripts/bench: the report of a profiled run, and how its memory grows with the samples.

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
